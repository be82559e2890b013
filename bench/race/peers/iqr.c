/* IQR through its C calls. */
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include "calls.h"
#include "peer.h"
#include "routers.h"
#include "support.h"

enum { IDLE_QUEUES = 10000 };

static const char *const queues[CHANNELS] = {"OUT", "BACK"};
/* They differ if routers lie between. */
static const char *hub_name, *readers_hub_name;
static size_t longest;
static bool has_threads;
static struct connection writer, reader;

/* The referee is never attached when it forks: a child cannot use its parent's handles. */
static long create_on(const char *name, int idle_queues, const struct course *course)
{
    hub_name = readers_hub_name = name;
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

static void join_hub(const char *name)
{
    if (has_threads && pthread_create(&(pthread_t){0}, NULL, stay_idle, NULL) != 0)
        fail("cannot start a thread");
    attach(name);
}

static void delete_queues(const char *name)
{
    attach(name);
    for (int channel = 0; channel < CHANNELS; channel++)
        delete_queue(queues[channel]);
    detach();
}

static void destroy(void)
{
    stop_routers();
    delete_queues(hub_name);
    if (readers_hub_name != hub_name)
        delete_queues(readers_hub_name);
}

static long create_linked(enum link link, const struct course *course)
{
    create_on("FAR", 0, course);
    create_on("NEAR", 0, course);
    readers_hub_name = "FAR";
    if (start_routers(link))
        return course->depth;
    destroy();
    return -1;
}

static long create_routed(const struct course *course)
{
    return create_linked(PLAIN, course);
}

static long create_with_tls(const struct course *course)
{
    return create_linked(TLS, course);
}

static long create_delayed(const struct course *course)
{
    return create_linked(DELAYED, course);
}

static void open_reader(int channel)
{
    join_hub(readers_hub_name);
    reader = connect_reader(queues[channel]);
}

static void open_writer(int channel)
{
    if (!reader.index)
        join_hub(hub_name);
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
    int status;
    while ((status = iqr_commit_h(&hub)) == QUE_MQDFULL)
        pause_for(0.001);
    check(status);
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
const struct peer peer_iqr_routed = IQR_PEER("IQR", create_routed);
const struct peer peer_iqr_tls = IQR_PEER("IQR with TLS", create_with_tls);
const struct peer peer_iqr_delayed = IQR_PEER("IQR with 50 ms each way", create_delayed);
