/* A /dev/shm of 64 MB, as a container has, that is really full. A SIGBUS would end the test. */
#include "site.h"

#include <sys/statvfs.h>

enum { PAGE = 4096 };
static int filler;

static long free_pages(void) {
    struct statvfs status;
    CHECK(statvfs("/dev/shm", &status) == 0);
    return status.f_bavail * status.f_frsize / PAGE;
}

/* As another program would. */
static void fill_all_but(long pages) {
    off_t size = lseek(filler, 0, SEEK_END) + (free_pages() - pages) * PAGE;
    CHECK(ftruncate(filler, size) == 0 && posix_fallocate(filler, 0, size) == 0 && free_pages() == pages);
}

static int write_until_refused(Link out, int bytes) {
    int written = 0, status;
    while ((status = put_numbered(out, 0, written, bytes)) == QUE_SUCCESS) written++;
    EXPECT(QUE_NOCACHE, status);
    return written;
}

static int *counts;

static void attach_and_drain(void) {
    Link in = flagged_reader("MEMORY", 5), safe = reader("SAFE");
    CHECK(sys$waitfr(5) & 1);
    take_in_order(safe, 0, counts[1]);
    take_in_order(in, 0, counts[0]);
    expect_empty(in);
    expect_empty(safe);
    put(writer("MEMORY"), "there is room again");
    take(in, "there is room again");
}

static void fill_up(int bytes) {
    char name[16];
    Link safe = writer("SAFE");
    counts[0] = write_until_refused(writer("MEMORY"), bytes);
    /* Journaled messages need no memory. */
    for (counts[1] = 0; counts[1] < 200; counts[1]++) MUST(QUE_SUCCESS, put_numbered(safe, 0, counts[1], 8000));
    EACH(at, 100) {
        snprintf(name, sizeof name, "MORE%d", at);
        int status = iqr_add_message_q(&hub, TEXT(name), 0, 0, 0, 0);
        CHECK(status & 1 || status == QUE_NOCACHE);
    }
    finish(start(attach_and_drain));
}

static void add_queues(void) {
    EXPECT(QUE_ADDED, iqr_add_message_q(&hub, TEXT("MEMORY"), 0, 0, 0, 40000));
    add_queue("SAFE", 0, MQD_M_JOURNALED);
}

static void filled_by_the_hub(void) {
    int sizes[] = {8000, 40000};
    EACH(at, LENGTH(sizes)) {
        fill_up(sizes[at]);
        CHECK((long)counts[0] * sizes[at] > 32 << 20 && free_pages() < 16);
    }
}

static void filled_by_another(void) {
    fill_all_but(0);
    fill_up(100);
}

static void leave_a_backlog(void) {
    Link out = writer("SAFE");
    EACH(at, 300) MUST(QUE_SUCCESS, put_numbered(out, 0, at, 8000));
}

static void build_if_there_is_room(void) {
    int status = iqr_attach_h(&hub);
    CHECK(status == QUE_SUCCESS || (status == QUE_NOCACHE && count_regions() == 0));
    counts[status == QUE_SUCCESS]++;
    if (status == QUE_SUCCESS) CHECK(info(reader("SAFE")).Lcnt == 300);
}

static void drain_the_backlog(void) { take_in_order(reader("SAFE"), 0, 300); }

static void use_the_board_if_there_is_room(void) {
    long long soon = -1000;
    int status = sys$ascefc(64, TEXT("CLUSTER"), 0, 0);
    CHECK(status == SS$_NORMAL || (status == QUE_IOERROR && strstr(iqr_error_detail(), "No space")));
    counts[status == SS$_NORMAL]++;
    if (status == SS$_NORMAL) {
        fill_all_but(0);
        CHECK(sys$setef(65) & 1 && sys$waitfr(65) & 1 && sys$setprn(TEXT("NAMED")) & 1);
    }
    CHECK(sys$setimr(3, &soon, 0, 0, 0) & 1 && sys$waitfr(3) & 1);
    CHECK(sys$schdwk(0, 0, &soon, 0) & 1 && sys$hiber() & 1);
}

/* From no room at all to enough. */
static void with_each_amount_of_room(void (*work)(void)) {
    counts[0] = counts[1] = 0;
    for (long pages = 0; pages < 400; pages += 13) {
        CHECK(system("rm -f /dev/shm/iqr-*") == 0);
        fill_all_but(pages);
        finish(start_bare(work));
    }
    CHECK(counts[0] > 0 && counts[1] > 0);
}

int main(void) {
    mount_privately("/dev/shm", "size=64m");
    CHECK(setenv("IQR_REGION_DIR", "/dev/shm", 1) == 0);
    CHECK((filler = open("/dev/shm/filler", O_RDWR | O_CREAT, 0600)) >= 0);
    counts = shared(2 * sizeof *counts);
    finish(start(add_queues));
    finish(start(filled_by_another));
    CHECK(ftruncate(filler, 0) == 0);
    finish(start(filled_by_the_hub));
    finish(start(leave_a_backlog));
    with_each_amount_of_room(use_the_board_if_there_is_room);
    with_each_amount_of_room(build_if_there_is_room);
    fill_all_but(0);
    finish(start(drain_the_backlog));
}
