/* The queue "people" under each action for an empty queue. Usage: people HOST PORT */
#include <iqr_recio.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *host, *port;

static void check(int rc)
{
    if (rc != IQR_RC_OK) {
        fprintf(stderr, "%s: %s\n", iqr_rc_name(rc), iqr_rc_error());
        exit(EXIT_FAILURE);
    }
}

static void enqueue(const char *record)
{
    char open_string[200];
    int stream;

    snprintf(open_string, sizeof open_string, "enqueue (people, host=%s, port=%s)", host, port);
    check(iqr_recio_open(open_string, &stream));
    check(iqr_recio_write(stream, record, strlen(record)));
    check(iqr_recio_close(stream));
}

static void dequeue(const char *action, int reads)
{
    char open_string[200], record[80];
    size_t length;
    int stream;

    snprintf(open_string, sizeof open_string, "dequeue (people, host=%s, port=%s, empty_queue=%s)", host, port, action);
    check(iqr_recio_open(open_string, &stream));
    printf("%s:", action);
    while (reads-- > 0) {
        int rc = iqr_recio_read(stream, record, sizeof record, &length);
        if (rc == IQR_RC_EOF) {
            printf(" end of file");
            break;
        }
        check(rc);
        printf(" \"%.*s\"", (int)length, record);
    }
    printf("\n");
    check(iqr_recio_close(stream)); /* the last record leaves the queue now */
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "Usage: people HOST PORT\n");
        return EXIT_FAILURE;
    }
    host = argv[1];
    port = argv[2];

    enqueue("Ada");
    enqueue("Grace");
    dequeue("eof", 3);
    dequeue("zerolength", 1);

    if (fork() == 0) { /* a writer who comes late */
        usleep(200000);
        enqueue("Edsger");
        _exit(EXIT_SUCCESS);
    }
    dequeue("block", 1);
    wait(NULL);

    dequeue("restart", 5);
    return EXIT_SUCCESS;
}
