/* One entrant's turn on one course. */
#ifndef TURN_H
#define TURN_H

#include <stdatomic.h>

#include "peer.h"

struct turn {
    const struct course *course;
    const struct peer *peer;
    double seconds;
    bool counts; /* false in the round that warms up */
};

#define STEP(peer, step, ...) ((peer)->step ? (peer)->step(__VA_ARGS__) : (void)0)

void run_stream(const struct turn *turn);
void run_round_trips(const struct turn *turn);

void record_turn(const struct turn *turn, const char *measure, double value);
/* Gives true in a new process, which is ended if it hangs. */
bool start_side(const struct turn *turn);
/* Returns once so many processes have called it with `arrived`. */
void meet(atomic_int *arrived, int count);

#endif
