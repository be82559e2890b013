/* A message, or the lack of one, costs no allocation. */
#include "support.h"

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);

static long allocations;

void *malloc(size_t size) { return allocations++, __libc_malloc(size); }
void *calloc(size_t count, size_t size) { return allocations++, __libc_calloc(count, size); }
void *realloc(void *old, size_t size) { return allocations++, __libc_realloc(old, size); }

static void exchange(Link in, Link out, int count) {
    Message message = {0};
    while (count--) {
        CHECK(iqr_read_q(&hub, &in.name, WHOLE(message), in.index) == QUE_NOMESS);
        CHECK(iqr_read_qt(&hub, &in.name, WHOLE(message), in.index, 0) == QUE_TIMEOUT);
        CHECK(iqr_write_q(&hub, &out.name, BYTES(message.body, 64), out.index) == QUE_SUCCESS);
        CHECK(iqr_read_qw(&hub, &in.name, WHOLE(message), in.index) == QUE_SUCCESS);
        CHECK(iqr_ack_read(&hub, &in.name, &in.index) == QUE_SUCCESS);
    }
}

int main(void) {
    attach();
    add_queue("Q", 0, 0);
    Link in = flagged_reader("Q", 1), out = writer("Q");
    exchange(in, out, 1000);
    CHECK(allocations > 0);
    allocations = 0;
    exchange(in, out, 10000);
    CHECK(allocations == 0);
}
