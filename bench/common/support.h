/* What every benchmark needs: clocks, processes, and the table of results. */
#ifndef SUPPORT_H
#define SUPPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

struct settings {
    int rounds;
    double seconds;
    /* The share of a large job to do: below 1 if the turns are shorter than a second. */
    double share;
};

extern struct settings settings;

/* Reads ROUNDS SECONDS PATTERN. */
void read_settings(int argc, char **argv);
/* Whether the pattern matches "course/entrant". */
bool is_wanted(const char *course, const char *entrant);
/* One line of the results. */
void record(const char *course, const char *entrant, const char *measure, double value);

__attribute__((noreturn, format(printf, 1, 2))) void fail(const char *format, ...);
/* Fails with errno's text if `result` is negative. */
long must(long result, const char *call);
__attribute__((format(printf, 1, 2))) void shell(const char *format, ...);

/* Paths in the benchmark's own folders, good until the next call. */
const char *on_disk(const char *name);
const char *in_memory(const char *name);

double now(void);
void pause_for(double seconds);
/* Sorts the values. */
double percentile(double *values, size_t count, double share);

/* Zeros that forked children share. */
void *shared_memory(size_t bytes);
/* Gives 0 in a child that ends with its parent. */
pid_t fork_child(void);
/* Fails unless so many children end well. */
void await_children(int count, const char *who);

/* Different ones, of 127.0.0.1. */
void find_free_ports(int *ports, int count);

#endif
