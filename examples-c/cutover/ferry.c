/* Carries lines between a file and a queue behind a router, with the one-file client.
 *
 *     ferry feed  HOST PORT QUEUE NODE STREAM FILE    started again, it goes on where it was
 *     ferry drain HOST PORT QUEUE NODE STREAM FILE    appends, until the queue is empty
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define IQR_REMOTE_DECLARATIONS
#include "iqr_remote.c"

static char line[32768];
static const char *path;

static void give_up(const char *cause)
{
    fprintf(stderr, "ferry: %s: %s\n", path, cause);
    exit(EXIT_FAILURE);
}

/* A line's tag is a hash of the file up to there, so that another file is not taken for this one. */
static int next_line(FILE *file, unsigned long *tag)
{
    const char *at;
    if (!fgets(line, sizeof line, file)) {
        if (ferror(file))
            give_up("cannot read");
        return 0;
    }
    if (!strchr(line, '\n') && !feof(file))
        give_up("a line is too long, or is not text");
    for (at = line; *at; at++)
        *tag = ((*tag ^ (unsigned char)*at) * 16777619UL + 1) & 0xFFFFFFFFUL;
    return 1;
}

static int feed(iqr_remote *link, FILE *file)
{
    unsigned long tag = 0, last = 0, passed = 0;
    int status = iqr_remote_last_tag(link, &last), is_found = 0;
    while (status & 1 && !is_found && next_line(file, &tag)) {
        is_found = tag == last;
        passed++;
    }
    if (is_found) {
        fprintf(stderr, "ferry: %s: the first %lu lines have crossed already\n", path, passed);
    } else {
        rewind(file);
        tag = 0;
    }
    if (status == IQR_REMOTE_NOMESS)
        status = IQR_REMOTE_SUCCESS;
    while (status & 1 && next_line(file, &tag))
        while ((status = iqr_remote_write(link, line, strcspn(line, "\n"), 0, tag)) == IQR_REMOTE_FULL)
            sleep(1);
    return status;
}

static int drain(iqr_remote *link, FILE *file)
{
    iqr_remote_info info;
    int status, is_first = 1;
    for (; (status = iqr_remote_read(link, line, sizeof line - 1, 0, &info)) & 1; is_first = 0) {
        if (is_first && info.may_be_repeat)
            fprintf(stderr, "ferry: %s: an earlier run may have written message %lu too\n", path, info.sequence);
        line[info.length] = '\n';
        if (fwrite(line, info.length + 1, 1, file) != 1 || fflush(file) != 0)
            give_up("cannot write");
        if (!((status = iqr_remote_ack(link)) & 1))
            break;
    }
    return status == IQR_REMOTE_NOMESS ? IQR_REMOTE_SUCCESS : status;
}

int main(int argc, char **argv)
{
    const int feeds = argc == 8 && strcmp(argv[1], "feed") == 0;
    iqr_remote *link = NULL;
    FILE *file;
    int status;
    if (feeds || (argc == 8 && strcmp(argv[1], "drain") == 0))
        link = iqr_remote_open(argv[2], (unsigned)atoi(argv[3]),
                               feeds ? IQR_REMOTE_WRITE : IQR_REMOTE_READ, argv[4], argv[5], argv[6]);
    if (!link) {
        fputs("usage: ferry feed|drain HOST PORT QUEUE NODE STREAM FILE\n", stderr);
        return EXIT_FAILURE;
    }
    file = fopen(path = argv[7], feeds ? "r" : "a");
    if (!file)
        give_up("cannot open");
    status = feeds ? feed(link, file) : drain(link, file);
    if (!(status & 1))
        give_up(iqr_remote_error(link));
    iqr_remote_close(link);
    return EXIT_SUCCESS;
}
