/* ZeroMQ's PUSH and PULL over ipc:// or tcp://. Each process has an I/O thread besides its own. */
#include <malloc.h>
#include <stdio.h>
#include <unistd.h>
#include <zmq.h>

#include "peer.h"
#include "support.h"

enum { KERNEL_BUFFER_BYTES = 4 << 20 };

static const char *const names[CHANNELS] = {"zeromq-out", "zeromq-back"};
static void *context, *out, *in;
static zmq_msg_t received;
static int depth, port;

static long create(const struct course *course)
{
    port = 0;
    return depth = course->depth;
}

static long create_on_tcp(const struct course *course)
{
    find_free_ports(&port, 1);
    return depth = course->depth;
}

static void destroy(void)
{
    for (int channel = 0; channel < CHANNELS; channel++)
        unlink(in_memory(names[channel]));
}

static void set(void *socket, int option, int value)
{
    must(zmq_setsockopt(socket, option, &value, sizeof value), "zmq_setsockopt");
}

static void *open_socket(int type, int channel, int (*join)(void *, const char *))
{
    /* It allocates each long message, and malloc would keep giving the pages back. */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 1 << 30);
    context = context ? context : zmq_ctx_new();
    void *socket = zmq_socket(context, type);
    set(socket, ZMQ_SNDHWM, depth);
    set(socket, ZMQ_RCVHWM, depth);
    set(socket, ZMQ_SNDBUF, KERNEL_BUFFER_BYTES);
    set(socket, ZMQ_IMMEDIATE, 1);
    char address[200];
    if (port)
        snprintf(address, sizeof address, "tcp://127.0.0.1:%d", port);
    else
        snprintf(address, sizeof address, "ipc://%s", in_memory(names[channel]));
    must(join(socket, address), address);
    return socket;
}

static void open_reader(int channel)
{
    in = open_socket(ZMQ_PULL, channel, zmq_bind);
    zmq_msg_init(&received);
}

static void open_writer(int channel)
{
    out = open_socket(ZMQ_PUSH, channel, zmq_connect);
    must(zmq_poll(&(zmq_pollitem_t){.socket = out, .events = ZMQ_POLLOUT}, 1, -1), "zmq_poll");
}

static void send_message(const void *body, size_t bytes)
{
    must(zmq_send(out, body, bytes, 0), "zmq_send");
}

/* This form lends ZeroMQ's own buffer, and so spares a copy. */
static const void *receive_message(size_t *bytes)
{
    *bytes = must(zmq_msg_recv(&received, in, 0), "zmq_msg_recv");
    return zmq_msg_data(&received);
}

/* Waits until what was sent has left. */
static void close_sockets(void)
{
    if (out)
        zmq_close(out);
    if (in)
        zmq_close(in);
    zmq_ctx_term(context);
}

#define ZEROMQ_PEER(creator)                                                                  \
    {                                                                                         \
        .name = "ZeroMQ", .create = creator, .destroy = destroy, .open_reader = open_reader,  \
        .open_writer = open_writer, .write = send_message, .read = receive_message,           \
        .close = close_sockets,                                                               \
    }

const struct peer peer_zeromq = ZEROMQ_PEER(create);
const struct peer peer_zeromq_tcp = ZEROMQ_PEER(create_on_tcp);
