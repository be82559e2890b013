/* A journal that outgrows memory, one that is recovered, and one that runs for long. */
#include <math.h>
#include <unistd.h>

#include "scale.h"

enum { SMALL_REGION_MEGABYTES = 64, BATCHES_PER_SAMPLE = 20 };

struct peaks {
    double region, process, disk;
};

static void sample(struct peaks *peaks, const char *hub_name)
{
    peaks->region = fmax(peaks->region, region_megabytes(hub_name));
    peaks->process = fmax(peaks->process, private_megabytes());
    peaks->disk = fmax(peaks->disk, disk_megabytes(hub_name, "*"));
}

static void record_peaks(const char *course, const char *entrant, struct peaks peaks)
{
    record(course, entrant, "region MB", peaks.region);
    record(course, entrant, "process MB", peaks.process);
    record(course, entrant, "disk MB", peaks.disk);
}

static void pass_backlog(const char *phase, void (*step)(struct connection *, uint64_t, size_t),
                         struct connection queue, long batches, size_t bytes)
{
    struct peaks peaks = {0};
    const double start = now();
    for (long batch = 0; batch < batches; batch++) {
        step(&queue, batch * BATCH, bytes);
        if (batch % (batches / 50 + 1) == 0 || batch == batches - 1)
            sample(&peaks, "BACKLOG");
    }
    record("backlog", phase, "MB/s", (double)batches * BATCH * bytes / 1e6 / (now() - start));
    record_peaks("backlog", phase, peaks);
}

void carry_a_backlog(void)
{
    enum { BYTES = 1000 };
    const long batches = scaled(1e10, 1e6) / BYTES / BATCH;
    const double total = (double)batches * BATCH * BYTES;
    if (!has_room(on_disk(""), 1.3 * total, "the backlog"))
        return;
    create_hub("BACKLOG", SMALL_REGION_MEGABYTES);
    attach("BACKLOG");
    add_queue("Q", 0, BYTES, MQD_M_JOURNALED);
    record("backlog", "size", "GB", total / 1e9);
    pass_backlog("written", put_batch, connect_writer("Q"), batches, BYTES);
    record("backlog", "index", "MB", disk_megabytes("BACKLOG", "index"));
    pass_backlog("drained", take_batch, connect_reader("Q"), batches, BYTES);
    record("backlog", "left", "MB", disk_megabytes("BACKLOG", "*"));
    detach();
    erase_hub("BACKLOG");
}

/* As after a reboot: no region, and nothing of the hub's in the kernel's cache. */
static void forget_hub(void)
{
    shell("iqu /remove RECOVER && for file in \"$IQR_QQQQ\"/RECOVER/*; do sync \"$file\" && "
          "dd if=\"$file\" iflag=nocache count=0 status=none || exit; done");
}

static void put_singly(struct connection *to, uint64_t first, size_t bytes)
{
    for (uint64_t stamp = first; stamp < first + BATCH; stamp++)
        put(to, stamp, bytes);
}

static void recover(const char *entrant, void (*write)(struct connection *, uint64_t, size_t))
{
    enum { BYTES = 64 };
    const long messages = scaled(5000, 1) * BATCH;
    if (!has_room(on_disk(""), 300.0 * messages, "recovery"))
        return;
    /* The loss window only shortens the filling. */
    shell("IQRHUB=RECOVER iqu /create /window=1000");
    attach("RECOVER");
    add_queue("Q", 0, BYTES, MQD_M_JOURNALED);
    struct connection queue = connect_writer("Q");
    for (long first = 0; first < messages; first += BATCH)
        write(&queue, first, BYTES);
    record("recovery", "messages", "count", messages);
    for (int round = 0; round < settings.rounds; round++) {
        detach();
        forget_hub();
        const double start = now();
        attach("RECOVER");
        record("recovery", entrant, "rate", messages / (now() - start));
    }
    queue = connect_reader("Q");
    for (long first = 0; first < messages; first += BATCH)
        take_batch(&queue, first, BYTES);
    detach();
    erase_hub("RECOVER");
}

void time_recovery(void)
{
    recover("written singly", put_singly);
    recover("written in transactions", put_batch);
}

/* A second reader holds the queue's first message, and never lets it go. */
static void leave_held(struct connection *out, const char *queue, size_t bytes)
{
    struct connection holder = connect_reader(queue);
    put(out, 0, bytes);
    read_into(&holder, inbox, sizeof(HDRDEF) + bytes);
}

static void run_steadily(const char *course, bool leaves_old_messages)
{
    enum { BYTES = 256, QUEUES = 2, HALVES = 2 };
    static const char *const names[QUEUES] = {"JOURNALED", "MEMORY"};
    struct connection in[QUEUES], out[QUEUES];
    const long batches = scaled(2000, 2);
    shell("IQRHUB=STEADY iqu /create");
    attach("STEADY");
    for (int i = 0; i < QUEUES; i++) {
        add_queue(names[i], 0, BYTES, MQD_M_DUALREAD | (i == 0 ? MQD_M_JOURNALED : 0));
        in[i] = connect_reader(names[i]);
        out[i] = connect_writer(names[i]);
        if (leaves_old_messages)
            leave_held(&out[i], names[i], BYTES);
    }
    if (leaves_old_messages) {
        add_queue("UNREAD", 0, BYTES, MQD_M_JOURNALED);
        struct connection unread = connect_writer("UNREAD");
        put(&unread, 0, BYTES);
    }
    record(course, "messages", "count", HALVES * QUEUES * batches * BATCH);
    for (int half = 0; half < HALVES; half++) {
        struct peaks peaks = {0};
        for (long batch = 0; batch < batches; batch++) {
            for (int i = 0; i < QUEUES; i++) {
                put_batch(&out[i], batch, BYTES);
                take_batch(&in[i], batch, BYTES);
            }
            if (batch % BATCHES_PER_SAMPLE == 0)
                sample(&peaks, "STEADY");
        }
        record_peaks(course, half == 0 ? "first half" : "second half", peaks);
    }
    if (leaves_old_messages) {
        struct connection unread = connect_reader("UNREAD");
        take(&unread, 0, BYTES);
    }
    detach();
    erase_hub("STEADY");
}

void keep_steady(void)
{
    run_steadily("steady", false);
    run_steadily("steady, old messages", true);
}
