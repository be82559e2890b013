/* Making, measuring and using the trials' hubs. */
#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "scale.h"

enum { BLOCK_BYTES = 512 };

long scaled(double full, long least)
{
    const long part = full * settings.share;
    return part > least ? part : least;
}

bool has_room(const char *folder, double bytes, const char *for_what)
{
    struct statvfs room;
    must(statvfs(folder, &room), folder);
    if ((double)room.f_bavail * room.f_frsize >= bytes)
        return true;
    fprintf(stderr, "  left out: %s needs %.1f GB in %s\n", for_what, bytes / 1e9, folder);
    return false;
}

void create_hub(const char *name, long region_megabytes)
{
    shell("IQRHUB=%s iqu /create /msize=%ld", name, region_megabytes * 1000000 / BLOCK_BYTES);
}

void erase_hub(const char *name)
{
    shell("iqu /remove /erase %s", name);
}

static double megabytes_of(const char *pattern)
{
    glob_t found = {0};
    double bytes = 0;
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct stat file;
        if (stat(found.gl_pathv[i], &file) == 0)
            bytes += (double)file.st_blocks * BLOCK_BYTES;
    }
    globfree(&found);
    return bytes / 1e6;
}

double region_megabytes(const char *hub_name)
{
    char name[100];
    snprintf(name, sizeof name, "iqr-%s-*", hub_name);
    return megabytes_of(in_memory(name));
}

double disk_megabytes(const char *hub_name, const char *pattern)
{
    char name[100];
    snprintf(name, sizeof name, "%s/%s", hub_name, pattern);
    return megabytes_of(on_disk(name));
}

double private_megabytes(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    char line[200];
    long kibibytes = -1;
    while (status && fgets(line, sizeof line, status) && sscanf(line, "RssAnon: %ld", &kibibytes) != 1)
        continue;
    must(kibibytes, "/proc/self/status");
    fclose(status);
    return kibibytes * 1024 / 1e6;
}

void put(struct connection *to, uint64_t stamp, size_t bytes)
{
    check(try_write(to, stamped(stamp, bytes), bytes));
}

void take(struct connection *from, uint64_t stamp, size_t bytes)
{
    HDRDEF *header = (HDRDEF *)inbox - 1;
    read_into(from, header, sizeof *header + bytes);
    if (header->hdr$w_len != bytes || stamp_of(inbox) != stamp || !is_whole(inbox, bytes))
        fail("a message arrived damaged or out of order");
    acknowledge_read(from);
}

static void in_batch(void (*step)(struct connection *, uint64_t, size_t), struct connection *queue,
                     uint64_t first, size_t bytes)
{
    check(iqr_begin_h(&hub));
    for (uint64_t stamp = first; stamp < first + BATCH; stamp++)
        step(queue, stamp, bytes);
    check(iqr_commit_h(&hub));
}

void put_batch(struct connection *to, uint64_t first, size_t bytes)
{
    in_batch(put, to, first, bytes);
}

void take_batch(struct connection *from, uint64_t first, size_t bytes)
{
    in_batch(take, from, first, bytes);
}
