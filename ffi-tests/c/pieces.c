/* Messages built in pieces and read in segments. */
#include "support.h"

enum { SIZE = 200000 };
static char pattern[SIZE], copy[HDR$K_SIZ + SIZE];
static Link in, out;
static HMBDEF header;

static int allocate(int size) {
    int handle;
    OK(iqr_allocate_msgblks(&hub, &out.name, size, &handle, out.index));
    return handle;
}

static void build_backwards(void) {
    int handle = allocate(SIZE);
    for (int offset = SIZE - 50000; offset >= 0; offset -= 50000)
        OK(iqr_fill_msgblks(&hub, &out.name, 50000, offset, BYTES(pattern + offset, 50000), handle, out.index));
    expect_empty(in);
    OK(iqr_thread_msgblks(&hub, &out.name, handle, out.index));
    EXPECT(QUE_INVHMB, iqr_thread_msgblks(&hub, &out.name, handle, out.index));
}

static void read_in_segments(Link from) {
    int offset = 0;
    memset(copy, 0, sizeof copy);
    for (; offset + 30208 < SIZE; offset += 30208)
        OK(iqr_read_segment(&hub, &header, 30300, BYTES(copy + offset, 40000), from.index));
    EXPECT(QUE_LASTSEG, iqr_read_segment(&hub, &header, 30300, BYTES(copy + offset, 30300), from.index));
    CHECK(memcmp(copy, pattern, SIZE) == 0 && header.hdr$w_len == 65535);
}

static void segments_start_again_until_acknowledged(void) {
    long long sequence;
    int length;
    read_in_segments(in);
    OK(iqr_read_info(&hub, &in.name, &sequence, &length, in.index));
    CHECK(sequence == 1 && length == SIZE);
    OK(iqr_read_segment(&hub, &header, 512, BYTES(copy, 512), in.index));
    OK(iqr_backup_rna(&hub, &in.name, in.index));
    read_in_segments(in);
    OK(iqr_read_q(&hub, &in.name, LONG_BYTES(copy, sizeof copy), in.index));
    CHECK(memcmp(copy + HDR$K_SIZ, pattern, SIZE) == 0);

    EXPECT(QUE_USRBUFSML, iqr_read_segment(&hub, &header, 511, BYTES(copy, 512), in.index));
    EXPECT(QUE_USRBUFSML, iqr_read_segment(&hub, &header, 512, BYTES(copy, 511), in.index));
    EXPECT(QUE_INVARG, iqr_read_segment(&hub, &header, -512, BYTES(copy, 512), in.index));
    OK(iqr_read_segment(&hub, &header, 512, BYTES(copy, 512), in.index));
    OK(iqr_ack_read(&hub, &in.name, in.index));
    EXPECT(QUE_NOMESS, iqr_read_segment(&hub, &header, 512, BYTES(copy, 512), in.index));
}

static void the_last_segment_may_acknowledge(void) {
    EXPECT(QUE_ADDED, iqr_add_message_q(&hub, TEXT("AUTO"), 0, 0, MQD_M_ACKREAD, SIZE));
    Link to = writer("AUTO"), from = reader("AUTO");
    OK(iqr_write_q(&hub, &to.name, LONG_BYTES(pattern, SIZE), to.index));
    read_in_segments(from);
    expect_empty(from);
}

static void bad_pieces_change_nothing(void) {
    int handle = allocate(8);
    Link other = writer("Q");
    OK(iqr_fill_msgblks(&hub, &out.name, 2, 1, TEXT("abc"), handle, out.index));
    static const char bare[32] = "Zebra";
    OK(iqr_fill_msgblks(&hub, &out.name, 2, 6, bare, handle, &out.index));
    EXPECT(QUE_INVARG, iqr_fill_msgblks(&hub, &out.name, 3, 6, TEXT("xxx"), handle, out.index));
    EXPECT(QUE_INVARG, iqr_fill_msgblks(&hub, &out.name, 3, -1, TEXT("xxx"), handle, out.index));
    EXPECT(QUE_INVUSERBUF, iqr_fill_msgblks(&hub, &out.name, 4, 0, TEXT("xxx"), handle, out.index));
    EXPECT(QUE_INVHMB, iqr_fill_msgblks(&hub, &out.name, 3, 0, TEXT("xxx"), handle, other.index));
    OK(iqr_thread_msgblks(&hub, &out.name, handle, out.index));
    OK(iqr_read_q(&hub, &in.name, BYTES(copy, 100), in.index));
    CHECK(memcmp(copy + HDR$K_SIZ, "\0ab\0\0\0Ze", 8) == 0);
    OK(iqr_ack_read(&hub, &in.name, in.index));
}

