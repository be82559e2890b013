/* A bare ring for one writer and one reader, who copy in and out and never sleep. It has no
 * locks, headers or recovery: it shows what the hardware can do. */
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

#include "peer.h"
#include "support.h"

enum { POLLS_BEFORE_YIELD = 10000 };

struct ring {
    _Alignas(128) atomic_long written;
    _Alignas(128) atomic_long read;
    _Alignas(128) unsigned char slots[];
};

/* One side's own count and slot, and the other side's count when last seen. */
struct side {
    struct ring *ring;
    long count, slot, known;
};

static struct ring *rings[CHANNELS];
static struct side out, in;
static long depth;
static size_t slot_bytes;

static size_t ring_bytes(void)
{
    return sizeof(struct ring) + depth * slot_bytes;
}

static long create(const struct course *course)
{
    depth = course->depth;
    slot_bytes = course->message_bytes;
    for (int channel = 0; channel < CHANNELS; channel++)
        rings[channel] = shared_memory(ring_bytes());
    return depth;
}

static void destroy(void)
{
    for (int channel = 0; channel < CHANNELS; channel++)
        munmap(rings[channel], ring_bytes());
}

static void open_reader(int channel)
{
    in.ring = rings[channel];
}

static void open_writer(int channel)
{
    out.ring = rings[channel];
}

/* Waits until the other side's count is past `limit`, and gives this side's slot. */
static unsigned char *await_slot(struct side *side, atomic_long *other, long limit)
{
    for (long polls = 1; side->known <= limit; polls++) {
        side->known = atomic_load_explicit(other, memory_order_acquire);
        if (polls % POLLS_BEFORE_YIELD == 0)
            sched_yield();
    }
    return side->ring->slots + side->slot * slot_bytes;
}

static void advance(struct side *side, atomic_long *own)
{
    side->slot = side->slot + 1 == depth ? 0 : side->slot + 1;
    atomic_store_explicit(own, ++side->count, memory_order_release);
}

static void write_message(const void *body, size_t bytes)
{
    memcpy(await_slot(&out, &out.ring->read, out.count - depth), body, bytes);
    advance(&out, &out.ring->written);
}

static const void *read_message(size_t *bytes)
{
    memcpy(inbox, await_slot(&in, &in.ring->written, in.count), *bytes = slot_bytes);
    advance(&in, &in.ring->read);
    return inbox;
}

const struct peer peer_ring = {
    .name = "Bare ring",
    .create = create,
    .destroy = destroy,
    .open_reader = open_reader,
    .open_writer = open_writer,
    .write = write_message,
    .read = read_message,
};
