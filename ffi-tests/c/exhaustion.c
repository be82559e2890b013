/* Running out of things. The harness makes the small hubs. */
#include "support.h"

#include <sys/resource.h>

static void limit(int resource, rlim_t most) {
    struct rlimit limits;
    CHECK(getrlimit(resource, &limits) == 0);
    limits.rlim_cur = most < limits.rlim_max ? most : limits.rlim_max;
    CHECK(setrlimit(resource, &limits) == 0);
}

static void move_to(const char *name) {
    OK(iqr_disconnect_h(&hub));
    OK(iqr_attach_h(&hub, TEXT(name)));
}

/* Writes until refused; then exactly the confirmed messages are there, and room comes back. */
static void fill_and_drain(Link in, Link out, int refusal) {
    static struct __attribute__((packed)) { HDRDEF header; int body[2000]; } message;
    int sent[2000], written = 0, status, handle;
    do {
        for (int at = 0; at < 2000; at++) sent[at] = written + at;
        status = iqr_write_q(&hub, &out.name, WHOLE(sent), out.index);
    } while (status == QUE_SUCCESS && ++written < 10000);
    expect(__FILE__, __LINE__, "iqr_write_q", refusal, status);
    CHECK(written > 0);

    /* A message that was built in pieces outlives the refusal. */
    OK(iqr_allocate_msgblks(&hub, &out.name, sizeof sent, &handle, out.index));
    OK(iqr_fill_msgblks(&hub, &out.name, sizeof sent, 0, WHOLE(sent), handle, out.index));
    EXPECT(refusal, iqr_thread_msgblks(&hub, &out.name, handle, out.index));

    for (int read = 0; read <= written; read++) {
        if (read == written) {
            expect_empty(in);
            limit(RLIMIT_FSIZE, RLIM_INFINITY);
            OK(iqr_thread_msgblks(&hub, &out.name, handle, out.index));
        }
        CHECK(iqr_read_q(&hub, &in.name, WHOLE(message), in.index) == QUE_SUCCESS);
        CHECK(message.body[0] == read && message.body[1999] == read + 1999);
        CHECK(iqr_ack_read(&hub, &in.name, in.index) == QUE_SUCCESS);
    }
}

static void full_region(void) {
    move_to("REGION");
    add_queue("Q", 0, 0);
    fill_and_drain(reader("Q"), writer("Q"), QUE_NOCACHE);
}

static void full_container(void) {
    move_to("JOURNAL");
    add_queue("Q", 0, MQD_M_JOURNALED);
    fill_and_drain(reader("Q"), writer("Q"), QUE_CONTAINERFULL);
}

/* The limit on file size stands in for a full disk; passing it would also raise a fatal signal. */
static void full_disk(void) {
    enum { SIZE = 40 << 20 };
    static char large[SIZE];
    EXPECT(QUE_ADDED, iqr_add_message_q(&hub, TEXT("DISK"), 0, 0, MQD_M_JOURNALED, SIZE));
    Link in = reader("DISK"), out = writer("DISK");
    put(out, "before");
    limit(RLIMIT_FSIZE, 16 << 20);
    EXPECT(QUE_DISKFULL, iqr_write_q(&hub, &out.name, LONG_BYTES(large, SIZE), out.index));
    take(in, "before");
    expect_empty(in);
    put(out, "after");
    take(in, "after");
}

static void too_many_queues(void) {
    move_to("TWO");
    add_queue("A", 0, 0);
    add_queue("B", 0, 0);
    EXPECT(QUE_MAXMSGQUEUES, iqr_add_message_q(&hub, TEXT("C"), 0, 0, 0, 0));
}

static void too_many_connections(void) {
    int index;
    add_queue("MANY", 0, 0);
    for (int count = 0; count < 65536; count++) {
        char name[8];
        snprintf(name, sizeof name, "M%d", count / 256);
        CHECK(iqr_add_message_q(&hub, TEXT(name), 0, 0, 0, 0) & 1);
        CHECK(iqr_connect_write(&hub, TEXT(name), &index) == QUE_SUCCESS);
    }
    EXPECT(QUE_MAXMSGQUEUES, iqr_connect_write(&hub, TEXT("MANY"), &index));
    EXPECT(QUE_MAXMSGQUEUES, iqr_connect_read(&hub, TEXT("MANY"), 0, &index));
    OK(iqr_disconnect_q(&hub, TEXT("M255"), index));
    reader("MANY");
}

static int ready[2];

static void hold_128_attachments(void) {
    static HBKDEF blocks[127];
    for (int at = 0; at < 127; at++) CHECK(iqr_attach_h(&blocks[at]) == QUE_SUCCESS);
    CHECK(write(ready[1], "", 1) == 1);
    pause();
}

static void too_many_processes(void) {
    pid_t holders[4096 / 128];
    OK(iqr_disconnect_h(&hub));
    CHECK(pipe(ready) == 0);
    for (int at = 0; at < 32; at++) {
        holders[at] = start(hold_128_attachments);
        CHECK(read(ready[0], &(char){0}, 1) == 1);
    }
    EXPECT(QUE_TOOMANYPRC, iqr_attach_h(&hub));
    for (int at = 0; at < 32; at++) kill_now(holders[at]);
    attach();
}

static void no_memory(void) {
    int handle;
    EXPECT(QUE_ADDED, iqr_add_message_q(&hub, TEXT("HUGE"), 1, 0, 0, 100 << 20));
    Link out = writer("HUGE");
    limit(RLIMIT_AS, 1 << 20);
    EXPECT(QUE_NOMEMORY, iqr_allocate_msgblks(&hub, &out.name, 100 << 20, &handle, out.index));
    limit(RLIMIT_AS, RLIM_INFINITY);
    put(out, "its room came back");
}

static void no_descriptors(void) {
    HBKDEF block;
    int fd;
    Link in = reader("HUGE");
    limit(RLIMIT_NOFILE, 3);
    EXPECT(QUE_IOERROR, iqr_attach_h(&block));
    EXPECT(QUE_IOERROR, iqr_poll_fd(&hub, &in.name, &fd, in.index));
}

int main(void) {
    void (*cases[])(void) = {full_region,          full_container,     full_disk, too_many_queues,
                             too_many_connections, too_many_processes, no_memory, no_descriptors};
    for (size_t at = 0; at < sizeof cases / sizeof *cases; at++) finish(start(cases[at]));
}
