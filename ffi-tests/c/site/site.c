#include "site.h"

#include <glob.h>
#include <sys/mount.h>

enum { LONGEST = 40000 };

pid_t start_bare(void (*work)(void)) {
    pid_t process = fork_child();
    if (process == 0) {
        work();
        _exit(0);
    }
    return process;
}

pthread_t start_thread(void *(*work)(void *), long argument) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, work, (void *)argument) == 0);
    return thread;
}

void *shared(size_t bytes) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    return memory;
}

Baton baton(void) {
    Baton made;
    CHECK(pipe(made.ends) == 0);
    return made;
}

void pass(Baton baton) { CHECK(write(baton.ends[1], "", 1) == 1); }

void await(Baton baton) {
    /* The other may have failed. */
    struct pollfd wanted = {baton.ends[0], POLLIN, 0};
    CHECK(poll(&wanted, 1, 60000) == 1 && read(baton.ends[0], &(char){0}, 1) == 1);
}

void mount_privately(const char *folder, const char *options) {
    CHECK(unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0);
    CHECK(mount("tmpfs", folder, "tmpfs", 0, options) == 0);
}

static char last_region[4096];

int count_regions(void) {
    char pattern[4096];
    glob_t found = {0};
    snprintf(pattern, sizeof pattern, "%s/iqr-%s-*", getenv("IQR_REGION_DIR"), getenv("IQRHUB"));
    int count = glob(pattern, 0, NULL, &found) == 0 ? (int)found.gl_pathc : 0;
    if (count) strcpy(last_region, found.gl_pathv[0]);
    globfree(&found);
    return count;
}

const char *region_path(void) {
    CHECK(count_regions() == 1);
    return last_region;
}

static void fill(int *body, int writer, int number, int bytes) {
    EACH(at, bytes / sizeof *body) body[at] = at == 0 ? writer : number + (at - 1) * (writer + 1);
}

int put_numbered(Link link, int writer, int number, int bytes) {
    int body[LONGEST / sizeof(int)];
    fill(body, writer, number, bytes);
    return iqr_write_q(link.hub, &link.name, BYTES(body, bytes), link.index);
}

int take_numbered(Link link, int milliseconds, int *writer, int *number) {
    int wanted[LONGEST / sizeof(int)];
    struct __attribute__((packed)) { HDRDEF header; int body[LENGTH(wanted)]; } message;
    int status = iqr_read_qt(link.hub, &link.name, WHOLE(message), link.index, milliseconds);
    if (status == QUE_TIMEOUT) return 0;
    MUST(QUE_SUCCESS, status);
    *writer = message.body[0];
    *number = message.body[1];
    fill(wanted, *writer, *number, message.header.hdr$w_len);
    CHECK(memcmp(wanted, (char *)&message + sizeof(HDRDEF), message.header.hdr$w_len) == 0);
    MUST(QUE_SUCCESS, iqr_ack_read(link.hub, &link.name, link.index));
    return 1;
}

void take_in_order(Link link, int first, int end) {
    for (int writer, number; first < end; first++) CHECK(take_numbered(link, 60000, &writer, &number) && number == first);
}
