/* Gives every call each kind of bad argument that it can be given. */
#include "support.h"

#include <sys/wait.h>

typedef struct {
    void *hub, *name, *buffer, *place;
    iqr_word reading, writing;
} Arguments;

enum { HUB = 1, NAME = 2, BUFFER = 4, PLACE = 8, READS = 16, WRITES = 32, EITHER = 64 };
enum { INDEX = READS | WRITES | EITHER };

#define TRY(takes, call) (((takes) & spoiled) && ((takes) & needed) == needed ? EXPECT(wanted, call) : (void)0)

/* Makes the calls that take any `spoiled` argument, and all the `needed` ones. */
static void try_calls(int spoiled, int needed, Arguments a, int wanted) {
    TRY(PLACE, iqr_attach_h(a.place));
    TRY(HUB, iqr_disconnect_h(a.hub));
    TRY(HUB, iqr_reset_stat_h(a.hub));
    TRY(HUB, iqr_begin_h(a.hub));
    TRY(HUB, iqr_commit_h(a.hub));
    TRY(HUB, iqr_rollback_h(a.hub));
    TRY(HUB | PLACE, iqr_set_dtime(a.hub, a.place));
    TRY(HUB | PLACE, iqr_time(a.hub, a.place));
    TRY(HUB | NAME, iqr_add_message_q(a.hub, a.name, 0, 0, 0, 0));
    TRY(HUB | NAME, iqr_modify_q(a.hub, a.name, 0, 0, 0, 0));
    TRY(HUB | NAME, iqr_delete_q(a.hub, a.name));
    TRY(HUB | NAME, iqr_reset_stat_q(a.hub, a.name));
    TRY(HUB | NAME | PLACE, iqr_connect_read(a.hub, a.name, 0, a.place));
    TRY(HUB | NAME | PLACE, iqr_connect_write(a.hub, a.name, a.place));
    TRY(HUB | NAME | PLACE | EITHER, iqr_message_info(a.hub, a.name, a.place, a.reading));
    TRY(HUB | NAME | EITHER, iqr_disconnect_q(a.hub, a.name, a.reading));
    TRY(HUB | NAME | BUFFER | WRITES, iqr_write_q(a.hub, a.name, a.buffer, a.writing));
    TRY(HUB | NAME | BUFFER | WRITES, iqr_rtr_write_q(a.hub, a.name, a.buffer, a.writing));
    TRY(HUB | NAME | PLACE | WRITES, iqr_allocate_msgblks(a.hub, a.name, 1, a.place, a.writing));
    TRY(HUB | NAME | BUFFER | WRITES, iqr_fill_msgblks(a.hub, a.name, 1, 0, a.buffer, 1, a.writing));
    TRY(HUB | NAME | WRITES, iqr_thread_msgblks(a.hub, a.name, 1, a.writing));
    TRY(HUB | NAME | WRITES, iqr_deallocate_msgblks(a.hub, a.name, 1, a.writing));
    TRY(HUB | NAME | BUFFER | READS, iqr_read_q(a.hub, a.name, a.buffer, a.reading));
    TRY(HUB | NAME | BUFFER | READS, iqr_read_qw(a.hub, a.name, a.buffer, a.reading));
    TRY(HUB | NAME | BUFFER | READS, iqr_read_qn(a.hub, a.name, a.buffer, a.reading, 0, 0));
    TRY(HUB | NAME | BUFFER | READS, iqr_read_qt(a.hub, a.name, a.buffer, a.reading, 0));
    TRY(HUB | NAME | PLACE | READS, iqr_read_hmb(a.hub, a.name, a.place, a.reading));
    TRY(HUB | BUFFER | PLACE | READS, iqr_read_segment(a.hub, a.place, 512, a.buffer, a.reading));
    TRY(HUB | NAME | READS, iqr_ack_read(a.hub, a.name, a.reading));
    TRY(HUB | NAME | READS, iqr_backup_rna(a.hub, a.name, a.reading));
    TRY(HUB | NAME | PLACE | READS, iqr_read_info(a.hub, a.name, a.place, a.place, a.reading));
    TRY(HUB | NAME | PLACE | READS, iqr_poll_fd(a.hub, a.name, a.place, a.reading));
    TRY(BUFFER, iqr_get_text(QUE_SUCCESS, a.buffer));
    TRY(BUFFER, iqr_get_detail(a.buffer));
}

