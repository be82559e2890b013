/* System V message queues, waiting in the kernel or polling. */
#include <stdlib.h>
#include <sys/msg.h>

#include "kernel.h"
#include "message.h"
#include "peer.h"
#include "support.h"

static int queues[CHANNELS], out, in, flags;

static void destroy(void)
{
    for (int channel = 0; channel < CHANNELS; channel++)
        msgctl(queues[channel], IPC_RMID, NULL);
}

static long create_with(const struct course *course, int call_flags)
{
    flags = call_flags;
    if (enter_own_ipc_namespace()) {
        set_ipc_limit("kernel/msgmax", MAX_MESSAGE_BYTES);
        set_ipc_limit("kernel/msgmnb", course->depth * course->message_bytes);
    }
    struct msginfo limits;
    must(msgctl(0, IPC_INFO, (struct msqid_ds *)&limits), "msgctl");
    if ((size_t)limits.msgmax < course->message_bytes || (size_t)limits.msgmnb < course->message_bytes)
        return -1;
    for (int channel = 0; channel < CHANNELS; channel++)
        queues[channel] = must(msgget(IPC_PRIVATE, 0600), "msgget");
    return limits.msgmnb / course->message_bytes;
}

static long create(const struct course *course)
{
    return create_with(course, 0);
}

static long create_polling(const struct course *course)
{
    return create_with(course, IPC_NOWAIT);
}

static void open_reader(int channel)
{
    in = queues[channel];
}

static void open_writer(int channel)
{
    out = queues[channel];
}

/* The type goes in the room before the body, which spares a copy. */
static void send_message(const void *body, size_t bytes)
{
    long *message = (long *)body - 1;
    *message = 1;
    while (msgsnd(out, message, bytes, flags) != 0)
        yield_after("msgsnd");
}

static const void *receive_message(size_t *bytes)
{
    ssize_t received;
    while ((received = msgrcv(in, inbox - sizeof(long), MAX_MESSAGE_BYTES, 0, flags)) < 0)
        yield_after("msgrcv");
    *bytes = received;
    return inbox;
}

#define SYSV_PEER(title, creator)                                                         \
    {                                                                                     \
        .name = title, .create = creator, .destroy = destroy, .open_reader = open_reader, \
        .open_writer = open_writer, .write = send_message, .read = receive_message,       \
    }

const struct peer peer_sysv = SYSV_PEER("System V queue", create);
const struct peer peer_sysv_polling = SYSV_PEER("System V queue, polling", create_polling);
