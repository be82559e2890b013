/* What the tests of real deployments share. */
#ifndef SITE_H
#define SITE_H

#include "../support.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define EACH(at, count) for (int at = 0; at < (int)(count); at++)
#define LENGTH(array) (sizeof(array) / sizeof *(array))

/* Runs `work` in another process, which is not attached. */
pid_t start_bare(void (*work)(void));
pthread_t start_thread(void *(*work)(void *), long argument);

/* Zeroed memory that later children share. */
void *shared(size_t bytes);
/* One process tells another that it has got somewhere. Make the baton before forking. */
typedef struct { int ends[2]; } Baton;
Baton baton(void);
void pass(Baton baton);
void await(Baton baton);

/* Mounts a tmpfs that only this process and its children see. */
void mount_privately(const char *folder, const char *options);
int count_regions(void);
/* The path of the one region that there is. */
const char *region_path(void);

/* A message whose every byte follows from its writer and number. Up to 8,192 bytes unless the queue allows more. */
int put_numbered(Link link, int writer, int number, int bytes);
/* Reads, checks and acknowledges one. False if none comes in time. */
int take_numbered(Link link, int milliseconds, int *writer, int *number);
void take_in_order(Link link, int first, int end);

/* A call's result where anything but that status is a failure, without printing it. */
#define MUST(wanted, call) do { int got = (call); if (got != (wanted)) expect(__FILE__, __LINE__, #call, wanted, got); } while (0)

#endif
