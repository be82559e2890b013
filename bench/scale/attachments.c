/* What it costs to attach, and to have many processes attached and waiting. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "scale.h"

enum { BYTES = 64, PROCESSES = 1000, IDLE_QUEUES = 10000, ATTACHES_PER_ROUND = 15 };

/* Each in a process that has not used the library before. */
static void time_attaches(const char *hub_name, const char *entrant)
{
    for (int left = ATTACHES_PER_ROUND * settings.rounds; left > 0; left--) {
        if (fork_child() == 0) {
            const double start = now();
            attach(hub_name);
            record("attach", entrant, "us", 1e6 * (now() - start));
            _exit(0);
        }
        await_children(1, "attaching");
    }
}

static void in_child(void (*work)(void))
{
    if (fork_child() == 0) {
        work();
        _exit(0);
    }
    await_children(1, "attaching");
}

static void build_empty_hub(void)
{
    const double before = private_megabytes();
    attach("EMPTY");
    record("empty hub", "process", "MB", private_megabytes() - before);
    record("empty hub", "region", "MB", region_megabytes("EMPTY"));
}

static void build_crowded_hub(void)
{
    create_crowded_hub("QUEUES", scaled(IDLE_QUEUES, 1));
}

void time_attaching(void)
{
    shell("IQRHUB=EMPTY iqu /create");
    in_child(build_empty_hub);
    time_attaches("EMPTY", "empty hub");
    in_child(build_crowded_hub);
    time_attaches("QUEUES", "idle queues");
    erase_hub("EMPTY");
    erase_hub("QUEUES");
}

static const char *station_name(int station)
{
    char *name;
    must(asprintf(&name, "STATION%d", station), "asprintf");
    return name;
}

/* Waits for each lap's message, and passes it to the next station. */
static void relay(int station, atomic_int *connected)
{
    attach("MANY");
    add_queue(station_name(station), 0, BYTES, 0);
    add_queue(station_name(station + 1), 0, BYTES, 0);
    struct connection in = connect_reader(station_name(station));
    struct connection out = connect_writer(station_name(station + 1));
    ++*connected;
    for (int lap = 0; lap < settings.rounds; lap++) {
        take(&in, lap, BYTES);
        put(&out, lap, BYTES);
    }
}

static double processor_seconds(const pid_t *processes, int count)
{
    double total = 0;
    for (int i = 0; i < count; i++) {
        clockid_t clock;
        struct timespec used;
        if (clock_getcpuclockid(processes[i], &clock) != 0 || clock_gettime(clock, &used) != 0)
            fail("a waiting process has gone");
        total += used.tv_sec + used.tv_nsec / 1e9;
    }
    return total;
}

void attach_a_crowd(void)
{
    const int count = scaled(PROCESSES, 10);
    pid_t processes[PROCESSES];
    atomic_int *connected = shared_memory(sizeof *connected);
    shell("IQRHUB=MANY iqu /create");

    double start = now();
    for (int station = 0; station < count; station++)
        if ((processes[station] = fork_child()) == 0) {
            relay(station, connected);
            _exit(0);
        }
    for (; *connected < count; pause_for(0.001))
        if (now() - start > 120)
            fail("only %d of %d processes attached", *connected, count);
    record("crowd", "processes", "count", count);
    record("crowd", "all connected", "s", now() - start);

    pause_for(0.1);
    const double used = processor_seconds(processes, count), idle = 5 * settings.seconds;
    pause_for(idle);
    record("crowd", "waiting reader", "percent",
           100 * (processor_seconds(processes, count) - used) / count / idle);
    time_attaches("MANY", "many processes");

    attach("MANY");
    struct connection first = connect_writer(station_name(0));
    struct connection last = connect_reader(station_name(count));
    for (int lap = 0; lap < settings.rounds; lap++) {
        start = now();
        put(&first, lap, BYTES);
        take(&last, lap, BYTES);
        record("crowd", "hop", "us", 1e6 * (now() - start) / (count + 1));
    }
    await_children(count, "the crowd");
    detach();
    erase_hub("MANY");
}
