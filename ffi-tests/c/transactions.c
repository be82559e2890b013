/* Writes and acknowledgements that take effect together. */
#include "support.h"

static Link orders_in, orders_out, bills_in, bills_out;

static void connect_all(void) {
    orders_in = reader("ORDERS"), orders_out = writer("ORDERS");
    bills_in = reader("BILLS"), bills_out = writer("BILLS");
}

static void nothing_shows_before_the_commit(void) {
    EXPECT(QUE_NOTRANS, iqr_commit_h(&hub));
    EXPECT(QUE_NOTRANS, iqr_rollback_h(&hub));
    put(orders_out, "one"), put(orders_out, "two");
    OK(iqr_begin_h(&hub));
    take(orders_in, "one"), put(bills_out, "for one");
    EXPECT(QUE_INTRANS, iqr_begin_h(&hub));
    take(orders_in, "two"), put(bills_out, "for two");
    expect_empty(orders_in), expect_empty(bills_in);
    CHECK(info(orders_in).Lcnt == 2 && info(bills_in).Lcnt == 0);
    OK(iqr_commit_h(&hub));
    CHECK(info(orders_in).Lcnt == 0);
    take(bills_in, "for one"), take(bills_in, "for two");
    CHECK(info(bills_in).Lcnt == 0);
}

static void a_rollback_puts_messages_back_in_order(void) {
    put(orders_out, "one"), put(orders_out, "two");
    OK(iqr_begin_h(&hub));
    take(orders_in, "one"), take(orders_in, "two"), put(bills_out, "for both");
    OK(iqr_rollback_h(&hub));
    expect_empty(bills_in);
    OK(iqr_begin_h(&hub));
    take(orders_in, "one"), get(orders_in, "two");
    OK(iqr_rollback_h(&hub));
    take(orders_in, "one"), take(orders_in, "two");
    EXPECT(QUE_NOTRANS, iqr_commit_h(&hub));
}

static void expect_segment(Link from, int status, char filling) {
    char segment[512];
    HDRDEF header;
    EXPECT(status, iqr_read_segment(&hub, &header, 512, WHOLE(segment), from.index));
    CHECK(segment[0] == filling);
}

static void a_rollback_restarts_only_its_own_read_in_segments(void) {
    char halves[1025] = {0};
    memset(halves, 'a', 512), memset(halves + 512, 'b', 512);
    put(orders_out, "one"), put(orders_out, halves);
    OK(iqr_begin_h(&hub));
    take(orders_in, "one"), expect_segment(orders_in, QUE_SUCCESS, 'a');
    OK(iqr_rollback_h(&hub));
    take(orders_in, "one");
    OK(iqr_begin_h(&hub));
    expect_segment(orders_in, QUE_SUCCESS, 'a');
    OK(iqr_rollback_h(&hub));
    expect_segment(orders_in, QUE_SUCCESS, 'a');
    OK(iqr_begin_h(&hub));
    put(bills_out, "unrelated");
    OK(iqr_rollback_h(&hub));
    expect_segment(orders_in, QUE_LASTSEG, 'b');
    OK(iqr_ack_read(&hub, &orders_in.name, orders_in.index));
}

static void a_full_queue_leaves_it_open(void) {
    add_queue("SMALL", 1, 0);
    Link to = writer("SMALL");
    put(to, "first");
    OK(iqr_begin_h(&hub));
    put(to, "second"), put(bills_out, "beside it");
    EXPECT(QUE_MQDFULL, iqr_commit_h(&hub));
    expect_empty(bills_in);

    HBKDEF other = {0};
    Link from = {&other, to.name, 0};
    OK(iqr_attach_h(&other));
    OK(iqr_connect_read(&other, &from.name, EFN_C_ENF, &from.index));
    take(from, "first");
    OK(iqr_commit_h(&hub));
    take(from, "second"), take(bills_in, "beside it");
    OK(iqr_disconnect_h(&other));
}

static void every_way_of_writing_and_acknowledging_joins(void) {
    add_queue("AUTO", 2, MQD_M_ACKREAD);
    Link to = writer("AUTO"), from = reader("AUTO");
    Message routed = {.body = "routed"};
    int handle;
    OK(iqr_allocate_msgblks(&hub, &to.name, 5, &handle, to.index));
    OK(iqr_fill_msgblks(&hub, &to.name, 5, 0, TEXT("built"), handle, to.index));
    OK(iqr_begin_h(&hub));
    OK(iqr_thread_msgblks(&hub, &to.name, handle, to.index));
    OK(iqr_rtr_write_q(&hub, &to.name, BYTES(&routed, HDR$K_SIZ + 6), to.index));
    expect_empty(from);
    OK(iqr_commit_h(&hub));

    for (int commits = 0; commits <= 1; commits++) {
        char segment[512];
        OK(iqr_begin_h(&hub));
        get(from, "built");
        EXPECT(QUE_LASTSEG, iqr_read_segment(&hub, &routed.header, 512, WHOLE(segment), from.index));
        expect_empty(from);
        CHECK(memcmp(segment, "routed", 6) == 0 && info(from).Lcnt == 2);
        CHECK((commits ? iqr_commit_h(&hub) : iqr_rollback_h(&hub)) == QUE_SUCCESS);
    }
    CHECK(info(from).Lcnt == 0);
}

static void bill_and_die(void) {
    connect_all();
    OK(iqr_begin_h(&hub));
    take(orders_in, "one"), put(bills_out, "for one");
    OK(iqr_commit_h(&hub));
    OK(iqr_begin_h(&hub));
    take(orders_in, "two"), put(bills_out, "for two");
    _exit(0);
}

static void only_what_was_committed_outlives_a_death_or_a_detach(void) {
    put(orders_out, "one"), put(orders_out, "two");
    OK(iqr_begin_h(&hub));
    take(orders_in, "one"), put(bills_out, "detached");
    OK(iqr_disconnect_h(&hub));
    finish(start(bill_and_die));
    lose_regions();
    attach();
    connect_all();
    take(orders_in, "two"), take(bills_in, "for one");
    expect_empty(orders_in), expect_empty(bills_in);
}

int main(void) {
    attach();
    add_queue("ORDERS", 0, MQD_M_JOURNALED), add_queue("BILLS", 0, MQD_M_JOURNALED);
    connect_all();
    nothing_shows_before_the_commit();
    a_rollback_puts_messages_back_in_order();
    a_rollback_restarts_only_its_own_read_in_segments();
    a_full_queue_leaves_it_open();
    every_way_of_writing_and_acknowledging_joins();
    only_what_was_committed_outlives_a_death_or_a_detach();
    return 0;
}
