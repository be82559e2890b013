#define _GNU_SOURCE
#include "children.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

void finish(pid_t process) {
    int status;
    CHECK(waitpid(process, &status, 0) == process && status == 0);
}

void kill_now(pid_t process) {
    int status;
    CHECK(kill(process, SIGKILL) == 0);
    CHECK(waitpid(process, &status, 0) == process && WIFSIGNALED(status));
}

void pause_ms(int milliseconds) { usleep(milliseconds * 1000); }
