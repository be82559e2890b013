/* IQR through MessageQ's calls, on the group that DMQ_BUS_ID and DMQ_GROUP_ID name. */
#include <p_return.h>
#include <p_symbol.h>
#include <sched.h>
#include <string.h>

#include "calls.h"
#include "peer.h"
#include "support.h"

static char queue_name[] = "RACE1";
static q_address queue = {.au.queue = 1};
static char delivery;
static short longest;
static struct PSB psb;

static long create(const struct course *course)
{
    delivery = course->durable ? PDEL_MODE_WF_DQF : PDEL_MODE_NN_MEM;
    longest = course->message_bytes;
    define_pams_queues(1, course->depth, 'P');
    return course->depth;
}

static void destroy(void)
{
    shell("iqu /delete=%s", queue_name);
}

static void open_writer(int channel)
{
    (void)channel;
    q_address own;
    check_pams(pams_attach_q(&(int32){PSYM_ATTACH_TEMPORARY}, &own));
}

static void open_reader(int channel)
{
    (void)channel;
    check_pams(pams_attach_q(&(int32){PSYM_ATTACH_BY_NAME}, &queue, NULL, queue_name,
                             &(int32){strlen(queue_name)}));
}

static void write_message(const void *body, size_t bytes)
{
    char priority = 0, uma = PDEL_UMA_DISC;
    short class = 1, type = 1, size = bytes;
    for (;;) {
        int32 status = pams_put_msg((char *)body, &priority, &queue, &class, &type, &delivery,
                                    &size, NULL, &psb, &uma);
        if (status == PAMS__SUCCESS)
            status = psb.del_psb_status;
        if (status != PAMS__EXCEEDQUOTA && status != PAMS__DQF_FULL)
            return check_pams(status);
        sched_yield();
    }
}

static const void *read_message(size_t *bytes)
{
    char priority = 0;
    q_address source;
    short class, type, length;
    int32 for_ever = 0;
    check_pams(pams_get_msgw((char *)inbox, &priority, &source, &class, &type, &longest, &length,
                             &for_ever, NULL, &psb));
    *bytes = length;
    return inbox;
}

/* A message in memory needs no confirmation. */
static void acknowledge(void)
{
    if (delivery == PDEL_MODE_WF_DQF)
        check_pams(pams_confirm_msg(psb.seq_number, &(int32){PAMS__SUCCESS}, &(char){PDEL_NO_JRN}));
}

const struct peer peer_pams = {
    .name = "IQR through PAMS",
    .create = create,
    .destroy = destroy,
    .open_reader = open_reader,
    .open_writer = open_writer,
    .write = write_message,
    .read = read_message,
    .acknowledge = acknowledge,
};
