/* Defining queues, and what each kind does. The harness adds STALE, FAN, DANGLING and theirs. */
#include "support.h"

#include <sys/prctl.h>

static void defining(void) {
    $DESCRIPTOR(name, "Orders  ");
    EXPECT(QUE_ADDED, iqr_add_message_q(&hub, &name, 3, 7, MQD$M_JOURNALED | MQD_M_TIMED, 10));
    OK(iqr_add_message_q(&hub, TEXT("ORDERS"), 99, 0, 0, 0));
    Link out = writer("orders");
    MQDQDEF queue = info(out);
    CHECK(queue.max_cnt == 3 && queue.expire == 7 && queue.max_size == 10);
    CHECK(queue.L_type == (MQD_M_JOURNALED | MQD_M_TIMED));
    CHECK(memcmp(queue.msg_name, "ORDERS          ", 16) == 0);

    put(out, "one");
    put(out, "two");
    OK(iqr_modify_q(&hub, &name, 1, 0, MQD_M_NOCHANGE, 0));
    queue = info(out);
    CHECK(queue.max_cnt == 1 && queue.expire == 7 && queue.max_size == 10 && queue.Lcnt == 2);
    CHECK(queue.L_type == (MQD_M_JOURNALED | MQD_M_TIMED));
    OK(iqr_modify_q(&hub, &name, 0, 9, MQD_M_DUALREAD, 20));
    queue = info(out);
    CHECK(queue.L_type == (MQD_M_JOURNALED | MQD_M_DUALREAD) && queue.expire == 9 && queue.max_size == 20);

    EXPECT(QUE_INVARG, iqr_add_message_q(&hub, TEXT("X"), -1, 0, 0, 0));
    EXPECT(QUE_INVARG, iqr_add_message_q(&hub, TEXT("X"), 0, 0, MQD_M_NOCHANGE, 0));
    EXPECT(QUE_INVARG, iqr_add_message_q(&hub, TEXT("X"), 0, 0, 0, (100 << 20) + 1));
    add_queue("MEMORY", 0, 0);
    CHECK(info(writer("MEMORY")).max_size == 8192);
    EXPECT(QUE_INVARG, iqr_modify_q(&hub, TEXT("MEMORY"), 0, 0, MQD_M_JOURNALED, 0));
    /* A queue's name is never a path. */
    add_queue("../../x", 0, MQD_M_JOURNALED);
}

static void deleting(void) {
    $DESCRIPTOR(name, "DOOMED");
    int index;
    add_queue("DOOMED", 0, 0);
    Link out = writer("DOOMED");
    OK(iqr_delete_q(&hub, &name));
    CHECK(info(out).L_type == MQD_M_DELETING);
    EXPECT(QUE_DELETING, iqr_connect_read(&hub, &name, 0, &index));
    EXPECT(QUE_DELETING, iqr_connect_write(&hub, &name, &index));
    EXPECT(QUE_DELETING, iqr_add_message_q(&hub, &name, 0, 0, 0, 0));
    EXPECT(QUE_DELETING, iqr_modify_q(&hub, &name, 5, 0, 0, 0));
    disconnect(out);
    EXPECT(QUE_NOTFOUND, iqr_connect_read(&hub, &name, 0, &index));
    EXPECT(QUE_NOTFOUND, iqr_connect_write(&hub, &name, &index));
    EXPECT(QUE_NOTFOUND, iqr_modify_q(&hub, &name, 5, 0, 0, 0));
    EXPECT(QUE_NOTFOUND, iqr_reset_stat_q(&hub, &name));
    EXPECT(QUE_NOTFOUND, iqr_delete_q(&hub, &name));
}

