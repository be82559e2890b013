/* Many threads on one hub block. */
#include "support.h"

#include <pthread.h>
#include <sched.h>

enum { WRITERS = 4, EACH = 20000 };
static Link in, out;

static pthread_t spawn(void *(*work)(void *), long argument) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, work, (void *)argument) == 0);
    return thread;
}

/* Even writers share a connection; odd ones keep making their own. */
static void *write_many(void *argument) {
    int numbers[2] = {(int)(long)argument, 0}, status;
    for (; numbers[1] < EACH; numbers[1]++) {
        int own = numbers[0] % 2 && numbers[1] % 500 == 0;
        Link link = own ? writer("Q") : out;
        while ((status = iqr_write_q(&hub, &link.name, WHOLE(numbers), link.index)) == QUE_MQDFULL) sched_yield();
        CHECK(status == QUE_SUCCESS);
        if (own) disconnect(link);
    }
    return NULL;
}

static void each_writers_order_is_kept(void) {
    pthread_t writers[WRITERS];
    int next[WRITERS] = {0}, numbers[2];
    Message message;
    for (int at = 0; at < WRITERS; at++) writers[at] = spawn(write_many, at);
    for (int count = 0; count < WRITERS * EACH; count++) {
        CHECK(iqr_read_qw(&hub, &in.name, WHOLE(message), in.index) == QUE_SUCCESS);
        CHECK(iqr_ack_read(&hub, &in.name, in.index) == QUE_SUCCESS);
        memcpy(numbers, message.body, sizeof numbers);
        CHECK(numbers[1] == next[numbers[0]]++);
    }
    for (int at = 0; at < WRITERS; at++) pthread_join(writers[at], NULL);
    expect_empty(in);
}

static void *wait_for_status(void *wanted) {
    Message message;
    CHECK(iqr_error_detail()[0] == '\0');
    EXPECT((int)(long)wanted, iqr_read_qw(&hub, &in.name, WHOLE(message), in.index));
    return NULL;
}

static void *wait_for_flag(void *flag) {
    EXPECT(SS$_NORMAL, sys$waitfr((int)(long)flag));
    return NULL;
}

static void a_waiting_thread_blocks_nobody(void) {
    pthread_t reading = spawn(wait_for_status, QUE_SUCCESS), flagged = spawn(wait_for_flag, 7);
    pause_ms(50);
    CHECK(info(in).Lcnt == 0);
    add_queue("MEANWHILE", 0, 0);
    put(out, "wake up");
    pthread_join(reading, NULL);
    take(in, "wake up");
    sys$setef(7);
    pthread_join(flagged, NULL);
}

static void disconnecting_ends_a_wait(void) {
    pthread_t first = spawn(wait_for_status, QUE_INVQIDX), second = spawn(wait_for_status, QUE_INVQIDX);
    pause_ms(50);
    disconnect(in);
    pthread_join(first, NULL);
    pthread_join(second, NULL);

    in = reader("Q");
    first = spawn(wait_for_status, QUE_INVALIDPEX);
    pause_ms(50);
    OK(iqr_disconnect_h(&hub));
    pthread_join(first, NULL);
}

int main(void) {
    attach();
    add_queue("Q", 1000, 0);
    in = reader("Q");
    out = writer("Q");
    each_writers_order_is_kept();
    a_waiting_thread_blocks_nobody();
    disconnecting_ends_a_wait();
}
