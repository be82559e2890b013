/* A program that closes every descriptor between calls, and opens files of its own on the numbers. */
#include "site.h"

#include <sys/syscall.h>

enum { FIRST = 3, END = 48 };
static const char PRECIOUS[] = "the program's own data";
static int is_reused;

/* The library has not closed, moved, written to or locked any of them. */
static void check_own_files(void) {
    char found[sizeof PRECIOUS + 1];
    for (int fd = FIRST; is_reused && fd < END; fd++) {
        CHECK(lseek(fd, 0, SEEK_CUR) == 0 && pread(fd, found, sizeof found, 0) == sizeof PRECIOUS);
        CHECK(strcmp(found, PRECIOUS) == 0);
    }
}

/* Every other time the numbers stay free, for the library's files to get each other's. */
static void close_everything(void) {
    check_own_files();
    for (int fd = FIRST; fd < 4 * END; fd++) close(fd);
    is_reused = !is_reused;
    for (int fd = FIRST; is_reused && fd < END; fd++) CHECK(open("precious", O_RDWR) == fd);
}

static void find_the_reader_alive(void) {
    int index;
    EXPECT(QUE_TOOMANYRDR, iqr_connect_read(&hub, TEXT("SAFE"), EFN$C_ENF, &index));
    CHECK(sys$ascefc(64, TEXT("CLUSTER"), 0, 0) & 1);
    EXPECT(SS$_WASSET, sys$clref(65));
}

static void hold_and_die(void) { get(reader("OTHER"), "held by the dead"); }

static void work(void) {
    int fd;
    EXPECT(QUE_ADDED, iqr_add_message_q(&hub, TEXT("SAFE"), 0, 0, MQD_M_JOURNALED, 30000));
    add_queue("MEMORY", 0, 0);
    add_queue("OTHER", 0, 0);
    Link in = reader("SAFE"), out = writer("SAFE"), memory_in = reader("MEMORY"), memory_out = writer("MEMORY");
    OK(iqr_poll_fd(&hub, &in.name, &fd, in.index));
    CHECK(sys$ascefc(64, TEXT("CLUSTER"), 0, 0) & 1 && sys$setef(65) & 1);
    /* Enough to grow the region and the journal, and to free segments. */
    EACH(at, 200) {
        close_everything();
        OK(put_numbered(out, 0, at, at % 3 ? 8000 : 30000));
        close_everything();
        OK(put_numbered(memory_out, 0, at, 8000));
        close_everything();
        if (at % 2) take_in_order(in, at / 2, at / 2 + 1);
    }
    close_everything();
    finish(start(find_the_reader_alive));
    put(writer("OTHER"), "held by the dead");
    finish(start(hold_and_die));
    close_everything();
    take(reader("OTHER"), "held by the dead");
    take_in_order(memory_in, 0, 200);

    do close_everything(); while (!is_reused);
    OK(iqr_poll_fd(&hub, &in.name, &fd, in.index));
    CHECK(fd >= END && poll(&(struct pollfd){fd, POLLIN, 0}, 1, 60000) == 1);
    close_everything();
    close_everything();
    OK(iqr_disconnect_h(&hub));
    check_own_files();
}

static void find_the_rest(void) {
    Link in = reader("SAFE");
    take_in_order(in, 100, 200);
    expect_empty(in);
}

static int swaps_in_sync, dies_in_sync;

/* The library calls this instead of libc's. It stands for closing in another thread. */
int fdatasync(int fd) {
    if (dies_in_sync) _exit(0);
    if (swaps_in_sync) CHECK(dup2(open("precious", O_RDWR), fd) == fd);
    swaps_in_sync = 0;
    return syscall(SYS_fdatasync, fd);
}

static void a_sync_of_the_wrong_file_confirms_nothing(void) {
    Link out = writer("SAFE");
    swaps_in_sync = 1;
    EXPECT(QUE_UNCONFIRMED, put_numbered(out, 0, 0, 8));
    OK(put_numbered(out, 0, 1, 8));
    take_in_order(reader("SAFE"), 0, 2);
}

static _Atomic int watches_writes, about_to_be_written;

/* Holds the library's own thread between its check of a descriptor and its write. */
ssize_t pwrite64(int fd, const void *bytes, size_t count, off_t offset) {
    while (watches_writes && syscall(SYS_gettid) != getpid()) {
        about_to_be_written = fd;
        usleep(1000);
    }
    ssize_t written = syscall(SYS_pwrite64, fd, bytes, count, offset);
    about_to_be_written = 0;
    return written;
}

static void close_under_the_librarys_write(void) {
    while (!about_to_be_written) usleep(1000);
    close_everything();
    watches_writes = 0;
    while (about_to_be_written) usleep(1000);
    OK(iqr_disconnect_h(&hub));
    check_own_files();
}

static void the_flusher_spares_a_reused_descriptor(void) {
    EXPECT(QUE_ADDED, iqr_add_message_q(&hub, TEXT("SAFE"), 0, 0, MQD_M_JOURNALED, 8));
    Link out = writer("SAFE");
    watches_writes = 1;
    OK(put_numbered(out, 0, 0, 8));
    close_under_the_librarys_write();
}

static void write_and_leave_the_sync(void) {
    Link out = writer("TIMED");
    dies_in_sync = 1;
    put_numbered(out, 0, 0, 8);
}

/* To learn whether a message of a timed queue is there, the courier must finish its writer's sync. */
static void the_courier_spares_a_reused_descriptor(void) {
    int fd;
    EXPECT(QUE_ADDED, iqr_add_message_q(&hub, TEXT("TIMED"), 0, 60, MQD_M_JOURNALED | MQD_M_TIMED, 8));
    Link in = reader("TIMED");
    OK(iqr_poll_fd(&hub, &in.name, &fd, in.index));
    watches_writes = 1;
    finish(start(write_and_leave_the_sync));
    close_under_the_librarys_write();
}

static int count_open_descriptors(void) {
    int count = 0;
    for (int fd = FIRST; fd < 4 * END; fd++) count += fcntl(fd, F_GETFD) != -1;
    return count;
}

/* If the courier closed them later, their numbers could be the program's by then. */
static void a_hubs_files_are_closed_when_the_disconnect_returns(void) {
    int fd, before = count_open_descriptors();
    EACH(round, 200) {
        attach();
        Link in = reader("OTHER");
        OK(iqr_poll_fd(&hub, &in.name, &fd, in.index));
        usleep(300);
        OK(iqr_disconnect_h(&hub));
        CHECK(count_open_descriptors() == before);
    }
}

int main(void) {
    int fd = creat("precious", 0600);
    CHECK(write(fd, PRECIOUS, sizeof PRECIOUS) == sizeof PRECIOUS && close(fd) == 0);
    EACH(round, 2) {
        CHECK(setenv("IQRHUB", round ? "WINDOW" : "TEST", 1) == 0);
        finish(start(work));
        lose_regions();
        finish(start(find_the_rest));
        if (round == 0) finish(start(a_sync_of_the_wrong_file_confirms_nothing));
    }
    CHECK(setenv("IQRHUB", "BRIEF", 1) == 0);
    finish(start(the_flusher_spares_a_reused_descriptor));
    CHECK(setenv("IQRHUB", "TEST", 1) == 0);
    finish(start(the_courier_spares_a_reused_descriptor));
    finish(start_bare(a_hubs_files_are_closed_when_the_disconnect_returns));
}