static void volatile_keeps_the_newest_and_type_1(void) {
    add_queue("VOL", 2, MQD_M_VOLATILE);
    Link out = writer("VOL"), in = reader("VOL");
    Message pinned = {.header.hdr$w_type = 1, .body = "pinned"};
    OK(iqr_rtr_write_q(&hub, &out.name, BYTES(&pinned, HDR$K_SIZ + 6), out.index));
    put(out, "2");
    put(out, "3");
    put(out, "4");
    CHECK(info(in).L_lost == 2);
    OK(iqr_reset_stat_q(&hub, &in.name));
    CHECK(info(in).L_lost == 0 && info(in).Lcnt == 2);
    take(in, "pinned");
    CHECK(take(in, "4").header.hdr$w_qseq == 4);
}

static void reader_only_needs_a_reader(void) {
    add_queue("LIVE", 0, MQD_M_READER);
    Link out = writer("LIVE");
    put(out, "unheard");
    CHECK(info(out).L_lost == 1);
    Link in = reader("LIVE");
    put(out, "heard");
    OK(iqr_reset_stat_h(&hub));
    CHECK(info(out).L_lost == 0);
    take(in, "heard");
}

static void a_read_may_acknowledge(void) {
    add_queue("AUTO", 0, MQD_M_ACKREAD);
    Link in = reader("AUTO");
    put(writer("AUTO"), "once");
    get(in, "once");
    EXPECT(QUE_NOMESS, iqr_ack_read(&hub, &in.name, in.index));
    expect_empty(in);
}

static void second_reader(void) {
    int index;
    CHECK(prctl(PR_SET_NAME, "SECOND") == 0);
    OK(iqr_disconnect_h(&hub));
    attach();
    Link in = reader("DUAL");
    get(in, "b");
    MQDQDEF queue = info(in);
    CHECK(queue.L_rna == 1 && queue.L_srna == 1 && queue.Lcnt == 2);
    CHECK(memcmp(queue.T_cpname, "queues", 6) == 0 && memcmp(queue.T_scpname, "SECOND ", 7) == 0);
    EXPECT(QUE_TOOMANYRDR, iqr_connect_read(&hub, &in.name, 0, &index));
    take(in, "b");
}

static void two_readers_share_the_messages(void) {
    int index;
    add_queue("DUAL", 0, MQD_M_DUALREAD);
    Link out = writer("DUAL"), in = reader("DUAL");
    put(out, "a");
    put(out, "b");
    get(in, "a");
    finish(start(second_reader));
    take(in, "a");
    expect_empty(in);
    EXPECT(QUE_TOOMANYRDR, iqr_connect_read(&hub, TEXT("AUTO"), 0, &index));
}

static void stale_messages_are_dropped(void) {
    put(writer("STALE"), "old");
    pause_ms(100);
    Link in = reader("STALE");
    expect_empty(in);
    CHECK(info(in).L_lost == 1);
}

static void expect_refusal(const char *queue, int status) {
    Message routed = {0};
    Link out = writer(queue);
    EXPECT(status, iqr_write_q(&hub, &out.name, TEXT("refused"), out.index));
    EXPECT(status, iqr_rtr_write_q(&hub, &out.name, WHOLE(routed), out.index));
}

static void replicating_writes_to_all_or_none(void) {
    int index;
    Link left = reader("LEFT"), right = reader("RIGHT");
    put(writer("FAN"), "both");
    take(left, "both");
    expect_refusal("FAN", QUE_MQDFULL);
    expect_empty(left);
    take(right, "both");
    EXPECT(QUE_INVARG, iqr_connect_read(&hub, TEXT("FAN"), 0, &index));

    add_queue("NOWHERE", 0, MQD_M_REPLICATING);
    expect_refusal("NOWHERE", QUE_NOTFOUND);
    OK(iqr_delete_q(&hub, TEXT("GONE")));
    expect_refusal("DANGLING", QUE_NOTFOUND);
}

int main(void) {
    attach();
    defining();
    deleting();
    volatile_keeps_the_newest_and_type_1();
    reader_only_needs_a_reader();
    a_read_may_acknowledge();
    two_readers_share_the_messages();
    stale_messages_are_dropped();
    replicating_writes_to_all_or_none();
    OK(iqr_disconnect_h(&hub));
}
