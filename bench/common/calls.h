/* IQR's calls as the benchmarks make them: one hub for each process, and any failure is the end. */
#ifndef CALLS_H
#define CALLS_H

#include <descrip.h>
#include <iqr.h>
#include <p_entry.h>

struct connection {
    struct dsc$descriptor_s name;
    int index;
};

extern HBKDEF hub;

__attribute__((noreturn)) void fail_with_status(int status);

static inline void check(int status)
{
    if (!(status & 1))
        fail_with_status(status);
}

void check_pams(int32 status);
/* Gives the group the queues RACE1 to RACEcount, and no others. A depth of 0 is no limit. The kind is
 * 'P' for primary queues or 'S' for secondary ones. */
void define_pams_queues(int count, long depth, char kind);

void attach(const char *hub_name);
void detach(void);
/* A depth of 0 is no limit. */
void add_queue(const char *name, long depth, size_t message_bytes, int type);
void delete_queue(const char *name);
struct connection connect_writer(const char *name);
struct connection connect_reader(const char *name);
/* Makes a hub that has so many queues which nobody uses. */
void create_crowded_hub(const char *hub_name, int queues);

union descriptor {
    struct dsc$descriptor_s usual;
    struct dsc64$descriptor_s wide;
};

/* The usual form if the length fits it. */
static inline void describe(union descriptor *buffer, const void *bytes, size_t count)
{
    if (count <= 0xFFFF)
        buffer->usual = (struct dsc$descriptor_s){count, DSC$K_DTYPE_T, DSC$K_CLASS_S, (char *)bytes};
    else
        buffer->wide =
            (struct dsc64$descriptor_s){1, DSC$K_DTYPE_T, DSC$K_CLASS_S, -1, count, (char *)bytes};
}

static inline int try_write(struct connection *to, const void *body, size_t bytes)
{
    union descriptor buffer;
    describe(&buffer, body, bytes);
    return iqr_write_q(&hub, &to->name, &buffer, to->index);
}

/* `room` gets the header, and then the body. */
static inline void read_into(struct connection *from, void *room, size_t bytes)
{
    union descriptor buffer;
    describe(&buffer, room, bytes);
    check(iqr_read_qw(&hub, &from->name, &buffer, from->index));
}

static inline void acknowledge_read(struct connection *from)
{
    check(iqr_ack_read(&hub, &from->name, from->index));
}

#endif
