#include "support.h"

#include <glob.h>

HBKDEF hub;

void fail(const char *file, int line, const char *what) {
    fprintf(stderr, "%s:%d: %s\nlast failure: %s\n", file, line, what, iqr_error_detail());
    _exit(1);
}

void expect(const char *file, int line, const char *call, int wanted, int status) {
    if (status != wanted) {
        fprintf(stderr, "wanted %s\n   got %s\n", iqr_status_text(wanted), iqr_status_text(status));
        fail(file, line, call);
    }
    char seen[80];
    int length = snprintf(seen, sizeof seen, "%.*s %d\n", (int)strcspn(call, "("), call, status);
    CHECK(write(STDOUT_FILENO, seen, length) == length);
}

void attach(void) { OK(iqr_attach_h(&hub)); }

void add_queue(const char *name, int max_messages, int type) {
    EXPECT(QUE_ADDED, iqr_add_message_q(&hub, TEXT(name), max_messages, 0, type, 0));
}

Link flagged_reader(const char *name, int flag) {
    Link link = {&hub, *TEXT(name), 0};
    OK(iqr_connect_read(&hub, &link.name, flag, &link.index));
    return link;
}

Link reader(const char *name) { return flagged_reader(name, EFN$C_ENF); }

Link writer(const char *name) {
    Link link = {&hub, *TEXT(name), 0};
    OK(iqr_connect_write(&hub, &link.name, &link.index));
    return link;
}

void disconnect(Link link) { OK(iqr_disconnect_q(link.hub, &link.name, link.index)); }

MQDQDEF info(Link link) {
    MQDDEF record;
    OK(iqr_message_info(link.hub, &link.name, &record, link.index));
    return record.mqd_q;
}

void put(Link link, const char *body) { OK(iqr_write_q(link.hub, &link.name, TEXT(body), link.index)); }

Message get(Link link, const char *body) {
    Message message;
    OK(iqr_read_q(link.hub, &link.name, WHOLE(message), link.index));
    CHECK(message.header.hdr$w_len == strlen(body));
    CHECK(memcmp(message.body, body, strlen(body)) == 0);
    return message;
}

Message take(Link link, const char *body) {
    Message message = get(link, body);
    OK(iqr_ack_read(link.hub, &link.name, link.index));
    return message;
}

void expect_empty(Link link) {
    Message message;
    EXPECT(QUE_NOMESS, iqr_read_q(link.hub, &link.name, WHOLE(message), link.index));
}

pid_t start(void (*work)(void)) {
    pid_t process = fork_child();
    if (process == 0) {
        attach();
        work();
        _exit(0);
    }
    return process;
}

static const char *soon_queue, *soon_body;

static void put_after_pause(void) {
    pause_ms(50);
    put(writer(soon_queue), soon_body);
}

pid_t put_soon(const char *queue, const char *body) {
    soon_queue = queue;
    soon_body = body;
    return start(put_after_pause);
}

void lose_regions(void) {
    char pattern[4096];
    glob_t found;
    snprintf(pattern, sizeof pattern, "%s/*", getenv("IQR_REGION_DIR"));
    CHECK(glob(pattern, 0, NULL, &found) == 0);
    for (size_t at = 0; at < found.gl_pathc; at++) CHECK(unlink(found.gl_pathv[at]) == 0);
    globfree(&found);
}
