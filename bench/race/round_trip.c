/* One process asks, another answers, and the first times each exchange. */
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "message.h"
#include "support.h"
#include "turn.h"

#define LAST (UINT64_C(1) << 63)
enum { MAX_TRIPS = 1 << 22 };

struct meetings {
    atomic_int readers_open, all_open;
};

/* Moves to the first or the second processor that this process may use. */
static void pin(bool to_second)
{
    cpu_set_t allowed, chosen;
    must(sched_getaffinity(0, sizeof allowed, &allowed), "sched_getaffinity");
    CPU_ZERO(&chosen);
    int to_pass = to_second && CPU_COUNT(&allowed) > 1;
    for (int processor = 0; CPU_COUNT(&chosen) == 0; processor++)
        if (CPU_ISSET(processor, &allowed) && to_pass-- == 0)
            CPU_SET(processor, &chosen);
    must(sched_setaffinity(0, sizeof chosen, &chosen), "sched_setaffinity");
}

static void open_side(const struct turn *turn, struct meetings *meetings, int reads)
{
    pin(turn->course->shape == ROUND_TRIP && reads == 1);
    STEP(turn->peer, open_reader, reads);
    meet(&meetings->readers_open, 2);
    STEP(turn->peer, open_writer, 1 - reads);
    meet(&meetings->all_open, 2);
}

static uint64_t receive(const struct turn *turn, uint64_t number)
{
    size_t bytes;
    const void *body = turn->peer->read(&bytes);
    if (bytes != turn->course->message_bytes || !is_whole(body, bytes) ||
        (stamp_of(body) & ~LAST) != number)
        fail("%s: a message arrived damaged or out of order", turn->peer->name);
    const uint64_t stamp = stamp_of(body);
    STEP(turn->peer, acknowledge);
    return stamp;
}

static void answer(const struct turn *turn)
{
    const size_t bytes = turn->course->message_bytes;
    for (uint64_t stamp = 0; !(stamp & LAST);) {
        stamp = receive(turn, stamp + 1);
        turn->peer->write(stamped(stamp, bytes), bytes);
    }
}

static void ask(const struct turn *turn, double *times)
{
    const size_t bytes = turn->course->message_bytes;
    const double start = now();
    size_t trips = 0;
    double before = start;
    for (bool is_last = false; !is_last;) {
        is_last = ++trips == MAX_TRIPS || before - start >= turn->seconds;
        turn->peer->write(stamped(trips | (is_last ? LAST : 0), bytes), bytes);
        receive(turn, trips);
        const double after = now();
        times[trips - 1] = 1e6 * (after - before);
        before = after;
    }
    record_turn(turn, "p50", percentile(times, trips, 0.5));
    record_turn(turn, "p99", percentile(times, trips, 0.99));
    record_turn(turn, "p99.9", percentile(times, trips, 0.999));
}

void run_round_trips(const struct turn *turn)
{
    struct meetings *meetings = shared_memory(sizeof *meetings);
    for (int reads = 0; reads < CHANNELS; reads++) {
        if (!start_side(turn))
            continue;
        /* Touched now, so that no exchange waits for a page. */
        static double times[MAX_TRIPS];
        if (reads == 1)
            memset(times, 0, sizeof times);
        open_side(turn, meetings, reads);
        reads == 1 ? ask(turn, times) : answer(turn);
        STEP(turn->peer, close);
        _exit(0);
    }
    await_children(CHANNELS, turn->peer->name);
    munmap(meetings, sizeof *meetings);
}