static Arguments good;

#define SPOIL(spoiled, needed, field, value, wanted) \
    do {                                             \
        Arguments arguments = good;                  \
        arguments.field = (value);                   \
        try_calls(spoiled, needed, arguments, wanted); \
    } while (0)

static void spoil_index(iqr_word index, int wanted) {
    Arguments arguments = good;
    arguments.reading = arguments.writing = index;
    try_calls(INDEX, 0, arguments, wanted);
}

static void bad_addresses(void) {
    HBKDEF block;
    SPOIL(HUB, 0, hub, NULL, QUE_NULLARG);
    SPOIL(NAME, 0, name, NULL, QUE_NULLARG);
    SPOIL(BUFFER, 0, buffer, NULL, QUE_NULLARG);
    SPOIL(PLACE, 0, place, NULL, QUE_NULLARG);
    SPOIL(NAME, 0, name, BYTES(NULL, 5), QUE_INVDESC);
    SPOIL(BUFFER, 0, buffer, BYTES(-8L, 5), QUE_INVDESC);
    EXPECT(QUE_INVDESC, iqr_attach_h(&block, BYTES(NULL, 5)));
    SPOIL(NAME, 0, name, TEXT(""), QUE_INVALQNAME);
    SPOIL(NAME, 0, name, TEXT("SEVENTEEN_LETTERS"), QUE_INVQNAME);
    SPOIL(NAME, 0, name, TEXT("Q\t"), QUE_INVALQNAME);
}

static void bad_hub_blocks(void) {
    HBKDEF stale;
    OK(iqr_attach_h(&stale));
    SPOIL(INDEX, 0, hub, &stale, QUE_WRONGHUB);
    OK(iqr_disconnect_h(&stale));
    SPOIL(HUB, 0, hub, &stale, QUE_INVALIDPEX);
    SPOIL(HUB, 0, hub, &(HBKDEF){0}, QUE_INVALIDPEX);
    SPOIL(HUB, 0, hub, "garbage!", QUE_INVALIDPEX);

    int status;
    if (fork() == 0) {
        try_calls(HUB, 0, good, QUE_FORKED);
        attach();
        try_calls(INDEX, 0, good, QUE_INVQIDX);
        OK(iqr_disconnect_h(&hub));
        exit(0);
    }
    CHECK(wait(&status) > 0 && status == 0);
}

static void bad_indexes(void) {
    Link stale = writer("Q");
    disconnect(stale);
    Link reused = writer("Q");
    iqr_word bad[] = {0, 1, 2, 65534, -1, -2, 0x7FFFFFFF, stale.index, (iqr_word)&stale.index};
    for (size_t at = 0; at < sizeof bad / sizeof *bad; at++) spoil_index(bad[at], QUE_INVQIDX);
    SPOIL(INDEX, NAME, name, TEXT("Q2"), QUE_WRONGQUEUE);
    SPOIL(READS, 0, reading, reused.index, QUE_NOTCONREAD);
    SPOIL(WRITES, 0, writing, good.reading, QUE_NOTCONWRITE);
}

int main(void) {
    static char buffer[512], place[512];
    attach();
    add_queue("Q", 0, 0);
    Link in = reader("Q"), out = writer("Q");
    put(out, "untouched");
    get(in, "untouched");
    good = (Arguments){&hub, &in.name, WHOLE(buffer), place, in.index, out.index};

    bad_addresses();
    bad_hub_blocks();
    bad_indexes();

    CHECK(info(in).L_rna == 1);
    take(in, "untouched");
    expect_empty(in);
    OK(iqr_disconnect_h(&hub));
}
