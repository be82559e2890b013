/* A fork at each moment when another thread is setting up something that the library makes once. */
#include "site.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <time.h>

static _Thread_local int dawdles;
static atomic_int is_over, pauses;

static void dawdle(void) {
    if (!dawdles) return;
    pauses++;
    pause_ms(20);
}

/* The library calls these instead of libc's. */
#define NEXT(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

int dl_iterate_phdr(int (*visit)(struct dl_phdr_info *, size_t, void *), void *data) {
    dawdle();
    return NEXT(dl_iterate_phdr)(visit, data);
}

char *getenv(const char *name) {
    if (strstr(name, "AST_OVERLAP")) dawdle();
    return NEXT(getenv)(name);
}

int __cxa_atexit(void (*handler)(void *), void *argument, void *object) {
    dawdle();
    return NEXT(__cxa_atexit)(handler, argument, object);
}

int on_exit(void (*handler)(int, void *), void *argument) {
    dawdle();
    return NEXT(on_exit)(handler, argument);
}

/* libc's has such a lock too, and does not free it in a child. */
struct tm *localtime_r(const time_t *time, struct tm *fields) {
    static pthread_mutex_t zone = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&zone);
    dawdle();
    fields = NEXT(localtime_r)(time, fields);
    pthread_mutex_unlock(&zone);
    return fields;
}

static void nothing(void) {}

static void use_everything(void) {
    static int status;
    static struct { void *link; void (*handler)(void); long count; int *status; } exit_block = {NULL, nothing, 1, &status};
    long long soon = -1000, now;
    HBKDEF own;
    alarm(20);
    OK(iqr_attach_h(&own, TEXT("WINDOW")));
    Link out = {&own, *TEXT("Q"), 0};
    CHECK(iqr_add_message_q(&own, &out.name, 0, 0, MQD_M_JOURNALED, 0) & 1);
    OK(iqr_connect_write(&own, &out.name, &out.index));
    put(out, "starts the thread that syncs");
    OK(iqr_time(&own, &now));
    CHECK(sys$setimr(3, &soon, nothing, 0, 0) & 1 && sys$waitfr(3) & 1);
    CHECK(sys$dclexh(&exit_block) & 1);
    CHECK(sys$ascefc(64, TEXT("CLUSTER"), 0, 0) & 1);
}

static void *be_first(void *unused) {
    dawdles = 1;
    use_everything();
    is_over = 1;
    return unused;
}

int main(void) {
    pid_t children[100];
    int forks = 0;
    pthread_t first = start_thread(be_first, 0);
    while (!is_over) {
        if (forks < pauses && forks < (int)LENGTH(children)) children[forks++] = start_bare(use_everything);
        usleep(500);
    }
    alarm(0);
    pthread_join(first, NULL);
    CHECK(pauses >= 5);
    EACH(at, forks) finish(children[at]);
}
