/* Processes in separate PID namespaces, with and without the same shared memory. */
#include "site.h"

#include <sys/mount.h>

static Baton ready, go;
static void (*contained_work)(void);

static void be_process_one(void) {
    CHECK(getpid() == 1 && mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) == 0);
    contained_work();
}

static void make_container(void) {
    CHECK(unshare(CLONE_NEWPID | CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0);
    finish(start_bare(be_process_one));
}

/* Killing the process that this gives kills the one inside, a moment later. */
static pid_t contain(void (*work)(void)) {
    contained_work = work;
    return start_bare(make_container);
}

static void hold_a_message(void) {
    attach();
    get(reader("Q"), "first");
    pass(ready);
    pause();
}

static void share_with_an_equal_pid(void) {
    Message message;
    int index;
    attach();
    Link in = reader("Q");
    take(in, "second");
    expect_empty(in);
    EXPECT(QUE_TOOMANYRDR, iqr_connect_read(&hub, TEXT("Q"), EFN$C_ENF, &index));
    pass(ready);
    OK(iqr_read_qt(&hub, &in.name, WHOLE(message), in.index, 60000));
    CHECK(memcmp(message.body, "first", 5) == 0);
    OK(iqr_ack_read(&hub, &in.name, in.index));
}

static void stay_there(int signal) {
    (void)signal;
    pass(ready);
    pause();
}

static void hold_a_lock(void) {
    void *forbidden = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    attach();
    Link in = reader("Q");
    signal(SIGSEGV, stay_there);
    iqr_read_q(&hub, &in.name, BYTES(forbidden, 4096), in.index);
}

static void want_that_lock(void) {
    attach();
    take(reader("Q"), "third");
}

static void deaths_are_noticed_and_lives_respected(void) {
    add_queue("Q", 0, MQD_M_DUALREAD);
    Link out = writer("Q");
    put(out, "first");
    put(out, "second");
    pid_t holder = contain(hold_a_message);
    await(ready);
    pid_t other = contain(share_with_an_equal_pid);
    await(ready);
    kill_now(holder);
    finish(other);

    put(out, "third");
    holder = contain(hold_a_lock);
    await(ready);
    other = contain(want_that_lock);
    pause_ms(200);
    CHECK(waitpid(other, NULL, WNOHANG) == 0);
    kill_now(holder);
    finish(other);
}

static void hibernate_by_name(void) {
    CHECK(sys$setprn(TEXT("SLEEPER")) & 1 && sys$ascefc(64, TEXT("CLUSTER"), 0, 0) & 1);
    pass(ready);
    CHECK(sys$hiber() & 1);
    EXPECT(SS$_WASSET, sys$clref(65));
}

static void wake_pid_one_and_then_the_other(void) {
    int one = 1;
    EXPECT(SS$_DUPLNAM, sys$setprn(TEXT("SLEEPER")));
    CHECK(sys$wake(&one, 0) & 1 && sys$hiber() & 1);
    pause_ms(50);
    CHECK(sys$ascefc(64, TEXT("CLUSTER"), 0, 0) & 1 && sys$setef(65) & 1);
    CHECK(sys$wake(0, TEXT("SLEEPER")) & 1);
}

static void wakes_reach_the_right_process(void) {
    pid_t sleeper = contain(hibernate_by_name);
    await(ready);
    finish(contain(wake_pid_one_and_then_the_other));
    finish(sleeper);
}

static void use_other_memory(void) {
    mount_privately(getenv("IQR_REGION_DIR"), "size=16m");
    EXPECT(QUE_UNREACHABLE, iqr_attach_h(&hub));
    CHECK(count_regions() == 0);
    pass(ready);
    await(go);
    attach();
    take(reader("SAFE"), "from outside");
    put(writer("SAFE"), "from inside");
}

static void other_memory_never_means_two_regions(void) {
    add_queue("SAFE", 0, MQD_M_JOURNALED);
    put(writer("SAFE"), "from outside");
    pid_t inside = contain(use_other_memory);
    await(ready);
    OK(iqr_disconnect_h(&hub));
    pass(go);
    finish(inside);
    /* The region out here is stale by now: it must be neither used nor left to take memory. */
    attach();
    Link in = reader("SAFE");
    take(in, "from inside");
    expect_empty(in);
    CHECK(count_regions() == 1);
}

int main(void) {
    ready = baton();
    go = baton();
    finish(start(deaths_are_noticed_and_lives_respected));
    wakes_reach_the_right_process();
    finish(start(other_memory_never_means_two_regions));
}
