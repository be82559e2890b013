/* Forks, with and without exec, while other threads are inside the library. */
#include "site.h"

#include <spawn.h>
#include <stdatomic.h>
#include <str$routines.h>

enum { THREADS = 3, CHILDREN = 90, LINGERERS = 20 };
static atomic_int is_over;
static Link out;
static char *program;

static void *write_durably(void *writer) {
    long count = 0;
    for (; !is_over; count++) MUST(QUE_SUCCESS, put_numbered(out, (int)(long)writer, count, 64));
    return (void *)count;
}

static void use_services(void) {
    struct dsc$descriptor_s text = {0, DSC$K_DTYPE_T, DSC$K_CLASS_D, NULL};
    long long soon = -1000;
    CHECK(str$copy_dx(&text, TEXT("some text")) & 1 && str$free1_dx(&text) & 1);
    CHECK(sys$ascefc(64, TEXT("CLUSTER"), 0, 0) & 1 && sys$setef(65) & 1);
    CHECK(sys$setimr(3, &soon, 0, 0, 0) & 1 && sys$waitfr(3) & 1);
}

static void *come_and_go(void *unused) {
    while (!is_over) {
        HBKDEF own;
        MUST(QUE_SUCCESS, iqr_attach_h(&own));
        use_services();
        MUST(QUE_SUCCESS, iqr_disconnect_h(&own));
    }
    return unused;
}

static void work_as_child(void) {
    alarm(60);
    attach();
    OK(put_numbered(writer("CHILDREN"), 0, 0, 64));
    use_services();
}

static void without_exec(void) {
    EXPECT(QUE_FORKED, put_numbered(out, 0, 0, 64));
    work_as_child();
    /* With the exit handlers that it has inherited. */
    exit(0);
}

static void with_exec(void) { CHECK(execl(program, program, "child", NULL) == 0); }

static pid_t spawn(char *role) {
    pid_t child;
    CHECK(posix_spawn(&child, program, NULL, NULL, (char *[]){program, role, NULL}, environ) == 0);
    return child;
}

static void children_and_threads_leave_each_other_alone(void) {
    pthread_t writers[THREADS], visitor = start_thread(come_and_go, 0);
    int next[THREADS] = {0}, from, number;
    add_queue("Q", 0, MQD_M_JOURNALED);
    add_queue("CHILDREN", 0, MQD_M_JOURNALED);
    Link in = reader("Q");
    out = writer("Q");
    EACH(at, THREADS) writers[at] = start_thread(write_durably, at);
    EACH(at, CHILDREN) finish(at % 3 == 2 ? spawn("child") : start_bare(at % 3 ? with_exec : without_exec));
    is_over = 1;
    pthread_join(visitor, NULL);
    void *written[THREADS];
    EACH(at, THREADS) pthread_join(writers[at], &written[at]);
    while (take_numbered(in, 0, &from, &number)) CHECK(number == next[from]++);
    EACH(at, THREADS) CHECK(next[at] == (long)written[at] && next[at] > 0);
    CHECK(info(reader("CHILDREN")).Lcnt == CHILDREN);
}

static Baton holding, lifeline;

/* Until the test ends, and so closes the pipe. */
static _Noreturn void linger(void) {
    _exit(read(STDIN_FILENO, &(char){0}, 1) != 0);
}

static void hold_and_leave_children(void) {
    CHECK(dup2(lifeline.ends[0], STDIN_FILENO) == STDIN_FILENO && close(lifeline.ends[1]) == 0);
    get(reader("HELD"), "held by a parent");
    /* Some forks come while this thread has the hub's gate. */
    start_thread(come_and_go, 0);
    EACH(at, LINGERERS) {
        if (at % 4 == 0) spawn("linger");
        else if (fork() == 0) linger();
        pause_ms(1);
    }
    pass(holding);
    pause();
}

static void children_do_not_keep_their_parent_alive(void) {
    holding = baton();
    lifeline = baton();
    add_queue("HELD", 0, 0);
    put(writer("HELD"), "held by a parent");
    pid_t parent = start(hold_and_leave_children);
    await(holding);
    kill_now(parent);
    OK(iqr_disconnect_h(&hub));
    attach();
    take(reader("HELD"), "held by a parent");
}

static void hold_and_exec(void) {
    get(reader("EXEC"), "held before exec");
    CHECK(execl(program, program, "successor", NULL) == 0);
}

static void exec_ends_an_attachment(void) {
    add_queue("EXEC", 0, 0);
    put(writer("EXEC"), "held before exec");
    finish(start(hold_and_exec));
    expect_empty(reader("EXEC"));
}

int main(int count, char **arguments) {
    program = arguments[0];
    if (count == 1) {
        finish(start(children_and_threads_leave_each_other_alone));
        finish(start(children_do_not_keep_their_parent_alive));
        finish(start(exec_ends_an_attachment));
    } else if (strcmp(arguments[1], "child") == 0) {
        work_as_child();
    } else if (strcmp(arguments[1], "linger") == 0) {
        linger();
    } else {
        attach();
        take(reader("EXEC"), "held before exec");
    }
}
