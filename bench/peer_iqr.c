/* IQR through its C calls, on the hub that IQRHUB names. */
#include <descrip.h>
#include <iqr.h>
#include <sched.h>

#include "peer.h"

static $DESCRIPTOR(queue, "RACE");
static HBKDEF hub;
static int qidx;

static void check(int status)
{
    if (!(status & 1))
        fail("%s\n%s", iqr_status_text(status), iqr_error_detail());
}

/* The referee is never attached when it forks: a child cannot use its parent's handles. */
static long create(const struct course *course)
{
    const int type = course->durable ? MQD_M_JOURNALED : 0;
    check(iqr_attach_h(&hub));
    check(iqr_add_message_q(&hub, &queue, course->depth, 0, type, course->message_bytes));
    check(iqr_disconnect_h(&hub));
    return course->depth;
}

static void destroy(void)
{
    check(iqr_attach_h(&hub));
    check(iqr_delete_q(&hub, &queue));
    check(iqr_disconnect_h(&hub));
}

static void open_writer(void)
{
    check(iqr_attach_h(&hub));
    check(iqr_connect_write(&hub, &queue, &qidx));
}

static void open_reader(void)
{
    check(iqr_attach_h(&hub));
    check(iqr_connect_read(&hub, &queue, EFN_C_ENF, &qidx));
}

static void write_message(const void *body, size_t bytes)
{
    struct dsc$descriptor_s buffer = {bytes, DSC$K_DTYPE_T, DSC$K_CLASS_S, (char *)body};
    int status;
    while ((status = iqr_write_q(&hub, &queue, &buffer, qidx)) == QUE_MQDFULL)
        sched_yield();
    check(status);
}

static const void *read_message(size_t *bytes)
{
    static struct {
        HDRDEF header;
        char body[MAX_MESSAGE_BYTES];
    } message;
    static struct dsc$descriptor_s buffer = {sizeof message, DSC$K_DTYPE_T, DSC$K_CLASS_S,
                                             (char *)&message};
    check(iqr_read_qw(&hub, &queue, &buffer, qidx));
    *bytes = message.header.hdr$w_len;
    return message.body;
}

static void acknowledge(void)
{
    check(iqr_ack_read(&hub, &queue, qidx));
}

const struct peer peer_iqr = {
    .name = "IQR",
    .offers_durability = true,
    .create = create,
    .destroy = destroy,
    .open_writer = open_writer,
    .open_reader = open_reader,
    .write = write_message,
    .read = read_message,
    .acknowledge = acknowledge,
};
