/* What a queueing system must offer to join the race. */
#ifndef PEER_H
#define PEER_H

#include <stdbool.h>
#include <stddef.h>

#include "message.h"

enum { CHANNELS = 2, MAX_WRITERS = 32, BATCH = 1000 };

enum shape {
    STREAM,
    /* Only the writes are timed. The reader comes afterwards. */
    WRITES,
    /* A request on channel 0, and its reply on channel 1. */
    ROUND_TRIP,
    ROUND_TRIP_ON_ONE_CPU,
};

struct course {
    const char *name;
    enum shape shape;
    size_t message_bytes;
    long depth; /* the most messages that a queue may hold; 0 for no limit */
    int writers;
    bool durable; /* every write and acknowledgement must reach the disk */
    bool batched; /* in transactions of BATCH messages */
    const struct peer *const *entrants;
    int length; /* of a turn, in BENCH_SECONDS; 0 for one */
};

/* A process writes to at most one channel and reads at most one. Any failure ends in fail().
 * A step that a peer does not need is NULL. */
struct peer {
    const char *name;
    /* Makes empty channels, and gives the depth that they got: negative if it cannot run here. */
    long (*create)(const struct course *course);
    void (*destroy)(void);
    /* A channel's reader opens before its writers. */
    void (*open_reader)(int channel);
    void (*open_writer)(int channel);
    /* Waits while the channel is full. */
    void (*write)(const void *body, size_t bytes);
    /* Waits for a message, and gives its body in the peer's own buffer. NULL for a bare disk. */
    const void *(*read)(size_t *bytes);
    void (*acknowledge)(void);
    void (*begin)(void);
    void (*commit)(void);
    void (*close)(void);
};

extern const struct peer peer_iqr, peer_iqr_crowded, peer_iqr_threaded, peer_pams, peer_mqi,
    peer_posix, peer_posix_polling, peer_sysv, peer_sysv_polling, peer_pipe, peer_socket, peer_zeromq, peer_boost,
    peer_boost_polling, peer_ring, peer_disk, peer_group_commit, peer_sqlite, peer_redis,
    peer_iqr_routed, peer_iqr_tls, peer_iqr_delayed, peer_zeromq_tcp;

#endif
