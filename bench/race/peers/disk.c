/* Bare writes and syncs on a file that was written beforehand, so that no sync touches metadata.
 * There is no reader, checksum or recovery: they show what the disk can do. */
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "peer.h"
#include "support.h"

/* The writes go round and round in it. */
enum { FILE_BYTES = 32 << 20, PAGE_BYTES = 4096, MAX_BATCH_BYTES = 1 << 20 };

struct log {
    pthread_mutex_t appending;
    atomic_long end, durable;
    atomic_bool is_syncing;
    atomic_uint syncs;
};

static struct log *shared;
static int file;
static char batch[MAX_BATCH_BYTES];
static long batch_bytes = -1;

static long create(const struct course *course)
{
    static const char zeros[PAGE_BYTES];
    file = must(open(on_disk("bare"), O_RDWR | O_CREAT | O_EXCL, 0600), "open");
    for (long at = 0; at < FILE_BYTES + MAX_BATCH_BYTES; at += PAGE_BYTES)
        must(pwrite(file, zeros, PAGE_BYTES, at), "pwrite");
    must(fsync(file), "fsync");

    pthread_mutexattr_t between_processes;
    pthread_mutexattr_init(&between_processes);
    pthread_mutexattr_setpshared(&between_processes, PTHREAD_PROCESS_SHARED);
    shared = shared_memory(sizeof *shared);
    pthread_mutex_init(&shared->appending, &between_processes);
    return course->depth;
}

static void destroy(void)
{
    munmap(shared, sizeof *shared);
    close(file);
    unlink(on_disk("bare"));
}

static long append(const void *bytes, size_t count)
{
    must(pwrite(file, bytes, count, shared->end % FILE_BYTES), "pwrite");
    return shared->end += count;
}

static void write_alone(const void *body, size_t bytes)
{
    if (batch_bytes >= 0) {
        memcpy(batch + batch_bytes, body, bytes);
        batch_bytes += bytes;
        return;
    }
    append(body, bytes);
    must(fdatasync(file), "fdatasync");
}

static void begin(void)
{
    batch_bytes = 0;
}

static void commit(void)
{
    const long bytes = batch_bytes;
    batch_bytes = -1;
    write_alone(batch, bytes);
}

/* Whoever finds no sync under way syncs for all, and then wakes them. */
static void write_in_group(const void *body, size_t bytes)
{
    pthread_mutex_lock(&shared->appending);
    const long end = append(body, bytes);
    pthread_mutex_unlock(&shared->appending);
    for (unsigned syncs = shared->syncs; shared->durable < end; syncs = shared->syncs) {
        if (atomic_exchange(&shared->is_syncing, true)) {
            syscall(SYS_futex, &shared->syncs, FUTEX_WAIT, syncs, NULL);
            continue;
        }
        const long covered = shared->end;
        if (shared->durable < end) {
            must(fdatasync(file), "fdatasync");
            shared->durable = covered;
        }
        shared->is_syncing = false;
        shared->syncs++;
        syscall(SYS_futex, &shared->syncs, FUTEX_WAKE, INT_MAX);
    }
}

const struct peer peer_disk = {
    .name = "Bare sync",
    .create = create,
    .destroy = destroy,
    .write = write_alone,
    .begin = begin,
    .commit = commit,
};

const struct peer peer_group_commit = {
    .name = "Bare group commit",
    .create = create,
    .destroy = destroy,
    .write = write_in_group,
};