#define EXPECT_PIECE(buffer, bytes)                                                          \
    do {                                                                                     \
        int handle = allocate(bytes);                                                        \
        OK(iqr_fill_msgblks(&hub, &out.name, bytes, 0, buffer, handle, out.index));          \
        OK(iqr_thread_msgblks(&hub, &out.name, handle, out.index));                          \
        OK(iqr_read_q(&hub, &in.name, BYTES(copy, 1000), in.index));                         \
        CHECK(memcmp(copy + HDR$K_SIZ, buffer, bytes) == 0);                                 \
        OK(iqr_ack_read(&hub, &in.name, in.index));                                          \
    } while (0)

static void data_that_looks_like_a_descriptor_is_data(void) {
    short readings[256] = {1000, 270, 270, 271, 269, 270, 272, 0};
    struct { int id, kind; char *note; char rest[496]; } record = {600, 0, pattern, "rest"};
    static struct dsc$descriptor_s lookalike = {16, DSC$K_DTYPE_T, DSC$K_CLASS_S, pattern};
    memcpy(readings + 8, &lookalike, sizeof lookalike);
    EXPECT_PIECE(readings, 512);
    EXPECT_PIECE(&record, 512);
    EXPECT_PIECE((char *)(readings + 8), 16);
}

static void a_lowered_limit_refuses_the_message(void) {
    int handle = allocate(100);
    OK(iqr_modify_q(&hub, TEXT("Q"), 0, 0, MQD_M_NOCHANGE, 99));
    EXPECT(QUE_INVUSERBUF, iqr_thread_msgblks(&hub, &out.name, handle, out.index));
    OK(iqr_deallocate_msgblks(&hub, &out.name, handle, out.index));
}

static void allocate_and_die(void) {
    out = writer("Q");
    allocate(10);
}

static void an_allocation_holds_its_room(void) {
    int handle;
    EXPECT(QUE_INVARG, iqr_allocate_msgblks(&hub, &out.name, -1, &handle, out.index));
    EXPECT(QUE_INVUSERBUF, iqr_allocate_msgblks(&hub, &out.name, SIZE + 1, &handle, out.index));
    handle = allocate(10);
    EXPECT(QUE_MQDFULL, iqr_allocate_msgblks(&hub, &out.name, 10, &handle, out.index));
    EXPECT(QUE_MQDFULL, iqr_write_q(&hub, &out.name, TEXT("no room"), out.index));
    OK(iqr_deallocate_msgblks(&hub, &out.name, handle, out.index));
    EXPECT(QUE_INVHMB, iqr_deallocate_msgblks(&hub, &out.name, handle, out.index));
    finish(start(allocate_and_die));
    put(out, "room");
    take(in, "room");
}

int main(void) {
    for (int at = 0; at < SIZE; at++) pattern[at] = (char)(at % 251);
    attach();
    EXPECT(QUE_ADDED, iqr_add_message_q(&hub, TEXT("Q"), 1, 0, MQD_M_JOURNALED, SIZE));
    in = reader("Q");
    out = writer("Q");
    build_backwards();
    segments_start_again_until_acknowledged();
    the_last_segment_may_acknowledge();
    bad_pieces_change_nothing();
    data_that_looks_like_a_descriptor_is_data();
    an_allocation_holds_its_room();
    a_lowered_limit_refuses_the_message();
    OK(iqr_disconnect_h(&hub));
}
