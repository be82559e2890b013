/* The recio calls: when a record leaves, who may read, and what a program may do to its process. */
#include "services_support.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>

static char got[200];
static size_t length;

static int opened(const char *method, const char *queue, const char *options) {
    int stream;
    OK(iqr_recio_open, open_string(method, queue, options), &stream);
    return stream;
}

static void put(int stream, const char *record) { OK(iqr_recio_write, stream, record, strlen(record)); }

#define GET(stream, record) \
    (OK(iqr_recio_read, stream, got, sizeof got, &length), CHECK(length == strlen(record) && !memcmp(got, record, length)))
#define AT_END(stream) EXPECT(EOF, iqr_recio_read, stream, got, sizeof got, &length)

static void bad_arguments(void) {
    int stream = 7, writer = opened("enqueue", "bad", ""), reader = opened("dequeue", "bad", "");
    EXPECT(INVALID, iqr_recio_open, NULL, &stream);
    CHECK(stream == 0);
    EXPECT(INVALID, iqr_recio_open, open_string("enqueue", "bad", ""), NULL);
    EXPECT(INVALID, iqr_recio_write, writer, NULL, 1);
    EXPECT(INVALID, iqr_recio_write, writer, "x", (size_t)-1);
    EXPECT(INVALID, iqr_recio_write, reader, "x", 1);
    EXPECT(INVALID, iqr_recio_read, writer, got, sizeof got, &length);
    EXPECT(INVALID, iqr_recio_read, reader, NULL, 1, &length);
    EXPECT(INVALID, iqr_recio_read, reader, got, 1, NULL);
    OK(iqr_recio_close, writer);
    EXPECT(INVALID, iqr_recio_close, writer);
    OK(iqr_recio_close, reader);
    CHECK(!strcmp(iqr_rc_name(IQR_RC_EOF), "IQR_RC_EOF") && !strcmp(iqr_rc_name(-1), "unknown"));
}

static void lengths(void) {
    static char longest[101];
    int writer = opened("enqueue", "lengths", ""), reader = opened("dequeue", "lengths", "");
    EXPECT(TOO_LONG, iqr_recio_write, writer, longest, 101);
    SAYS("--buffer-size of 100");
    OK(iqr_recio_write, writer, longest, 100);
    OK(iqr_recio_write, writer, NULL, 0);
    EXPECT(TOO_LONG, iqr_recio_read, reader, got, 99, &length);
    CHECK(length == 100);
    /* The program never had it, so it stays. */
    OK(iqr_recio_close, reader);
    reader = opened("dequeue", "lengths", "");
    EXPECT(TOO_LONG, iqr_recio_read, reader, NULL, 0, &length);
    OK(iqr_recio_read, reader, got, 100, &length);
    CHECK(length == 100);
    GET(reader, "");
    AT_END(reader);
    shell("iqr modify lengths --hub CMLQUEUE --max-messages 1 >/dev/null");
    put(writer, "fits");
    EXPECT(FULL, iqr_recio_write, writer, "x", 1);
    GET(reader, "fits");
    AT_END(reader);
    put(writer, "again");
}

static void one_reader(void) {
    int writer = opened("enqueue", "one", ""), reader, ready[2];
    put(writer, "first");
    put(writer, "second");
    CHECK(pipe(ready) == 0);
    pid_t rival = fork_child();
    if (rival == 0) {
        EXPECT(INVALID, iqr_recio_write, writer, "the parent's", 12);
        reader = opened("dequeue", "one", "");
        GET(reader, "first");
        GET(reader, "second");
        /* A child that outlives it must not keep its place. */
        if (fork() == 0) close(1), close(2), sleep(5), _exit(0);
        CHECK(write(ready[1], "", 1) == 1);
        pause();
    }
    CHECK(read(ready[0], got, 1) == 1);
    EXPECT(BUSY, iqr_recio_open, open_string("dequeue", "one", ""), &reader);
    SAYS("only one may dequeue");
    kill_now(rival);
    reader = opened("dequeue", "one", "");
    GET(reader, "second");
    OK(iqr_recio_abandon, reader);
    reader = opened("dequeue", "one", "");
    GET(reader, "second");
    OK(iqr_recio_close, reader);
    reader = opened("dequeue", "one", "");
    AT_END(reader);
}

static void restarts(void) {
    int writer = opened("enqueue", "kept", "patience=0"), reader = opened("dequeue", "kept", "patience=0"), other;
    put(writer, "a");
    put(writer, "b");
    GET(reader, "a");
    cut_power();
    EXPECT(NO_LINK, iqr_recio_write, writer, "lost", 4);
    EXPECT(NO_LINK, iqr_recio_open, open_string("enqueue", "kept", ""), &other);
    EXPECT(UNKNOWN, iqr_recio_read, reader, got, sizeof got, &length);
    start_server("-b 100");
    put(writer, "c");
    GET(reader, "b");
    GET(reader, "c");
    AT_END(reader);

    /* The server has the record in its socket when it dies. */
    CHECK(kill(server, SIGSTOP) == 0 && waitpid(server, NULL, WUNTRACED) == server);
    pid_t killer = fork_child();
    if (killer == 0) pause_ms(500), _exit(kill(server, SIGKILL));
    EXPECT(UNKNOWN, iqr_recio_write, writer, "d", 1);
    SAYS("may or may not");
    finish(killer);
    kill_now(server);
    start_server("-b 100");
}

static void tick(int signal) { (void)signal; }

static void signals_and_descriptors(void) {
    int writer = opened("enqueue", "late", ""), reader = opened("dequeue", "late", "empty_action=restart");
    pid_t late = fork_child();
    if (late == 0) pause_ms(200), put(opened("enqueue", "late", ""), "at last"), _exit(0);
    CHECK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = tick}, NULL) == 0);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 5000}, {0, 5000}}, NULL) == 0);
    GET(reader, "at last");
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL) == 0);
    finish(late);

    struct stat status;
    int own = open("own", O_CREAT | O_WRONLY, 0600);
    for (int number = 3; number < 60; number++) CHECK(dup2(own, number) == number);
    put(writer, "not in the file");
    GET(reader, "not in the file");
    OK(iqr_recio_close, writer);
    CHECK(stat("own", &status) == 0 && status.st_size == 0);
    for (int number = 3; number < 60; number++) CHECK(close(number) == 0);
}

int main(void) {
    start_server("-b 100");
    bad_arguments();
    lengths();
    one_reader();
    restarts();
    signals_and_descriptors();
    return 0;
}
