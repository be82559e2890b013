/* System time steps back, for this program and its children alone. */
#include "site.h"

#include <sys/syscall.h>
#include <time.h>

enum { HOUR = 3600 };
static volatile long *seconds_behind;
static Baton ready;

/* The library calls this instead of libc's. */
int clock_gettime(clockid_t clock, struct timespec *time) {
    int result = syscall(SYS_clock_gettime, clock, time);
    if (seconds_behind && (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE)) time->tv_sec -= *seconds_behind;
    return result;
}

static void step_back(void) { *seconds_behind += HOUR; }

static long milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void the_library_sees_the_step(void) {
    long long before, after;
    OK(iqr_time(&hub, &before));
    step_back();
    OK(iqr_time(&hub, &after));
    CHECK(before - after > (HOUR - 600) * 10000000LL);
}

static void write_across_steps(void) {
    EXPECT(QUE_ADDED, iqr_add_message_q(&hub, TEXT("TIMED"), 0, 30, MQD_M_JOURNALED | MQD_M_TIMED, 0));
    Link out = writer("TIMED");
    EACH(at, 6) {
        OK(put_numbered(out, 0, at, 100));
        step_back();
    }
    Link in = reader("TIMED");
    take_in_order(in, 0, 3);
    CHECK(info(in).L_lost == 0);
}

static void nothing_expired_early_and_expiry_still_works(void) {
    Link in = reader("TIMED");
    take_in_order(in, 3, 6);
    put(writer("TIMED"), "stale in half an hour");
    *seconds_behind -= HOUR;
    expect_empty(in);
    CHECK(info(in).L_lost == 1);
}

static void keep_stepping_back(void) {
    for (;;) {
        *seconds_behind += 60;
        pause_ms(5);
    }
}

static void waits_end_and_not_early(void) {
    Message message;
    long long delay = -1000000, moment;
    float seconds = 0.1f;
    add_queue("EMPTY", 0, 0);
    Link in = reader("EMPTY");
    pid_t stepper = start_bare(keep_stepping_back);
    EACH(way, 5) {
        long start = milliseconds();
        switch (way) {
        case 0: EXPECT(QUE_TIMEOUT, iqr_read_qt(&hub, &in.name, WHOLE(message), in.index, 100)); break;
        case 1: CHECK(sys$setimr(3, &delay, 0, 0, 0) & 1 && sys$waitfr(3) & 1); break;
        case 2: CHECK(sys$schdwk(0, 0, &delay, 0) & 1 && sys$hiber() & 1); break;
        case 3: CHECK(lib$wait(&seconds, 0, 0) & 1); break;
        default:
            kill_now(stepper);
            CHECK(sys$gettim(&moment, 0) & 1);
            moment -= 2 * delay;
            CHECK(sys$setimr(3, &moment, 0, 0, 0) & 1);
            step_back();
            CHECK(sys$waitfr(3) & 1);
        }
        CHECK(milliseconds() - start >= 99);
    }
}

static void hold_a_message(void) {
    get(reader("DUAL"), "held");
    reader("WATCHED");
    pass(ready);
    pause();
}

static void deaths_are_still_noticed(void) {
    Message message;
    add_queue("DUAL", 0, MQD_M_DUALREAD);
    add_queue("WATCHED", 0, MQD_M_READER);
    Link watched = writer("WATCHED");
    put(writer("DUAL"), "held");
    pid_t holder = start(hold_a_message);
    await(ready);
    Link in = reader("DUAL");
    /* A busy program asks less often, and goes by the clock. */
    EACH(at, 1000) {
        MUST(QUE_NOMESS, iqr_read_q(&hub, &in.name, WHOLE(message), in.index));
        MUST(QUE_SUCCESS, put_numbered(watched, 0, at, 8));
    }
    step_back();
    kill_now(holder);
    OK(iqr_read_qt(&hub, &in.name, WHOLE(message), in.index, 20000));
    pause_ms(100);
    put(watched, "for nobody");
    CHECK(info(watched).L_lost == 1);
}

int main(void) {
    seconds_behind = shared(sizeof *seconds_behind);
    ready = baton();
    finish(start(the_library_sees_the_step));
    finish(start(write_across_steps));
    lose_regions();
    finish(start(nothing_expired_early_and_expiry_still_works));
    finish(start(waits_end_and_not_early));
    finish(start(deaths_are_still_noticed));
}
