/* Each form of descriptor. Built with and without -no-pie. */
#include "support.h"

#include <sys/mman.h>

static Link in, out;
static char text[] = "static text";

static void expect_sent(const void *descriptor, const char *body) {
    OK(iqr_write_q(&hub, &out.name, descriptor, out.index));
    take(in, body);
}

/* A program's own structure, with whatever was on the stack in its padding. */
static void padding_is_ignored(char *body, int length) {
    unsigned junk[] = {0, 0xFFFFFFFF, 0x7FFC, (unsigned)(unsigned long)text};
    for (size_t at = 0; at < sizeof junk / sizeof *junk; at++) {
        struct {
            struct { short length; char type, class; char *address; } own;
            long after;
        } frame = {{length, 0, 0, body}, 0};
        memcpy((char *)&frame + 4, &junk[at], 4);
        char wanted[20] = {0};
        expect_sent(&frame, memcpy(wanted, body, length));
    }
}

static void short_form(void) {
#ifdef __PIE__
    _Alignas(8) unsigned truncated[4] = {6, (unsigned)(unsigned long)text, 0, 0};
    EXPECT(QUE_INVDESC, iqr_write_q(&hub, &out.name, truncated, out.index));
#else
    static Message message;
    unsigned address = (unsigned)(unsigned long)text;
    unsigned adjacent[][2] = {{6, address}, {0x010E0001, address}, {sizeof message, (unsigned long)&message}, {7, 1}};
    expect_sent(adjacent[0], "static");
    OK(iqr_write_q(&hub, &out.name, adjacent[1], out.index));
    OK(iqr_read_q(&hub, &in.name, adjacent[2], in.index));
    CHECK(message.header.hdr$w_len == 1 && message.body[0] == 's');
    take(in, "s");

    long page = sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED && munmap(pages + page, page) == 0);
    expect_sent(memcpy(pages + page - 8, adjacent[0], 8), "static");
#endif
}

static void long_form(void) {
    /* As a number, this length is also an address in a program linked with -no-pie. */
    enum { SIZE = 5 << 20 };
    static char sent[SIZE], received[HDR$K_SIZ + SIZE];
    $DESCRIPTOR64(name, "Q");
    expect_sent(LONG_BYTES(text, 1), "s");
    expect_sent(LONG_BYTES(NULL, 0), "");
    memset(sent, 'x', SIZE);
    OK(iqr_write_q(&hub, &name, LONG_BYTES(sent, SIZE), out.index));
    OK(iqr_read_q(&hub, &name, LONG_BYTES(received, sizeof received), in.index));
    CHECK(memcmp(received + HDR$K_SIZ, sent, SIZE) == 0);
    OK(iqr_ack_read(&hub, &name, in.index));
    EXPECT(QUE_INVUSERBUF, iqr_write_q(&hub, &name, LONG_BYTES(sent, 5UL << 30), out.index));
}

int main(void) {
    char automatic[] = "on the stack";
    attach();
    EXPECT(QUE_ADDED, iqr_add_message_q(&hub, TEXT("Q"), 0, 0, 0, 8 << 20));
    in = reader("Q");
    out = writer("Q");
    padding_is_ignored(text, 1);
    padding_is_ignored(text, 6);
    padding_is_ignored(automatic, 1);
    padding_is_ignored(automatic, 6);
    expect_sent(BYTES(NULL, 0), "");
    short_form();
    long_form();
}
