/* POSIX message queues, waiting in the kernel or polling. They have no acknowledgement. */
#include <errno.h>
#include <fcntl.h>
#include <mqueue.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "peer.h"

/* The writer and the reader inherit it. */
static mqd_t queue;

/* Raises this process's limit on queue memory as far as it may. */
static void raise_memory_limit(void)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    if (setrlimit(RLIMIT_MSGQUEUE, &limit) != 0 && getrlimit(RLIMIT_MSGQUEUE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_MSGQUEUE, &limit);
    }
}

/* The usual limit on depth is 10. In an IPC namespace of its own, which root may have, this
 * process can choose another and leave the system's setting alone. */
static void raise_depth_limit(long depth)
{
    if (unshare(CLONE_NEWIPC) != 0)
        return;
    FILE *setting = fopen("/proc/sys/fs/mqueue/msg_max", "w");
    if (setting) {
        fprintf(setting, "%ld\n", depth);
        fclose(setting);
    }
}

/* Takes the deepest queue that the kernel grants, up to the course's depth. */
static long create(const struct course *course, int flags)
{
    char name[32];
    snprintf(name, sizeof name, "/iqr-race-%ld", (long)getpid());
    raise_memory_limit();
    raise_depth_limit(course->depth);
    for (long depth = course->depth; depth > 0; depth--) {
        struct mq_attr limits = {.mq_maxmsg = depth, .mq_msgsize = course->message_bytes};
        queue = mq_open(name, O_RDWR | O_CREAT | O_EXCL | flags, 0600, &limits);
        if (queue != (mqd_t)-1) {
            mq_unlink(name);
            return depth;
        }
    }
    fail("mq_open: %s", strerror(errno));
}

static long create_blocking(const struct course *course)
{
    return create(course, 0);
}

static long create_polling(const struct course *course)
{
    return create(course, O_NONBLOCK);
}

static void destroy(void)
{
    mq_close(queue);
}

static void inherit(void)
{
}

static void pause_after(const char *call)
{
    if (errno != EAGAIN && errno != EINTR)
        fail("%s: %s", call, strerror(errno));
    sched_yield();
}

static void send_message(const void *body, size_t bytes)
{
    while (mq_send(queue, body, bytes, 0) != 0)
        pause_after("mq_send");
}

static const void *receive_message(size_t *bytes)
{
    static char body[MAX_MESSAGE_BYTES];
    ssize_t received;
    while ((received = mq_receive(queue, body, sizeof body, NULL)) < 0)
        pause_after("mq_receive");
    *bytes = received;
    return body;
}

#define POSIX_PEER(title, creator)                                                      \
    {                                                                                   \
        .name = title, .create = creator, .destroy = destroy, .open_writer = inherit,   \
        .open_reader = inherit, .write = send_message, .read = receive_message,         \
    }

const struct peer peer_posix_blocking = POSIX_PEER("POSIX queue, blocking", create_blocking);
const struct peer peer_posix_polling = POSIX_PEER("POSIX queue, polling", create_polling);
