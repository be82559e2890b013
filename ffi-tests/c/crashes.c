/* What outlives a process, and what outlives the region. */
#include "support.h"

#include <sys/wait.h>

static void write_and_exit(void) {
    add_queue("SAFE", 0, MQD_M_JOURNALED);
    add_queue("MEMORY", 0, 0);
    Link out = writer("SAFE");
    put(out, "one");
    put(out, "two");
    put(out, "three");
    put(writer("MEMORY"), "until a reboot");
}

static void read_and_be_killed(void) {
    Link in = reader("SAFE");
    take(in, "one");
    get(in, "two");
    raise(SIGKILL);
}

static void find_what_was_held(void) {
    get(reader("SAFE"), "two");
    get(reader("MEMORY"), "until a reboot");
}

static void find_what_was_journaled(void) {
    Link in = reader("SAFE");
    CHECK(take(in, "two").header.hdr$w_qseq == 2);
    take(in, "three");
    expect_empty(in);
    expect_empty(reader("MEMORY"));
}

int main(void) {
    int status;
    finish(start(write_and_exit));
    CHECK(waitpid(start(read_and_be_killed), &status, 0) > 0 && WTERMSIG(status) == SIGKILL);
    finish(start(find_what_was_held));
    lose_regions();
    finish(start(find_what_was_journaled));
}
