/* One turn: a writer process streams numbered messages to a reader process that checks them. */
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "peer.h"

enum { PATIENCE_SECONDS = 120, WRITES_PER_CLOCK_READ = 256 };

/* Set in the number of a turn's last message. */
#define LAST (UINT64_C(1) << 63)

struct scoreboard {
    atomic_int connected;
    double first_write, last_acknowledgement;
    uint64_t written, read;
};

struct turn {
    const struct peer *peer;
    const struct course *course;
    double seconds;
    struct scoreboard *board;
    unsigned char body[MAX_MESSAGE_BYTES];
};

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static void wait_for_other_side(struct scoreboard *board)
{
    board->connected++;
    while (board->connected < 2)
        sched_yield();
}

/* A body is a fixed pattern with its number at both ends, so a torn one shows. */
static void write_messages(struct turn *turn)
{
    const size_t bytes = turn->course->message_bytes;
    uint64_t count = 0, number;

    turn->peer->open_writer();
    wait_for_other_side(turn->board);
    const double start = now();
    do {
        number = ++count;
        if (count % WRITES_PER_CLOCK_READ == 0 && now() - start >= turn->seconds)
            number |= LAST;
        memcpy(turn->body, &number, sizeof number);
        memcpy(turn->body + bytes - sizeof number, &number, sizeof number);
        turn->peer->write(turn->body, bytes);
    } while (!(number & LAST));
    turn->board->first_write = start;
    turn->board->written = count;
}

static void read_messages(struct turn *turn)
{
    uint64_t count = 0, number;
    const size_t end = sizeof number;

    turn->peer->open_reader();
    wait_for_other_side(turn->board);
    do {
        size_t bytes;
        const unsigned char *body = turn->peer->read(&bytes);
        memcpy(&number, body, end);
        if (bytes != turn->course->message_bytes || (number & ~LAST) != ++count ||
            memcmp(body + end, turn->body + end, bytes - 2 * end) != 0 ||
            memcmp(body + bytes - end, &number, end) != 0)
            fail("%s: a message arrived damaged or out of order", turn->peer->name);
        if (turn->peer->acknowledge)
            turn->peer->acknowledge();
    } while (!(number & LAST));
    turn->board->last_acknowledgement = now();
    turn->board->read = count;
}

static void start_side(void (*side)(struct turn *), struct turn *turn)
{
    const pid_t child = fork();
    if (child < 0)
        fail("fork: %s", strerror(errno));
    if (child == 0) {
        /* If one side fails, the referee exits and this takes the other along. */
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        alarm((unsigned)turn->seconds + PATIENCE_SECONDS);
        side(turn);
        _exit(0);
    }
}

double run_turn(const struct peer *peer, const struct course *course, double seconds)
{
    struct scoreboard *board =
        mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (board == MAP_FAILED)
        fail("mmap: %s", strerror(errno));
    struct turn turn = {.peer = peer, .course = course, .seconds = seconds, .board = board};
    for (size_t at = 0; at < sizeof turn.body; at++)
        turn.body[at] = at % 251;

    fflush(stdout);
    start_side(read_messages, &turn);
    start_side(write_messages, &turn);
    for (int sides = 2, status; sides > 0; sides--)
        if (wait(&status) < 0 || status != 0)
            fail("%s: the writer or the reader failed or hung", peer->name);
    if (board->read != board->written)
        fail("%s: not every message arrived", peer->name);

    const double rate = board->read / (board->last_acknowledgement - board->first_write);
    munmap(board, sizeof *board);
    return rate;
}
