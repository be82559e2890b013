/* Fifty processes, or threads, that attach at the same moment. */
#include "site.h"

enum { CROWD = 50, BACKLOG = 300 };
static Baton go;
static int own_number;

static void *attach_and_write(void *number) {
    HBKDEF own;
    await(go);
    OK(iqr_attach_h(&own));
    const char *queues[] = {"SAFE", "MEMORY"};
    EACH(at, 2) {
        Link out = {&own, *TEXT(queues[at]), 0};
        CHECK(iqr_add_message_q(&own, &out.name, 0, 0, at ? 0 : MQD_M_JOURNALED, 0) & 1);
        OK(iqr_connect_write(&own, &out.name, &out.index));
        EACH(count, 3) OK(put_numbered(out, (int)(long)number, count, 100));
    }
    /* Half leave in good order, while the others are still coming. */
    if ((long)number % 2) OK(iqr_disconnect_h(&own));
    return NULL;
}

static void one_process(void) { attach_and_write((void *)(long)own_number); }

static void many_threads(void) {
    pthread_t threads[CROWD];
    EACH(at, CROWD) threads[at] = start_thread(attach_and_write, at);
    EACH(at, CROWD) pass(go);
    EACH(at, CROWD) pthread_join(threads[at], NULL);
}

static void only_attach(void) {
    await(go);
    attach();
    pause();
}

static void many_processes(int doomed_count) {
    pid_t processes[CROWD], doomed[CROWD];
    EACH(at, doomed_count) doomed[at] = start_bare(only_attach);
    for (own_number = 0; own_number < CROWD; own_number++) processes[own_number] = start_bare(one_process);
    EACH(at, CROWD + doomed_count) pass(go);
    /* One of those may be the builder of the region. */
    EACH(at, doomed_count) kill_now(doomed[at]);
    EACH(at, CROWD) finish(processes[at]);
    go = baton();
}

/* A second region would have swallowed some of the messages in memory. */
static void find_everything(void) {
    const char *queues[] = {"SAFE", "MEMORY"};
    EACH(at, 2) {
        int next[CROWD] = {0}, writer, number;
        Link in = reader(queues[at]);
        while (take_numbered(in, 0, &writer, &number)) CHECK(number == next[writer]++);
        EACH(each, CROWD) CHECK(next[each] == 3);
    }
    CHECK(count_regions() == 1 && info(reader("BACKLOG")).Lcnt == BACKLOG);
}

/* So that building the region takes a while. */
static void leave_a_backlog(void) {
    add_queue("BACKLOG", 0, MQD_M_JOURNALED);
    Link out = writer("BACKLOG");
    EACH(at, BACKLOG) MUST(QUE_SUCCESS, put_numbered(out, 0, at, 8000));
}

int main(void) {
    go = baton();
    finish(start(leave_a_backlog));
    EACH(round, 6) {
        if (round % 2) lose_regions();
        if (round < 4) many_processes(round < 2 ? 0 : 20);
        else finish(start_bare(many_threads));
        finish(start(find_everything));
    }
}
