/* POSIX message queues, waiting in the kernel or polling. */
#include <fcntl.h>
#include <mqueue.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "kernel.h"
#include "message.h"
#include "peer.h"

static mqd_t queues[CHANNELS], out, in;
static int opened;

static void raise_limits(const struct course *course)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    if (setrlimit(RLIMIT_MSGQUEUE, &limit) != 0 && getrlimit(RLIMIT_MSGQUEUE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_MSGQUEUE, &limit);
    }
    if (enter_own_ipc_namespace()) {
        set_ipc_limit("fs/mqueue/msg_max", course->depth);
        set_ipc_limit("fs/mqueue/msgsize_max", MAX_MESSAGE_BYTES);
    }
}

static void destroy(void)
{
    while (opened > 0)
        mq_close(queues[--opened]);
}

/* Takes the deepest queues that the kernel grants, up to the course's depth. */
static long create_with(const struct course *course, int flags)
{
    const int channels = course->shape == STREAM ? 1 : CHANNELS;
    char name[32];
    snprintf(name, sizeof name, "/iqr-race-%ld", (long)getpid());
    raise_limits(course);
    for (long depth = course->depth; depth > 0; depth--, destroy()) {
        struct mq_attr limits = {.mq_maxmsg = depth, .mq_msgsize = course->message_bytes};
        while ((queues[opened] = mq_open(name, O_RDWR | O_CREAT | O_EXCL | flags, 0600, &limits)) >= 0) {
            mq_unlink(name);
            if (++opened == channels)
                return depth;
        }
    }
    return -1;
}

static long create(const struct course *course)
{
    return create_with(course, 0);
}

static long create_polling(const struct course *course)
{
    return create_with(course, O_NONBLOCK);
}

static void open_reader(int channel)
{
    in = queues[channel];
}

static void open_writer(int channel)
{
    out = queues[channel];
}

static void send_message(const void *body, size_t bytes)
{
    while (mq_send(out, body, bytes, 0) != 0)
        yield_after("mq_send");
}

static const void *receive_message(size_t *bytes)
{
    ssize_t received;
    while ((received = mq_receive(in, (char *)inbox, MAX_MESSAGE_BYTES, NULL)) < 0)
        yield_after("mq_receive");
    *bytes = received;
    return inbox;
}

#define POSIX_PEER(title, creator)                                                        \
    {                                                                                     \
        .name = title, .create = creator, .destroy = destroy, .open_reader = open_reader, \
        .open_writer = open_writer, .write = send_message, .read = receive_message,       \
    }

const struct peer peer_posix = POSIX_PEER("POSIX queue", create);
const struct peer peer_posix_polling = POSIX_PEER("POSIX queue, polling", create_polling);
