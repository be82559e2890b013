/* Carries lines between this machine and a queue behind a router, with the one-file client.
 *
 *     ferry feed  HOST PORT QUEUE NODE STREAM <file    started again, it goes on where it was
 *     ferry drain HOST PORT QUEUE NODE STREAM >>file   until the queue is empty
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define IQR_REMOTE_DECLARATIONS
#include "iqr_remote.c"

static char line[32768];

static int feed(iqr_remote *link)
{
    unsigned long number = 0, sent = 0;
    int status = iqr_remote_last_tag(link, &sent);
    if (status == IQR_REMOTE_NOMESS)
        status = IQR_REMOTE_SUCCESS;
    while (status & 1 && fgets(line, sizeof line, stdin))
        if (++number > sent)
            status = iqr_remote_write(link, line, strcspn(line, "\n"), 0, number);
    return status;
}

static int drain(iqr_remote *link)
{
    iqr_remote_info info;
    int status;
    while ((status = iqr_remote_read(link, line, sizeof line - 1, 0, &info)) & 1) {
        line[info.length] = '\n';
        if (fwrite(line, info.length + 1, 1, stdout) != 1 || fflush(stdout) != 0) {
            perror("ferry");
            exit(EXIT_FAILURE);
        }
        if (!((status = iqr_remote_ack(link)) & 1))
            break;
    }
    return status == IQR_REMOTE_NOMESS ? IQR_REMOTE_SUCCESS : status;
}

int main(int argc, char **argv)
{
    const int feeds = argc == 7 && strcmp(argv[1], "feed") == 0;
    iqr_remote *link = NULL;
    int status;
    if (feeds || (argc == 7 && strcmp(argv[1], "drain") == 0))
        link = iqr_remote_open(argv[2], (unsigned)atoi(argv[3]),
                               feeds ? IQR_REMOTE_WRITE : IQR_REMOTE_READ, argv[4], argv[5], argv[6]);
    if (!link) {
        fputs("usage: ferry feed|drain HOST PORT QUEUE NODE STREAM\n", stderr);
        return EXIT_FAILURE;
    }
    status = feeds ? feed(link) : drain(link);
    if (!(status & 1))
        fprintf(stderr, "ferry: %s\n", iqr_remote_error(link));
    iqr_remote_close(link);
    return status & 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
