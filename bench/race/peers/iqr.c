/* IQR through its C calls. */
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include "calls.h"
#include "peer.h"
#include "support.h"

enum { IDLE_QUEUES = 10000 };

static const char *const queues[CHANNELS] = {"OUT", "BACK"};
static const char *hub_name;
static size_t longest;
static bool has_threads;
static struct connection writer, reader;

/* The referee is never attached when it forks: a child cannot use its parent's handles. */
static long create_on(const char *name, int idle_queues, const struct course *course)
{
    hub_name = name;
    has_threads = false;
    longest = course->message_bytes;
    if (access(on_disk(name), F_OK) != 0)
        create_crowded_hub(name, idle_queues);
    attach(name);
    for (int channel = 0; channel < CHANNELS; channel++)
        add_queue(queues[channel], course->depth, longest, course->durable ? MQD_M_JOURNALED : 0);
    detach();
    return course->depth;
}

static long create(const struct course *course)
{
    return create_on("RACE", 0, course);
}

static long create_in_crowd(const struct course *course)
{
    return create_on("CROWD", IDLE_QUEUES * settings.share, course);
}

static long create_for_threads(const struct course *course)
{
    const long depth = create(course);
    has_threads = true;
    return depth;
}

static void *stay_idle(void *unused)
{
    pause();
    return unused;
}

static void join_hub(void)
{
    if (has_threads && pthread_create(&(pthread_t){0}, NULL, stay_idle, NULL) != 0)
        fail("cannot start a thread");
    attach(hub_name);
}

static void destroy(void)
{
    attach(hub_name);
    for (int channel = 0; channel < CHANNELS; channel++)
        delete_queue(queues[channel]);
    detach();
}

static void open_reader(int channel)
{
    join_hub();
    reader = connect_reader(queues[channel]);
}

static void open_writer(int channel)
{
    if (!reader.index)
        join_hub();
    writer = connect_writer(queues[channel]);
}

static void write_message(const void *body, size_t bytes)
{
    int status;
    while ((status = try_write(&writer, body, bytes)) == QUE_MQDFULL)
        sched_yield();
    check(status);
}

static const void *read_message(size_t *bytes)
{
    HDRDEF *header = (HDRDEF *)inbox - 1;
    read_into(&reader, header, sizeof *header + longest);
    int length = header->hdr$w_len;
    if (length == 0xFFFF)
        check(iqr_read_info(&hub, &reader.name, &(long long){0}, &length, reader.index));
    *bytes = length;
    return inbox;
}

static void acknowledge(void)
{
    acknowledge_read(&reader);
}

static void begin(void)
{
    check(iqr_begin_h(&hub));
}

static void commit(void)
{
    check(iqr_commit_h(&hub));
}

#define IQR_PEER(title, creator)                                                              \
    {                                                                                         \
        .name = title, .create = creator, .destroy = destroy, .open_reader = open_reader,     \
        .open_writer = open_writer, .write = write_message, .read = read_message,             \
        .acknowledge = acknowledge, .begin = begin, .commit = commit, .close = detach,        \
    }

const struct peer peer_iqr = IQR_PEER("IQR", create);
const struct peer peer_iqr_crowded = IQR_PEER("IQR beside idle queues", create_in_crowd);
const struct peer peer_iqr_threaded = IQR_PEER("IQR with threads", create_for_threads);
