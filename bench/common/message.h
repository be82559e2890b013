/* A body is a fixed pattern with its stamp at both ends, so that a torn or wrong one shows. */
#ifndef MESSAGE_H
#define MESSAGE_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { MAX_MESSAGE_BYTES = 1 << 20, STAMP_BYTES = sizeof(uint64_t) };

/* Two buffers, each on a cache line's start and after room for a header. */
extern unsigned char *const pattern, *const inbox;

static inline const void *stamped(uint64_t stamp, size_t bytes)
{
    memcpy(pattern, &stamp, STAMP_BYTES);
    memcpy(pattern + bytes - STAMP_BYTES, &stamp, STAMP_BYTES);
    return pattern;
}

static inline uint64_t stamp_of(const void *body)
{
    uint64_t stamp;
    memcpy(&stamp, body, STAMP_BYTES);
    return stamp;
}

/* Looks at every byte. */
static inline bool is_whole(const void *body, size_t bytes)
{
    const unsigned char *start = (const unsigned char *)body;
    return memcmp(start + STAMP_BYTES, pattern + STAMP_BYTES, bytes - 2 * STAMP_BYTES) == 0 &&
           stamp_of(start + bytes - STAMP_BYTES) == stamp_of(start);
}

#endif
