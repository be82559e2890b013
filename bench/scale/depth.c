/* The cost of a message on a queue that stays at one depth: one process takes one and puts one. */
#include <p_return.h>
#include <p_symbol.h>
#include <stdio.h>
#include <stdlib.h>

#include "scale.h"

enum { BYTES = 64, REGION_MEGABYTES = 16000, ROOM_PER_MESSAGE = 400, STEPS_PER_CLOCK_READ = 200 };
enum { PRIORITIES = 99, ID_BYTES = 32, DEPTHS = 4 };

struct queue {
    char name[16];
    int number;
    long depth;
    uint64_t taken;
    struct connection in, out;
};

struct way_of_reading {
    const char *name;
    void (*open)(struct queue *queue);
    void (*put)(struct queue *queue, uint64_t stamp);
    /* Gives the stamp for the message that is to take its place. */
    uint64_t (*take)(struct queue *queue);
};

static void record_at(const struct way_of_reading *way, const char *what, long depth, double seconds)
{
    char measure[24];
    snprintf(measure, sizeof measure, "%ld", depth);
    record(what, way->name, measure, 1e9 * seconds);
}

static double time_steps(const struct way_of_reading *way, struct queue *queue)
{
    const double start = now();
    long steps = 0;
    do
        for (int i = 0; i < STEPS_PER_CLOCK_READ; i++, steps++)
            way->put(queue, way->take(queue));
    while (now() - start < settings.seconds / 2);
    return (now() - start) / steps;
}

static void time_at_each_depth(const struct way_of_reading *way)
{
    struct queue queues[DEPTHS];
    int count = 0;
    for (long depth = 10; count < DEPTHS && depth <= scaled(1e7, 1000); depth *= 100) {
        if (!has_room(in_memory(""), (double)depth * ROOM_PER_MESSAGE + 5e8 * settings.share, "a depth"))
            break;
        struct queue *queue = &queues[count++];
        *queue = (struct queue){.number = count, .depth = depth};
        snprintf(queue->name, sizeof queue->name, "RACE%d", count);
        way->open(queue);
        for (long stamp = 0; stamp < depth; stamp++)
            way->put(queue, stamp);
        const double start = now();
        const uint64_t stamp = way->take(queue);
        record_at(way, "first read", depth, now() - start);
        way->put(queue, stamp);
    }
    for (int round = 0; round < settings.rounds; round++)
        for (struct queue *queue = queues; queue < queues + count; queue++)
            record_at(way, "depth", queue->depth, time_steps(way, queue));
}

static void open_plain(struct queue *queue)
{
    add_queue(queue->name, 0, BYTES, 0);
    queue->in = connect_reader(queue->name);
    queue->out = connect_writer(queue->name);
}

static void put_plain(struct queue *queue, uint64_t stamp)
{
    put(&queue->out, stamp, BYTES);
}

static uint64_t take_first(struct queue *queue)
{
    take(&queue->in, queue->taken, BYTES);
    return queue->taken++ + queue->depth;
}

void time_reads_in_order(void)
{
    create_hub("DEEP", REGION_MEGABYTES);
    attach("DEEP");
    time_at_each_depth(&(struct way_of_reading){"in order", open_plain, put_plain, take_first});
    detach();
    erase_hub("DEEP");
}

/* The iqr_* calls have no priorities or ids, so the rest goes through MessageQ's. */
static void open_secondary(struct queue *queue)
{
    q_address address;
    check_pams(pams_attach_q(&(int32){PSYM_ATTACH_BY_NAME}, &address, &(int32){PSYM_ATTACH_SQ},
                             queue->name, &(int32){strlen(queue->name)}));
}

static void put_with(struct queue *queue, uint64_t stamp, char priority, char *correlation_id)
{
    check_pams(pams_put_msg((char *)stamped(stamp, BYTES), &priority,
                            &(q_address){.au.queue = queue->number}, &(short){1}, &(short){1},
                            &(char){PDEL_MODE_NN_MEM}, &(short){BYTES}, NULL, NULL, NULL, NULL, NULL,
                            correlation_id));
}

static uint64_t take_with(char priority, int32 filter)
{
    q_address source;
    short class, type, length;
    const int32 status = pams_get_msg((char *)inbox, &priority, &source, &class, &type,
                                      &(short){BYTES}, &length, &filter);
    if (status != PAMS__SUCCESS || length != BYTES || !is_whole(inbox, BYTES))
        fail("a message is missing or damaged");
    return stamp_of(inbox);
}

static char priority_of(uint64_t stamp)
{
    return 1 + stamp % PRIORITIES;
}

static void put_with_priority(struct queue *queue, uint64_t stamp)
{
    put_with(queue, stamp, priority_of(stamp), NULL);
}

static uint64_t take_by_priority(struct queue *queue)
{
    const char wanted = priority_of(random() % queue->depth);
    const uint64_t stamp = take_with(wanted, PSEL_AQ * 0x10000 + queue->number);
    if (priority_of(stamp) != wanted)
        fail("a message has the wrong priority");
    return stamp;
}

static void put_with_id(struct queue *queue, uint64_t stamp)
{
    uint64_t id[ID_BYTES / sizeof stamp] = {stamp + 1};
    put_with(queue, stamp, 0, (char *)id);
}

static uint64_t take_by_id(struct queue *queue)
{
    const uint64_t wanted = random() % queue->depth;
    selection_array_component mask = {.queue = queue->number,
                                      .key_1_offset = PSEL_CORRELATION_ID,
                                      .key_1_size = ID_BYTES,
                                      .key_1_oper = PSEL_OPER_EQ};
    memcpy(mask.extended_key.correlation_id, &(uint64_t){wanted + 1}, sizeof wanted);
    int32 filter;
    check_pams(pams_set_select(&mask, &(short){1}, &filter));
    if (take_with(0, filter) != wanted)
        fail("a message has the wrong correlation id");
    check_pams(pams_cancel_select(&filter));
    return wanted;
}

static uint64_t take_first_with_id(struct queue *queue)
{
    if (take_with(0, PSEL_AQ * 0x10000 + queue->number) != queue->taken)
        fail("a message arrived out of order");
    return queue->taken++ + queue->depth;
}

static void time_through_pams(const struct way_of_reading *way)
{
    q_address own;
    setenv("DMQ_GROUP_ID", "2", 1);
    create_hub("DMQ_1_2", REGION_MEGABYTES);
    define_pams_queues(DEPTHS, 0, 'S');
    check_pams(pams_attach_q(&(int32){PSYM_ATTACH_TEMPORARY}, &own));
    time_at_each_depth(way);
}

/* The queues go with their hub, once the process has: a detach would flush each message. */
static void time_apart(const struct way_of_reading *way)
{
    if (fork_child() == 0) {
        time_through_pams(way);
        _Exit(0);
    }
    await_children(1, way->name);
    erase_hub("DMQ_1_2");
}

void time_reads_by_priority(void)
{
    time_apart(&(struct way_of_reading){"by priority", open_secondary, put_with_priority,
                                        take_by_priority});
}

void time_reads_by_correlation_id(void)
{
    time_apart(&(struct way_of_reading){"by correlation id", open_secondary, put_with_id, take_by_id});
}

void time_reads_past_correlation_ids(void)
{
    time_apart(&(struct way_of_reading){"in order with ids", open_secondary, put_with_id,
                                        take_first_with_id});
}
