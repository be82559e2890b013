/* Usage: statuses HOST PORT DEAD_HOST DEAD_PORT. The queue Q takes two messages of 100,000 bytes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define IQR_REMOTE_DECLARATIONS
#include "iqr_remote.c"

#define CHECK(holds) ((holds) ? (void)0 : (fprintf(stderr, "line %d\n", __LINE__), exit(1)))
#define GIVES(status, call) CHECK((call) == IQR_REMOTE_##status)

static char body[100001], buffer[100000];

int main(int argc, char **argv)
{
    const unsigned port = argc == 5 ? (unsigned)atoi(argv[2]) : 0;
    iqr_remote *out = iqr_remote_open(argv[1], port, IQR_REMOTE_WRITE, "q", "VAX1", "out");
    iqr_remote *in = iqr_remote_open(argv[1], port, IQR_REMOTE_READ, "q", "VAX1", "in");
    iqr_remote *unlisted = iqr_remote_open(argv[1], port, IQR_REMOTE_WRITE, "other", "VAX1", "x");
    iqr_remote *dead = iqr_remote_open(argv[3], (unsigned)atoi(argv[4]), IQR_REMOTE_WRITE, "q", "VAX1", "x");
    iqr_remote *twin = iqr_remote_open(argv[1], port, IQR_REMOTE_WRITE, "q", "VAX1", "out");
    iqr_remote_info info;
    unsigned long tag;

    CHECK(!iqr_remote_open(argv[1], port, IQR_REMOTE_WRITE, "a name", "VAX1", "x"));
    CHECK(!iqr_remote_open(argv[1], port, IQR_REMOTE_WRITE, "q", "VAX1", NULL));
    GIVES(REFUSED, iqr_remote_write(unlisted, "x", 1, 0, 0));
    CHECK(strstr(iqr_remote_error(unlisted), "OTHER is not listed as incoming"));
    iqr_remote_patience(dead, 0);
    GIVES(NOLINK, iqr_remote_write(dead, "x", 1, 0, 0));
    GIVES(INVARG, iqr_remote_write(in, "x", 1, 0, 0));
    GIVES(INVARG, iqr_remote_ack(in));

    GIVES(NOMESS, iqr_remote_last_tag(out, &tag));
    GIVES(NOMESS, iqr_remote_read(in, buffer, sizeof buffer, 0, &info));
    memset(body, 'b', sizeof body);
    GIVES(TOOLONG, iqr_remote_write(out, body, sizeof body, 0, 0));
    GIVES(SUCCESS, iqr_remote_write(out, body, sizeof buffer, 513, 4000000000UL));
    GIVES(SUCCESS, iqr_remote_write(out, NULL, 0, 0, 17));
    GIVES(FULL, iqr_remote_write(out, "third", 5, 0, 18));
    GIVES(SUCCESS, iqr_remote_last_tag(out, &tag));
    CHECK(tag == 17);

    GIVES(TOOLONG, iqr_remote_read(in, buffer, 10, 0, &info));
    CHECK(info.length == sizeof buffer && !info.may_be_repeat);
    GIVES(SUCCESS, iqr_remote_read(in, buffer, sizeof buffer, 0, &info));
    CHECK(memcmp(buffer, body, sizeof buffer) == 0 && info.type == 513 && info.may_be_repeat);
    CHECK(info.sequence == 1 && strcmp(info.source_node, "VAX1") == 0);
    GIVES(SUCCESS, iqr_remote_ack(in));
    GIVES(SUCCESS, iqr_remote_write(out, "third", 5, 0, 18));
    GIVES(SUCCESS, iqr_remote_read(in, buffer, sizeof buffer, 5, &info));
    CHECK(info.sequence == 2 && info.length == 0);

    /* Its twin takes the number that it would have used, and it must not take that for its own. */
    GIVES(SUCCESS, iqr_remote_ack(in));
    GIVES(SUCCESS, iqr_remote_write(twin, "same", 4, 0, 19));
    CHECK(!(iqr_remote_write(out, "same", 4, 0, 19) & 1));
    GIVES(REFUSED, iqr_remote_write(out, "same", 4, 0, 19));
    CHECK(strstr(iqr_remote_error(out), "another program"));

    iqr_remote_close(twin);
    iqr_remote_close(out);
    iqr_remote_close(in);
    iqr_remote_close(unlisted);
    iqr_remote_close(dead);
    puts("done");
    return 0;
}
