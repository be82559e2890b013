/* Writing, reading and acknowledging whole messages. */
#include "support.h"

#include <stddef.h>

_Static_assert(sizeof(HBKDEF) == 8 && sizeof(HDRDEF) == 34 && sizeof(HMBDEF) == HDR$K_SIZ, "sizes");
_Static_assert(offsetof(HDRDEF, hdr$c_dnm) == 6 && offsetof(HDRDEF, hdr$q_offqt) == 12 &&
                   offsetof(HDRDEF, hdr$w_type) == 20 && offsetof(HDRDEF, hdr$q_onqt) == 22 &&
                   offsetof(HDRDEF, hdr$w_len) == 30 && offsetof(HDRDEF, hdr$w_qseq) == 32,
               "the original offsets");

static Link in, out;
static Message message;
static long long sequence;
static int length;

static void nothing_is_there_at_first(void) {
    expect_empty(in);
    EXPECT(QUE_NOMESS, iqr_read_hmb(&hub, &in.name, &message.header, in.index));
    EXPECT(QUE_NOMESS, iqr_read_info(&hub, &in.name, &sequence, &length, in.index));
    EXPECT(QUE_NOMESS, iqr_ack_read(&hub, &in.name, in.index));
    EXPECT(QUE_NOMESS, iqr_backup_rna(&hub, &in.name, in.index));
    EXPECT(QUE_TIMEOUT, iqr_read_qt(&hub, &in.name, WHOLE(message), in.index, 0));
    EXPECT(QUE_TIMEOUT, iqr_read_qt(&hub, &in.name, WHOLE(message), in.index, 20));
}

static void a_message_stays_until_acknowledged(void) {
    put(out, "first");
    put(out, "");
    for (int round = 0; round < 2; round++) {
        OK(iqr_read_hmb(&hub, &in.name, &message.header, in.index));
        CHECK(message.header.hdr$w_qseq == 1 && message.header.hdr$w_len == 5);
    }
    EXPECT(QUE_NOMESS, iqr_ack_read(&hub, &in.name, in.index));
    HDRDEF header = get(in, "first").header;
    CHECK(header.hdr$w_type == 0 && memcmp(&header, "            ", 12) == 0);
    get(in, "first");
    CHECK(info(in).L_rna == 1);
    OK(iqr_backup_rna(&hub, &in.name, &in.index));
    CHECK(info(in).L_rna == 0 && info(in).Lcnt == 2);
    get(in, "first");
    disconnect(in);
    in = reader("Q");
    take(in, "first");
    CHECK(take(in, "").header.hdr$w_qseq == 2);
    expect_empty(in);
}

static void a_small_buffer_leaves_the_message(void) {
    put(out, "ten bytes.");
    memset(&message, '?', sizeof message);
    struct dsc$descriptor_s *small = BYTES(&message, HDR$K_SIZ + 9);
    EXPECT(QUE_USRBUFSML, iqr_read_q(&hub, &in.name, small, in.index));
    EXPECT(QUE_USRBUFSML, iqr_read_qw(&hub, &in.name, small, in.index));
    EXPECT(QUE_USRBUFSML, iqr_read_qt(&hub, &in.name, BYTES(&message, 3), in.index, 10));
    EXPECT(QUE_USRBUFSML, iqr_read_qn(&hub, &in.name, small, in.index, 0, 0));
    CHECK(message.body[0] == '?' && info(in).L_rna == 0);
    OK(iqr_read_info(&hub, &in.name, &sequence, &length, in.index));
    CHECK(sequence == 3 && length == 10);
    OK(iqr_read_q(&hub, &in.name, BYTES(&message, HDR$K_SIZ + 10), in.index));
    CHECK(memcmp(message.body, "ten bytes.?", 11) == 0);
    take(in, "ten bytes.");
}

static void limits_refuse_the_whole_message(void) {
    static char large[HDR$K_SIZ + 8193];
    EXPECT(QUE_INVUSERBUF, iqr_write_q(&hub, &out.name, BYTES(large, 8193), out.index));
    EXPECT(QUE_INVUSERBUF, iqr_rtr_write_q(&hub, &out.name, WHOLE(large), out.index));
    EXPECT(QUE_INVUSERBUF, iqr_rtr_write_q(&hub, &out.name, BYTES(large, HDR$K_SIZ - 1), out.index));
    put(out, "a");
    put(out, "b");
    EXPECT(QUE_MQDFULL, iqr_write_q(&hub, &out.name, TEXT("c"), out.index));
    take(in, "a");
    take(in, "b");
    expect_empty(in);
}

static void routing_keeps_nodes_type_and_time(void) {
    Message routed = {.header = {.hdr$c_snm = "VAX1  ", .hdr$c_dnm = "ALPHA2", .hdr$w_type = 2,
                                 .hdr$q_onqt = {0x12345678, 0x00A00000}, .hdr$w_qseq = 77},
                      .body = "routed"};
    OK(iqr_rtr_write_q(&hub, &out.name, BYTES(&routed, HDR$K_SIZ + 6), out.index));
    HDRDEF header = take(in, "routed").header;
    CHECK(memcmp(&header, "VAX1  ALPHA2", 12) == 0 && header.hdr$w_type == 2 && header.hdr$w_qseq == 6);
    CHECK(header.hdr$q_onqt[0] == 0x12345678 && header.hdr$q_onqt[1] == 0x00A00000);
}

static void waiting_ends_when_another_process_writes(void) {
    pid_t other = put_soon("Q", "waited");
    OK(iqr_read_qw(&hub, &in.name, WHOLE(message), in.index));
    take(in, "waited");
    finish(other);
    other = put_soon("Q", "in time");
    OK(iqr_read_qt(&hub, &in.name, WHOLE(message), in.index, 60000));
    take(in, "in time");
    finish(other);
}

static void the_header_wraps_its_sequence_number(void) {
    while (sequence < HDR$K_MAXSEQ + 2) {
        CHECK(iqr_write_q(&hub, &out.name, TEXT("x"), out.index) == QUE_SUCCESS);
        CHECK(iqr_read_q(&hub, &in.name, WHOLE(message), in.index) == QUE_SUCCESS);
        CHECK(iqr_ack_read(&hub, &in.name, in.index) == QUE_SUCCESS);
        CHECK(iqr_read_info(&hub, &in.name, &sequence, &length, in.index) == QUE_SUCCESS);
    }
    CHECK(message.header.hdr$w_qseq == 1);
}

static void a_long_holds_an_index(void) {
    long index = -1;
    OK(IQR_CONNECT_WRITE(&hub, &out.name, &index));
    OK(IQR_WRITE_Q(&hub, TEXT("q   "), TEXT("value"), index));
    OK(IQR_WRITE_Q(&hub, BYTES("Q\0junk", 6), TEXT("address"), &index));
    take(in, "value");
    take(in, "address");
}

int main(void) {
    attach();
    add_queue("Q", 2, 0);
    in = reader("Q");
    out = writer("Q");
    nothing_is_there_at_first();
    a_message_stays_until_acknowledged();
    a_small_buffer_leaves_the_message();
    limits_refuse_the_whole_message();
    routing_keeps_nodes_type_and_time();
    waiting_ends_when_another_process_writes();
    the_header_wraps_its_sequence_number();
    a_long_holds_an_index();
    OK(iqr_disconnect_h(&hub));
}
