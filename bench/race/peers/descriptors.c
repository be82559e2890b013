/* Pipes and Unix sockets, with one call for each message. */
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "peer.h"
#include "support.h"

enum { READING_END, WRITING_END, SOCKET_BYTES_PER_MESSAGE = 512 };

static int ends[CHANNELS][2], out, in;
static size_t message_bytes;

static void destroy(void)
{
    for (int channel = 0; channel < CHANNELS; channel++) {
        close(ends[channel][READING_END]);
        close(ends[channel][WRITING_END]);
    }
}

static long create_pipes(const struct course *course)
{
    message_bytes = course->message_bytes;
    for (int channel = 0; channel < CHANNELS; channel++) {
        must(pipe(ends[channel]), "pipe");
        long room = course->depth * message_bytes;
        while (room > fcntl(ends[channel][0], F_GETPIPE_SZ) && fcntl(ends[channel][0], F_SETPIPE_SZ, room) < 0)
            room /= 2;
    }
    return fcntl(ends[0][0], F_GETPIPE_SZ) / message_bytes;
}

static long create_sockets(const struct course *course)
{
    message_bytes = course->message_bytes;
    /* The kernel doubles the size, and counts its own bookkeeping against that. */
    const int each = message_bytes + SOCKET_BYTES_PER_MESSAGE, wanted = course->depth * each;
    int granted;
    for (int channel = 0; channel < CHANNELS; channel++) {
        must(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends[channel]), "socketpair");
        const int end = ends[channel][WRITING_END];
        if (setsockopt(end, SOL_SOCKET, SO_SNDBUFFORCE, &wanted, sizeof wanted) != 0)
            setsockopt(end, SOL_SOCKET, SO_SNDBUF, &wanted, sizeof wanted);
        getsockopt(end, SOL_SOCKET, SO_SNDBUF, &granted, &(socklen_t){sizeof granted});
    }
    if (granted >= each)
        return granted / each;
    destroy();
    return -1;
}

static void open_reader(int channel)
{
    in = ends[channel][READING_END];
}

static void open_writer(int channel)
{
    out = ends[channel][WRITING_END];
}

static void write_message(const void *body, size_t bytes)
{
    for (size_t done = 0; done < bytes;)
        done += must(write(out, (const char *)body + done, bytes - done), "write");
}

/* A pipe has no boundaries, so its reader must know the length. */
static const void *read_message(size_t *bytes)
{
    for (*bytes = 0; *bytes < message_bytes;)
        *bytes += must(read(in, inbox + *bytes, message_bytes - *bytes), "read");
    return inbox;
}

#define DESCRIPTOR_PEER(title, creator)                                                   \
    {                                                                                     \
        .name = title, .create = creator, .destroy = destroy, .open_reader = open_reader, \
        .open_writer = open_writer, .write = write_message, .read = read_message,         \
    }

const struct peer peer_pipe = DESCRIPTOR_PEER("Pipe", create_pipes);
const struct peer peer_socket = DESCRIPTOR_PEER("Unix socket", create_sockets);
