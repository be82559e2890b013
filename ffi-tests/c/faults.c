/* Damage, refusals and failures of the machine. Each case has a hub of its own. */
#include "support.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>

static int disk_fails, clock_fails;

/* The library calls these instead of libc's. */
int fdatasync(int fd) { return disk_fails ? (errno = EIO, -1) : syscall(SYS_fdatasync, fd); }
int clock_gettime(clockid_t clock, struct timespec *time) {
    return clock_fails ? (errno = EINVAL, -1) : syscall(SYS_clock_gettime, clock, time);
}

static const char *find(const char *variable, const char *pattern) {
    static char path[4096];
    glob_t found;
    snprintf(path, sizeof path, "%s/%s", getenv(variable), pattern);
    CHECK(glob(path, 0, NULL, &found) == 0);
    return strcpy(path, found.gl_pathv[0]);
}

static void overwrite(const char *path, off_t offset, const void *bytes, ssize_t count) {
    int fd = open(path, O_WRONLY);
    CHECK(pwrite(fd, bytes, count, offset) == count && close(fd) == 0);
}

static off_t offset_of(const char *path, const char *text) {
    static char bytes[4 << 20];
    int fd = open(path, O_RDONLY);
    ssize_t count = read(fd, bytes, sizeof bytes);
    CHECK(count > 0 && close(fd) == 0);
    char *found = memmem(bytes, count, text, strlen(text));
    CHECK(found);
    return found - bytes;
}

static void move_to(const char *name) {
    OK(iqr_disconnect_h(&hub));
    OK(iqr_attach_h(&hub, TEXT(name)));
    add_queue("Q", 0, MQD_M_JOURNALED);
}

static void no_permission(void) {
    const char *slots = find("IQR_QQQQ", "PRIVATE/slots");
    HBKDEF block;
    CHECK(geteuid() == 0 ? setuid(65534) == 0 : chmod(slots, 0) == 0);
    EXPECT(QUE_NOPRIV, iqr_attach_h(&block, TEXT("PRIVATE")));
}

static void newer_format(void) {
    HBKDEF block;
    /* The magic, format 99, and the CRC-32 of both: a wrong checksum would be damage. */
    static const char manifest[] = "IQRHUB\0\0\x63\0\0\0\x9f\x7f\x45\x50";
    const char *path = find("IQR_QQQQ", "NEWER/manifest");
    CHECK(truncate(path, 0) == 0);
    overwrite(path, 0, manifest, sizeof manifest - 1);
    EXPECT(QUE_NEWFORMAT, iqr_attach_h(&block, TEXT("NEWER")));
}

static void damaged_container(void) {
    move_to("ROTTEN");
    put(writer("Q"), "this will rot");
    put(writer("Q"), "this proves that it was synced");
    OK(iqr_disconnect_h(&hub));
    lose_regions();
    const char *log = find("IQR_QQQQ", "ROTTEN/log-*");
    off_t offset = offset_of(log, "this will rot");
    overwrite(log, offset, "T", 1);
    EXPECT(QUE_BADCONTAINER, iqr_attach_h(&hub, TEXT("ROTTEN")));
    /* The files were left alone, so mending them brings the message back. */
    overwrite(log, offset, "t", 1);
    OK(iqr_attach_h(&hub, TEXT("ROTTEN")));
    take(reader("Q"), "this will rot");
}

static void damaged_region(void) {
    char junk[64];
    Message message;
    move_to("SCRIBBLE");
    add_queue("MEMORY", 0, 0);
    Link in = reader("MEMORY");
    put(writer("MEMORY"), "a wild program hits this");
    const char *region = find("IQR_REGION_DIR", "*SCRIBBLE*");
    memset(junk, 0x7F, sizeof junk);
    overwrite(region, offset_of(region, "a wild program") - sizeof junk, junk, sizeof junk);
    EXPECT(QUE_BADREGION, iqr_read_q(&hub, &in.name, WHOLE(message), in.index));
}

static void unreachable_region(void) {
    HBKDEF block;
    lose_regions();
    EXPECT(QUE_UNREACHABLE, iqr_attach_h(&block));
}

static void failed_sync(void) {
    move_to("FAILING");
    Link in = reader("Q"), out = writer("Q");
    disk_fails = 1;
    EXPECT(QUE_UNCONFIRMED, iqr_write_q(&hub, &out.name, TEXT("perhaps"), out.index));
    disk_fails = 0;
    put(out, "surely");
    take(in, "perhaps");
    take(in, "surely");
}

static void failed_sync_of_pieces(void) {
    char segment[512];
    HMBDEF header;
    int handle;
    add_queue("AUTO", 0, MQD_M_JOURNALED | MQD_M_ACKREAD);
    Link in = reader("AUTO"), out = writer("AUTO");
    OK(iqr_allocate_msgblks(&hub, &out.name, 4, &handle, out.index));
    disk_fails = 1;
    EXPECT(QUE_UNCONFIRMED, iqr_thread_msgblks(&hub, &out.name, handle, out.index));
    disk_fails = 0;
    EXPECT(QUE_INVHMB, iqr_thread_msgblks(&hub, &out.name, handle, out.index));
    put(out, "next");
    disk_fails = 1;
    EXPECT(QUE_LASTSEG, iqr_read_segment(&hub, &header, 512, WHOLE(segment), in.index));
    disk_fails = 0;
    get(in, "next");
}

/* Rust panics when the clock fails. The harness checks that nothing was printed. */
static void panic(void) {
    Message message;
    add_queue("Q", 0, 0);
    Link in = reader("Q"), out = writer("Q");
    clock_fails = 1;
    EXPECT(QUE_INTERNALFAULT, iqr_read_qt(&hub, &in.name, WHOLE(message), in.index, 10));
    clock_fails = 0;
    CHECK(strstr(iqr_error_detail(), "Invalid argument"));
    put(out, "still usable");
    take(in, "still usable");
}

int main(void) {
    void (*cases[])(void) = {no_permission,      newer_format, damaged_container,     damaged_region,
                             unreachable_region, failed_sync,  failed_sync_of_pieces, panic};
    for (size_t at = 0; at < sizeof cases / sizeof *cases; at++) finish(start(cases[at]));
}
