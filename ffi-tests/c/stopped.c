/* A process that stops in the middle of a read. Takes ten seconds. */
#include "support.h"

#include <sys/mman.h>
#include <sys/wait.h>

static void stop(int signal) {
    (void)signal;
    raise(SIGSTOP);
}

static void stop_while_copying(void) {
    void *forbidden = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    Link in = reader("Q");
    signal(SIGSEGV, stop);
    iqr_read_q(&hub, &in.name, BYTES(forbidden, 4096), in.index);
}

int main(void) {
    Message message;
    int status;
    attach();
    add_queue("Q", 0, MQD_M_DUALREAD);
    Link in = reader("Q");
    put(writer("Q"), "wanted by both");
    pid_t other = start(stop_while_copying);
    CHECK(waitpid(other, &status, WUNTRACED) == other && WIFSTOPPED(status));
    EXPECT(QUE_ALLOCLOCK, iqr_read_q(&hub, &in.name, WHOLE(message), in.index));
    kill_now(other);
    take(in, "wanted by both");
}
