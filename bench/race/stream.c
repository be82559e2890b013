/* Writer processes stream numbered messages to a reader process that checks them. */
#include <sys/mman.h>
#include <unistd.h>

#include "message.h"
#include "support.h"
#include "turn.h"

/* A stamp is this mark on a writer's last message, the writer, and the message's number. */
#define LAST (UINT64_C(1) << 63)
enum { WRITER_SHIFT = 48 };

struct scoreboard {
    _Alignas(128) atomic_bool time_is_up;
    _Alignas(128) atomic_int reader_open, all_open;
    double first_write[MAX_WRITERS], last_write[MAX_WRITERS], last_acknowledgement;
    atomic_ullong written, read;
};

static bool has_timed_reader(const struct turn *turn)
{
    return turn->course->shape == STREAM && turn->peer->read;
}

/* The referee is one of them. */
static int parties(const struct turn *turn)
{
    return turn->course->writers + has_timed_reader(turn) + 1;
}

static void write_messages(const struct turn *turn, struct scoreboard *board, int writer)
{
    const struct peer *peer = turn->peer;
    const size_t bytes = turn->course->message_bytes;
    const bool batched = turn->course->batched;
    uint64_t count = 0;
    bool is_last;

    meet(&board->reader_open, parties(turn));
    STEP(peer, open_writer, 0);
    meet(&board->all_open, parties(turn));
    board->first_write[writer] = now();
    do {
        is_last = board->time_is_up;
        if (batched)
            peer->begin();
        for (int left = batched ? BATCH : 1; left > 0; left--) {
            const uint64_t mark = is_last && left == 1 ? LAST : 0;
            peer->write(stamped(mark | (uint64_t)writer << WRITER_SHIFT | ++count, bytes), bytes);
        }
        if (batched)
            peer->commit();
    } while (!is_last);
    board->last_write[writer] = now();
    board->written += count;
    STEP(peer, close);
}

static void read_messages(const struct turn *turn, struct scoreboard *board)
{
    const struct peer *peer = turn->peer;
    const bool batched = turn->course->batched || !has_timed_reader(turn);
    uint64_t count = 0, counts[MAX_WRITERS] = {0};

    STEP(peer, open_reader, 0);
    meet(&board->reader_open, parties(turn));
    meet(&board->all_open, parties(turn));
    for (int writers = turn->course->writers; writers > 0;) {
        if (batched)
            peer->begin();
        for (int left = batched ? BATCH : 1; left > 0 && writers > 0; left--, count++) {
            size_t bytes;
            const void *body = peer->read(&bytes);
            if (bytes != turn->course->message_bytes || !is_whole(body, bytes))
                fail("%s: a message arrived damaged", peer->name);
            const uint64_t stamp = stamp_of(body), writer = (stamp >> WRITER_SHIFT) % MAX_WRITERS;
            if ((stamp & ~LAST) != (writer << WRITER_SHIFT | ++counts[writer]))
                fail("%s: a message arrived out of order", peer->name);
            writers -= (stamp & LAST) != 0;
            STEP(peer, acknowledge);
        }
        if (batched)
            peer->commit();
    }
    board->last_acknowledgement = now();
    board->read = count;
    STEP(peer, close);
}

static void start_reader(const struct turn *turn, struct scoreboard *board)
{
    if (start_side(turn)) {
        read_messages(turn, board);
        _exit(0);
    }
}

void run_stream(const struct turn *turn)
{
    struct scoreboard *board = shared_memory(sizeof *board);
    const int writers = turn->course->writers;

    if (has_timed_reader(turn))
        start_reader(turn, board);
    for (int writer = 0; writer < writers; writer++)
        if (start_side(turn)) {
            write_messages(turn, board, writer);
            _exit(0);
        }
    /* It only counts itself in, so that a side that fails cannot keep it waiting. */
    board->reader_open++;
    board->all_open++;
    for (const double start = now(); board->all_open < parties(turn) && now() - start < 10;)
        pause_for(0.001);
    pause_for(turn->seconds);
    board->time_is_up = true;
    await_children(parties(turn) - 1, turn->peer->name);

    const double start = percentile(board->first_write, writers, 0);
    const double end = has_timed_reader(turn) ? board->last_acknowledgement
                                              : percentile(board->last_write, writers, 1);
    if (turn->peer->read && !has_timed_reader(turn)) {
        start_reader(turn, board);
        await_children(1, turn->peer->name);
    }
    if (turn->peer->read && board->read != board->written)
        fail("%s: not every message arrived", turn->peer->name);
    record_turn(turn, "rate", board->written / (end - start));
    munmap(board, sizeof *board);
}
