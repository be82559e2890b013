#include "message.h"

enum { LINE_BYTES = 64 };

static _Alignas(LINE_BYTES) unsigned char buffers[2][LINE_BYTES + MAX_MESSAGE_BYTES];
unsigned char *const pattern = buffers[0] + LINE_BYTES, *const inbox = buffers[1] + LINE_BYTES;

__attribute__((constructor)) static void fill_pattern(void)
{
    for (size_t at = 0; at < MAX_MESSAGE_BYTES; at++)
        pattern[at] = at % 251;
}
