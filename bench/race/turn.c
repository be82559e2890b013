#include "turn.h"

#include <sched.h>
#include <unistd.h>

#include "support.h"

enum { PATIENCE_SECONDS = 120 };

void record_turn(const struct turn *turn, const char *measure, double value)
{
    if (turn->counts)
        record(turn->course->name, turn->peer->name, measure, value);
}

bool start_side(const struct turn *turn)
{
    if (fork_child() != 0)
        return false;
    alarm((unsigned)(10 * turn->seconds) + PATIENCE_SECONDS);
    return true;
}

void meet(atomic_int *arrived, int count)
{
    for (++*arrived; *arrived < count;)
        sched_yield();
}
