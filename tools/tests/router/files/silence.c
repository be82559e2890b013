/* Usage: silence HOST PORT. Writes with no patience, while a signal keeps coming. */
#define _DEFAULT_SOURCE 1
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

#define IQR_REMOTE_DECLARATIONS
#include "iqr_remote.c"

static void tick(int number)
{
    (void)number;
}

int main(int argc, char **argv)
{
    const struct itimerval often = {{0, 100000}, {0, 100000}};
    iqr_remote *link = iqr_remote_open(argv[1], (unsigned)atoi(argv[argc - 1]), IQR_REMOTE_WRITE, "q", "VAX1", "x");
    int status;
    signal(SIGALRM, tick);
    setitimer(ITIMER_REAL, &often, NULL);
    iqr_remote_patience(link, 0);
    status = iqr_remote_write(link, "x", 1, 0, 0);
    printf("%d %s\n", status, iqr_remote_error(link));
    return 0;
}
