/* Races IQR against its peers, in turns. docs/benchmarks.md gives the method. */
#include <stdio.h>

#include "support.h"
#include "turn.h"

#define ENTRANTS(...) (const struct peer *const[]){__VA_ARGS__, NULL}
#define BLOCKING &peer_posix, &peer_sysv, &peer_socket, &peer_zeromq, &peer_boost
#define POLLING &peer_posix_polling, &peer_sysv_polling, &peer_boost_polling
#define ROUTED &peer_iqr_routed, &peer_iqr_tls, &peer_iqr_delayed

enum { MAX_ENTRANTS = 20 };
/* What is on its way still counts toward the sender's depth. TCP takes a second to get up to speed. */
enum { ROUTED_DEPTH = 250000, ROUTED_LENGTH = 4 };

static const struct course courses[] = {
    {"64 B", STREAM, 64, 4096, 1,
     .entrants = ENTRANTS(&peer_iqr, &peer_iqr_crowded, &peer_iqr_threaded, &peer_pams, &peer_mqi, BLOCKING,
                          POLLING, &peer_pipe, &peer_ring)},
    {"64 B, depth 10", STREAM, 64, 10, 1,
     .entrants = ENTRANTS(&peer_iqr, &peer_posix, &peer_posix_polling, &peer_ring)},
    {"4 KiB", STREAM, 4096, 256, 1,
     .entrants = ENTRANTS(&peer_iqr, BLOCKING, POLLING, &peer_pipe, &peer_ring)},
    {"1 MiB", STREAM, 1 << 20, 7, 1,
     .entrants = ENTRANTS(&peer_iqr, BLOCKING, POLLING, &peer_pipe, &peer_ring)},
    {"8 writers", STREAM, 64, 4096, 8,
     .entrants = ENTRANTS(&peer_iqr, BLOCKING, POLLING, &peer_pipe)},
    {"round trip", ROUND_TRIP, 64, 10, 1,
     .entrants = ENTRANTS(&peer_iqr, BLOCKING, &peer_posix_polling, &peer_pipe, &peer_ring)},
    {"round trip, one CPU", ROUND_TRIP_ON_ONE_CPU, 64, 10, 1,
     .entrants = ENTRANTS(&peer_iqr, BLOCKING, &peer_pipe)},
    {"journaled, 1 writer", WRITES, 256, 0, 1, .durable = true,
     .entrants = ENTRANTS(&peer_iqr, &peer_sqlite, &peer_redis, &peer_disk)},
    {"journaled, 32 writers", WRITES, 256, 0, 32, .durable = true,
     .entrants = ENTRANTS(&peer_iqr, &peer_sqlite, &peer_redis, &peer_group_commit)},
    {"journaled, writer and reader", STREAM, 256, 0, 1, .durable = true,
     .entrants = ENTRANTS(&peer_iqr, &peer_pams, &peer_mqi, &peer_sqlite, &peer_redis)},
    {"journaled, transactions", STREAM, 256, 0, 1, .durable = true, .batched = true,
     .entrants = ENTRANTS(&peer_iqr, &peer_iqr_crowded, &peer_sqlite, &peer_redis, &peer_disk)},
    {"routed, 64 B", STREAM, 64, ROUTED_DEPTH, 1, .entrants = ENTRANTS(ROUTED, &peer_zeromq_tcp),
     .length = ROUTED_LENGTH},
    {"routed, journaled", STREAM, 256, ROUTED_DEPTH, 1, .durable = true, .batched = true,
     .entrants = ENTRANTS(ROUTED), .length = ROUTED_LENGTH},
};

static void take_turn(const struct turn *turn)
{
    const long depth = turn->peer->create(turn->course);
    if (depth < 0) {
        record_turn(turn, "absent", 1);
        return;
    }
    if (depth < turn->course->depth)
        record_turn(turn, "depth", depth);
    const enum shape shape = turn->course->shape;
    shape == STREAM || shape == WRITES ? run_stream(turn) : run_round_trips(turn);
    turn->peer->destroy();
}

static void race(const struct course *course)
{
    const struct peer *entrants[MAX_ENTRANTS];
    int count = 0;
    for (const struct peer *const *peer = course->entrants; *peer; peer++)
        if (is_wanted(course->name, (*peer)->name))
            entrants[count++] = *peer;
    if (count > 0)
        fprintf(stderr, "%s\n", course->name);

    const double seconds = settings.seconds * (course->length ? course->length : 1);
    /* Round 0 warms up. Each round starts with another peer, so none always goes first. */
    for (int round = 0; round <= settings.rounds; round++)
        for (int place = 0; place < count; place++)
            take_turn(&(struct turn){course, entrants[(round + place) % count],
                                     seconds / (round > 0 ? 1 : 4), round > 0});
}

int main(int argc, char **argv)
{
    read_settings(argc, argv);
    for (size_t i = 0; i < COUNT(courses); i++)
        race(&courses[i]);
    return 0;
}
