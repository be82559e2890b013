/* IQR through IBM MQ's calls. Every message gets a new id and the default context. */
#include <cmqc.h>
#include <sched.h>
#include <string.h>

#include "peer.h"
#include "support.h"

static MQHCONN manager;
static MQHOBJ queue;
static MQLONG code, reason, longest;
static MQMD md = {MQMD_DEFAULT};
static MQPMO pmo = {MQPMO_DEFAULT};
static MQGMO gmo = {MQGMO_DEFAULT};

static void check(const char *call)
{
    if (code != MQCC_OK)
        fail("%s gave reason %d", call, reason);
}

static long create(const struct course *course)
{
    longest = course->message_bytes;
    shell("crtmqm RACEQM >/dev/null && strmqm RACEQM >/dev/null && "
          "echo 'DEFINE QLOCAL(RACE) MAXDEPTH(%ld) DEFPSIST(%s)' | runmqsc RACEQM >/dev/null",
          course->depth ? course->depth : 999999999, course->durable ? "YES" : "NO");
    return course->depth;
}

static void destroy(void)
{
    shell("endmqm -i RACEQM >/dev/null && dltmqm RACEQM >/dev/null");
}

static void open_queue(MQLONG options)
{
    MQOD od = {MQOD_DEFAULT};
    strcpy(od.ObjectName, "RACE");
    MQCONN("RACEQM", &manager, &code, &reason);
    check("MQCONN");
    MQOPEN(manager, &od, options | MQOO_FAIL_IF_QUIESCING, &queue, &code, &reason);
    check("MQOPEN");
}

static void open_writer(int channel)
{
    (void)channel;
    open_queue(MQOO_OUTPUT);
    pmo.Options = MQPMO_NO_SYNCPOINT | MQPMO_NEW_MSG_ID | MQPMO_FAIL_IF_QUIESCING;
}

static void open_reader(int channel)
{
    (void)channel;
    open_queue(MQOO_INPUT_AS_Q_DEF);
    gmo.Version = MQGMO_VERSION_2;
    gmo.Options = MQGMO_NO_SYNCPOINT | MQGMO_WAIT | MQGMO_FAIL_IF_QUIESCING;
    gmo.WaitInterval = MQWI_UNLIMITED;
    gmo.MatchOptions = MQMO_NONE;
}

static void write_message(const void *body, size_t bytes)
{
    while (MQPUT(manager, queue, &md, &pmo, bytes, (void *)body, &code, &reason), reason == MQRC_Q_FULL)
        sched_yield();
    check("MQPUT");
}

static const void *read_message(size_t *bytes)
{
    MQLONG length;
    MQGET(manager, queue, &md, &gmo, longest, inbox, &length, &code, &reason);
    check("MQGET");
    *bytes = length;
    return inbox;
}

const struct peer peer_mqi = {
    .name = "IQR through MQI",
    .create = create,
    .destroy = destroy,
    .open_reader = open_reader,
    .open_writer = open_writer,
    .write = write_message,
    .read = read_message,
};
