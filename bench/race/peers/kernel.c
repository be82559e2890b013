#include "kernel.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>

#include "support.h"

bool enter_own_ipc_namespace(void)
{
    return unshare(CLONE_NEWIPC) == 0;
}

void set_ipc_limit(const char *name, long value)
{
    char path[100];
    snprintf(path, sizeof path, "/proc/sys/%s", name);
    FILE *setting = fopen(path, "w");
    if (setting) {
        fprintf(setting, "%ld\n", value);
        fclose(setting);
    }
}

void yield_after(const char *call)
{
    if (errno != EAGAIN && errno != ENOMSG && errno != EINTR)
        must(-1, call);
    sched_yield();
}
