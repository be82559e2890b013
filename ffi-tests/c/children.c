#define _GNU_SOURCE
#include "children.h"

#include <arpa/inet.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

pid_t fork_child(void) {
    pid_t process = fork();
    CHECK(process >= 0);
    if (process == 0) prctl(PR_SET_PDEATHSIG, SIGKILL);
    return process;
}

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

int free_port(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t bytes = sizeof address;
    int probe = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(bind(probe, (void *)&address, bytes) == 0 && getsockname(probe, (void *)&address, &bytes) == 0);
    close(probe);
    return ntohs(address.sin_port);
}
