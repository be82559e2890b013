/* The region's file is deleted, and other things take its name or the board's. */
#include "site.h"

static const char PRECIOUS[] = "someone's data";
static char victim[4096], absent[4096], name[4096];
static Baton ready, go;

enum Kind { NOTHING, PLAIN_FILE, FIFO, FOLDER, HARD_LINK, SYMBOLIC_LINK, DANGLING_LINK, KINDS };

static void plant(enum Kind kind) {
    int fd;
    switch (kind) {
    case PLAIN_FILE: CHECK((fd = creat(name, 0)) >= 0 && fchmod(fd, 0666) == 0 && ftruncate(fd, 1 << 20) == 0 && close(fd) == 0); break;
    case FIFO: CHECK(mkfifo(name, 0600) == 0); break;
    case FOLDER: CHECK(mkdir(name, 0700) == 0); break;
    case HARD_LINK: CHECK(link(victim, name) == 0); break;
    case SYMBOLIC_LINK: CHECK(symlink(victim, name) == 0); break;
    case DANGLING_LINK: CHECK(symlink(absent, name) == 0); break;
    default: break;
    }
}

static void check_and_uproot(void) {
    char found[sizeof PRECIOUS + 1];
    int fd = open(victim, O_RDONLY);
    CHECK(read(fd, found, sizeof found) == sizeof PRECIOUS && strcmp(found, PRECIOUS) == 0 && close(fd) == 0);
    CHECK(access(absent, F_OK) != 0);
    remove(name);
}

static void write_past_the_deletion(void) {
    Link out = writer("MEMORY"), safe = writer("SAFE");
    pass(ready);
    await(go);
    EACH(at, 300) MUST(QUE_SUCCESS, put_numbered(out, 0, at, 8000));
    put(safe, "after the deletion");
}

/* With its descriptor closed too, the region cannot be opened to grow. What it has still works. */
static void go_on_without_a_descriptor(Link in) {
    int written = 0, status;
    Link out = writer("MEMORY");
    for (int fd = 3; fd < 100; fd++) close(fd);
    while ((status = put_numbered(out, 0, written, 8000)) == QUE_SUCCESS) CHECK(++written < 10000);
    CHECK(status == QUE_IOERROR && written > 0);
    take_in_order(in, 0, written);
}

static enum Kind kind;

static void lose_the_region_while_attached(void) {
    HBKDEF late;
    Link in = reader("MEMORY");
    pid_t other = start(write_past_the_deletion);
    await(ready);
    CHECK(unlink(name) == 0);
    plant(kind);
    pass(go);
    finish(other);
    take_in_order(in, 0, 300);
    /* That takes a second, which it gives the others to end. */
    if (kind == NOTHING || kind == SYMBOLIC_LINK) EXPECT(QUE_UNREACHABLE, iqr_attach_h(&late));
    go_on_without_a_descriptor(in);
}

static void find_what_was_journaled(void) {
    Link in = reader("SAFE");
    take(in, "after the deletion");
    expect_empty(in);
}

static void add_queues(void) {
    add_queue("SAFE", 0, MQD_M_JOURNALED);
    add_queue("MEMORY", 0, 0);
}

static void refuse_the_board(void) {
    EXPECT(QUE_IOERROR, sys$ascefc(64, TEXT("CLUSTER"), 0, 0));
    CHECK(strstr(iqr_error_detail(), name));
    CHECK(sys$wake(0, 0) & 1 && sys$hiber() & 1);
    put(writer("MEMORY"), "hubs need no board");
}

static void use_the_board(void) { EXPECT(SS$_NORMAL, sys$ascefc(64, TEXT("CLUSTER"), 0, 0)); }

int main(void) {
    const char *folder = getenv("IQR_REGION_DIR");
    ready = baton();
    go = baton();
    finish(start(add_queues));
    snprintf(victim, sizeof victim, "%s/victim", folder);
    snprintf(absent, sizeof absent, "%s/absent", folder);
    int fd = creat(victim, 0600);
    CHECK(write(fd, PRECIOUS, sizeof PRECIOUS) == sizeof PRECIOUS && close(fd) == 0);
    for (kind = NOTHING; kind < KINDS; kind++) {
        strcpy(name, region_path());
        finish(start(lose_the_region_while_attached));
        finish(start(find_what_was_journaled));
        check_and_uproot();
    }
    snprintf(name, sizeof name, "%s/iqr-board1-user-%d", folder, (int)geteuid());
    for (kind = PLAIN_FILE; kind < KINDS; kind++) {
        plant(kind);
        finish(start(refuse_the_board));
        check_and_uproot();
    }
    finish(start(use_the_board));
}
