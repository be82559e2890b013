/* A client of IQR's router, for a machine that has only a C89 compiler and sockets.
 * docs/router-clients.md describes it. It is under the MIT licence, as IQR is.
 *
 * Compile this file and link it in. For its declarations alone:
 *
 *     #define IQR_REMOTE_DECLARATIONS
 *     #include "iqr_remote.c"
 */
#if !defined IQR_REMOTE_DECLARATIONS && !defined _DEFAULT_SOURCE
#define _DEFAULT_SOURCE 1
#endif

/* Odd is success, as on VMS. */
#define IQR_REMOTE_SUCCESS 1
#define IQR_REMOTE_NOMESS 2
#define IQR_REMOTE_FULL 4
#define IQR_REMOTE_TOOLONG 6
#define IQR_REMOTE_REFUSED 8
#define IQR_REMOTE_NOLINK 10
#define IQR_REMOTE_UNKNOWN 12
#define IQR_REMOTE_BEHIND 14
#define IQR_REMOTE_INVARG 16

#define IQR_REMOTE_WRITE 1
#define IQR_REMOTE_READ 2

typedef struct iqr_remote iqr_remote;

typedef struct {
    unsigned long length;
    unsigned long sequence;
    unsigned type;
    int may_be_repeat;
    char source_node[65];
    unsigned char id[24];
} iqr_remote_info;

iqr_remote *iqr_remote_open(const char *host, unsigned port, int purpose, const char *queue,
                            const char *own_node, const char *stream);
void iqr_remote_patience(iqr_remote *link, unsigned seconds);
int iqr_remote_write(iqr_remote *link, const void *body, unsigned long length, unsigned type,
                     unsigned long tag);
int iqr_remote_last_tag(iqr_remote *link, unsigned long *tag);
int iqr_remote_read(iqr_remote *link, void *buffer, unsigned long size, unsigned wait_seconds,
                    iqr_remote_info *info);
int iqr_remote_ack(iqr_remote *link);
const char *iqr_remote_error(const iqr_remote *link);
void iqr_remote_close(iqr_remote *link);

#ifndef IQR_REMOTE_DECLARATIONS

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <sys/types.h>
#include <sys/time.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <arpa/inet.h>
#include <netdb.h>
#include <unistd.h>

/* Seconds after which a router that does not answer is given up. */
#ifndef IQR_REMOTE_SILENCE
#define IQR_REMOTE_SILENCE 15
#endif

#ifndef MSG_NOSIGNAL
#define MSG_NOSIGNAL 0
#endif

enum { OPEN = 1, OPENED, REFUSED, BATCH, CONFIRM, FETCH };
enum { CODE_FULL = 5, CODE_TOO_LONG, CODE_BUSY, CODE_CLOSING, CODE_PROTOCOL = 2 };
enum { FIELD_SOURCE_NODE = 1, FIELD_TYPE = 3 };
enum { FLAG_PINNED = 2, FLAG_SEEN = 4, PINNED_TYPE = 1 };
enum { VERSION = 1, HEADER_BYTES = 9, BATCH_HEAD_BYTES = 40, OPENED_BYTES = 55, ID_BYTES = 24 };
enum { USUAL_PATIENCE = 60, LONGEST_WAIT = 20, PIECE_BYTES = 8192 };
#define MAX_FRAME_BYTES 104900000UL
#define LOW_32 0xFFFFFFFFUL

typedef unsigned char byte;

struct iqr_remote {
    char host[256], queue[17], own_node[65], stream[161], error[400];
    unsigned port, patience;
    int purpose, socket, is_old_connection;
    /* The last frame, going or coming. */
    byte *frame;
    unsigned long room, payload_bytes;

    /* The stream's last message at the router, as far as we know. Its number is 0 for none. */
    unsigned long number, tag, max_body_bytes;
    /* Who wrote that message, and who we are. Two programs may have been given one name. */
    byte writer[8], own_id[8];
    int has_joined, is_behind, is_displaced;
    /* A message that was sent and not confirmed. Its number is 0 for none. */
    unsigned long unsure_number, unsure_checksum;

    /* The message that the caller has read, and whether this connection holds it. */
    byte id[ID_BYTES];
    int is_read, is_held;
    /* One that the caller is done with, though the router may not know. */
    byte done_id[ID_BYTES];
};

static void put(byte *at, unsigned long value, int bytes)
{
    for (; bytes > 0; bytes--, value >>= 8)
        *at++ = (byte)(value & 0xFF);
}

static unsigned long get(const byte *at, int bytes)
{
    unsigned long value = 0;
    while (bytes-- > 0)
        value = value << 8 | at[bytes];
    return value;
}

static byte *put_text(byte *at, const char *text)
{
    put(at, strlen(text), 2);
    memcpy(at + 2, text, strlen(text));
    return at + 2 + strlen(text);
}

static unsigned long add_to_crc(unsigned long crc, const byte *bytes, unsigned long count)
{
    int bit;
    for (crc ^= LOW_32; count > 0; count--)
        for (crc ^= *bytes++, bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320UL : 0);
    return crc ^ LOW_32;
}

static byte *payload(const iqr_remote *link)
{
    return link->frame + HEADER_BYTES;
}

static unsigned long frame_checksum(const iqr_remote *link)
{
    return add_to_crc(add_to_crc(0, link->frame + 4, 1), payload(link), link->payload_bytes);
}

static int fail(iqr_remote *link, int status, const char *what, const char *why)
{
    sprintf(link->error, "%.90s%s%.300s", what, *why ? ": " : "", why);
    return status;
}

static void hang_up(iqr_remote *link)
{
    if (link->socket >= 0)
        close(link->socket);
    link->socket = -1;
    link->is_held = 0;
}

static int lose(iqr_remote *link, const char *what, const char *why)
{
    fail(link, 0, what, why);
    hang_up(link);
    return IQR_REMOTE_NOLINK;
}

static int make_room(iqr_remote *link, unsigned long payload_bytes)
{
    if (HEADER_BYTES + payload_bytes > link->room) {
        byte *larger = (byte *)realloc(link->frame, HEADER_BYTES + payload_bytes);
        if (!larger)
            return 0;
        link->frame = larger;
        link->room = HEADER_BYTES + payload_bytes;
    }
    link->payload_bytes = payload_bytes;
    return 1;
}

/* A signal neither ends the wait nor starts it afresh. */
static int is_ready(const iqr_remote *link, int to_send, unsigned seconds)
{
    const time_t start = time(NULL);
    double waited = 0;
    for (; waited >= 0 && waited < seconds; waited = difftime(time(NULL), start)) {
        fd_set set;
        struct timeval limit;
        int count;
        FD_ZERO(&set);
        FD_SET(link->socket, &set);
        limit.tv_sec = (long)(seconds - waited);
        limit.tv_usec = 0;
        count = select(link->socket + 1, to_send ? NULL : &set, to_send ? &set : NULL, NULL, &limit);
        if (count > 0)
            return 1;
        if (count == 0 || errno != EINTR)
            break;
    }
    errno = ETIMEDOUT;
    return 0;
}

/* In pieces, since VMS moves at most 65,535 bytes in one call. */
static int transfer(iqr_remote *link, int to_send, byte *bytes, unsigned long count, unsigned seconds)
{
    while (count > 0) {
        size_t piece = count < PIECE_BYTES ? (size_t)count : PIECE_BYTES;
        long moved = -1;
        if (is_ready(link, to_send, seconds))
            moved = to_send ? send(link->socket, (char *)bytes, piece, MSG_NOSIGNAL)
                            : recv(link->socket, (char *)bytes, piece, 0);
        if (moved == 0)
            return lose(link, "the router closed the connection", "");
        if (moved < 0 && errno != EINTR && errno != EWOULDBLOCK)
            return lose(link, "cannot reach the router", strerror(errno));
        if (moved > 0) {
            bytes += moved;
            count -= moved;
        }
    }
    return IQR_REMOTE_SUCCESS;
}

static int take_refusal(iqr_remote *link, int sent_kind)
{
    char text[300];
    const int code = *payload(link);
    unsigned long at;
    for (at = 0; at + 3 < link->payload_bytes && at < sizeof text - 1; at++) {
        const byte letter = payload(link)[3 + at];
        text[at] = (char)(letter >= ' ' && letter <= '~' ? letter : '?');
    }
    text[at] = 0;
    lose(link, "the router refuses", text);
    /* It has not taken the message that it has just been sent. */
    if (sent_kind == BATCH)
        link->unsure_number = 0;
    if (code == CODE_BUSY || code == CODE_CLOSING || code == CODE_PROTOCOL)
        return IQR_REMOTE_NOLINK;
    return code == CODE_FULL ? IQR_REMOTE_FULL : code == CODE_TOO_LONG ? IQR_REMOTE_TOOLONG : IQR_REMOTE_REFUSED;
}

/* Sends the payload that is in place, and puts the answer there. */
static int exchange(iqr_remote *link, int kind, int answer, unsigned long least_bytes, unsigned wait_seconds)
{
    put(link->frame, link->payload_bytes, 4);
    link->frame[4] = (byte)kind;
    put(link->frame + 5, frame_checksum(link), 4);
    if (!(transfer(link, 1, link->frame, HEADER_BYTES + link->payload_bytes, IQR_REMOTE_SILENCE) & 1) ||
        !(transfer(link, 0, link->frame, HEADER_BYTES, wait_seconds + IQR_REMOTE_SILENCE) & 1))
        return IQR_REMOTE_NOLINK;
    if ((link->frame[4] != answer && link->frame[4] != REFUSED) || get(link->frame, 4) > MAX_FRAME_BYTES)
        return lose(link, "the peer does not speak IQR's protocol", "");
    if (!make_room(link, get(link->frame, 4)))
        return lose(link, "there is no memory for the message", "");
    if (!(transfer(link, 0, payload(link), link->payload_bytes, IQR_REMOTE_SILENCE) & 1))
        return IQR_REMOTE_NOLINK;
    if (get(link->frame + 5, 4) != frame_checksum(link) ||
        link->payload_bytes < (link->frame[4] == REFUSED ? 3 : least_bytes))
        return lose(link, "a frame was damaged on its way", "");
    return link->frame[4] == REFUSED ? take_refusal(link, kind) : IQR_REMOTE_SUCCESS;
}

static int dial(iqr_remote *link)
{
    struct sockaddr_in address;
    struct hostent *entry;
    int yes = 1;
    memset(&address, 0, sizeof address);
    address.sin_family = AF_INET;
    address.sin_port = htons((unsigned short)link->port);
    address.sin_addr.s_addr = inet_addr(link->host);
    if ((address.sin_addr.s_addr & LOW_32) == LOW_32) {
        entry = gethostbyname(link->host);
        if (!entry || entry->h_addrtype != AF_INET)
            return lose(link, "cannot find the host", link->host);
        memcpy(&address.sin_addr, entry->h_addr_list[0], sizeof address.sin_addr);
    }
    link->socket = socket(AF_INET, SOCK_STREAM, 0);
    if (link->socket >= FD_SETSIZE)
        return lose(link, "too many files are open", "");
    /* The socket never blocks. A connection that is refused shows at the first send. */
    if (link->socket < 0 || ioctl(link->socket, FIONBIO, &yes) < 0 ||
        (connect(link->socket, (struct sockaddr *)&address, sizeof address) < 0 && errno != EINPROGRESS &&
         errno != EWOULDBLOCK && errno != EINTR))
        return lose(link, "cannot connect", strerror(errno));
    setsockopt(link->socket, IPPROTO_TCP, TCP_NODELAY, (char *)&yes, sizeof yes);
    return IQR_REMOTE_SUCCESS;
}

static int join(iqr_remote *link)
{
    byte greeting[4], *end;
    unsigned long number;
    int status;
    link->is_old_connection = link->socket >= 0;
    if (link->is_old_connection)
        return IQR_REMOTE_SUCCESS;
    memcpy(greeting, "IQRP", sizeof greeting);
    if (!(dial(link) & 1) || !(transfer(link, 1, greeting, sizeof greeting, IQR_REMOTE_SILENCE) & 1))
        return IQR_REMOTE_NOLINK;
    /* A full queue is to be refused, and there are no heartbeats. */
    put(payload(link), VERSION, 2);
    payload(link)[2] = (byte)link->purpose;
    payload(link)[3] = 1;
    put(payload(link) + 4, 0, 4);
    end = put_text(put_text(put_text(payload(link) + 8, link->own_node), link->queue), link->stream);
    link->payload_bytes = end - payload(link);
    status = exchange(link, OPEN, OPENED, OPENED_BYTES, 0);
    if (status & 1) {
        number = get(payload(link) + 23, 4);
        link->is_behind |= number < link->number && link->number != LOW_32;
        link->is_displaced |= link->has_joined && number > 0 && number >= link->number &&
                              memcmp(payload(link) + 7, link->writer, 8) != 0 &&
                              memcmp(payload(link) + 7, link->own_id, 8) != 0;
        link->has_joined = 1;
        memcpy(link->writer, payload(link) + 7, 8);
        link->number = number;
        link->tag = get(payload(link) + 15, 4);
        link->max_body_bytes = get(payload(link) + 3, 4);
    }
    return status;
}

/* An old connection may have died long ago, so it costs no patience. */
static int is_worth_retry(const iqr_remote *link, int status, time_t start, int *tries)
{
    if (status != IQR_REMOTE_NOLINK ||
        (!link->is_old_connection && difftime(time(NULL), start) >= link->patience))
        return 0;
    if (++*tries > 2)
        sleep(1);
    return 1;
}

static int copy_name(char *to, size_t room, const char *name)
{
    const char *at;
    for (at = name; at && *at > ' ' && *at <= '~'; at++)
        continue;
    if (!at || *at || at == name || strlen(name) >= room)
        return 0;
    strcpy(to, name);
    return 1;
}

iqr_remote *iqr_remote_open(const char *host, unsigned port, int purpose, const char *queue,
                            const char *own_node, const char *stream)
{
    static unsigned long links;
    iqr_remote *link = (iqr_remote *)calloc(1, sizeof *link);
    if (!link)
        return NULL;
    put(link->own_id, (unsigned long)time(NULL) ^ ++links << 24, 4);
    put(link->own_id + 4, (unsigned long)getpid(), 4);
    link->socket = -1;
    link->port = port ? port : 3000;
    link->purpose = purpose;
    link->patience = USUAL_PATIENCE;
    if ((purpose == IQR_REMOTE_WRITE || purpose == IQR_REMOTE_READ) && port <= 65535U &&
        copy_name(link->host, sizeof link->host, host) &&
        copy_name(link->queue, sizeof link->queue, queue) &&
        copy_name(link->own_node, sizeof link->own_node, own_node) &&
        copy_name(link->stream, sizeof link->stream, stream) && make_room(link, 1024))
        return link;
    iqr_remote_close(link);
    return NULL;
}

void iqr_remote_patience(iqr_remote *link, unsigned seconds)
{
    link->patience = seconds;
}

const char *iqr_remote_error(const iqr_remote *link)
{
    return link->error;
}

void iqr_remote_close(iqr_remote *link)
{
    if (link) {
        hang_up(link);
        free(link->frame);
        free(link);
    }
}

static int write_once(iqr_remote *link, const byte *body, unsigned long length, unsigned type, unsigned long tag)
{
    const unsigned long fields_bytes = type ? 5 : 0;
    const unsigned long checksum = add_to_crc((tag ^ type) & LOW_32, body, length);
    int status = link->is_displaced ? IQR_REMOTE_SUCCESS : join(link);
    byte *at;
    if (!(status & 1))
        return status;
    if (link->is_displaced) {
        status = link->unsure_number ? IQR_REMOTE_UNKNOWN : IQR_REMOTE_REFUSED;
        link->unsure_number = 0;
        hang_up(link);
        return fail(link, status, "another program writes under this node's and stream's name", "");
    }
    if (link->unsure_number && link->unsure_number == link->number && link->unsure_checksum == checksum) {
        link->unsure_number = 0;
        return IQR_REMOTE_SUCCESS;
    }
    link->unsure_number = 0;
    if (link->is_behind) {
        link->is_behind = 0;
        return fail(link, IQR_REMOTE_BEHIND, "the router's hub has lost messages that it had confirmed", "");
    }
    if (length > link->max_body_bytes || !make_room(link, BATCH_HEAD_BYTES + fields_bytes + length)) {
        /* The next connection learns whether the limit has been raised. */
        hang_up(link);
        return fail(link, IQR_REMOTE_TOOLONG, "the message is too long for the queue", "");
    }
    link->unsure_number = link->number % LOW_32 + 1;
    link->unsure_checksum = checksum;

    /* Our id travels as the queue's and the tag as the epoch, which the router keeps with the number. */
    at = (byte *)memset(payload(link), 0, BATCH_HEAD_BYTES);
    memcpy(at, link->own_id, 8);
    put(at + 8, tag, 4);
    put(at + 16, link->unsure_number, 4);
    at[32] = (byte)(type == PINNED_TYPE ? FLAG_PINNED : 0);
    put(at + 34, fields_bytes, 2);
    put(at + 36, length, 4);
    at += BATCH_HEAD_BYTES;
    if (type) {
        at[0] = FIELD_TYPE;
        put(at + 1, 2, 2);
        put(at + 3, type, 2);
    }
    if (length > 0)
        memcpy(at + fields_bytes, body, length);
    status = exchange(link, BATCH, CONFIRM, 4, 0);
    if (status & 1) {
        memcpy(link->writer, link->own_id, 8);
        link->number = link->unsure_number;
        link->tag = tag & LOW_32;
    }
    if (status != IQR_REMOTE_NOLINK)
        link->unsure_number = 0;
    return status;
}

int iqr_remote_write(iqr_remote *link, const void *body, unsigned long length, unsigned type,
                     unsigned long tag)
{
    const time_t start = time(NULL);
    int status, tries = 0;
    if (link->purpose != IQR_REMOTE_WRITE || type > 65535U || length > MAX_FRAME_BYTES)
        return fail(link, IQR_REMOTE_INVARG, "the link is for reading, or the type or length is out of range", "");
    do
        status = write_once(link, (const byte *)body, length, type, tag);
    while (is_worth_retry(link, status, start, &tries));
    return link->unsure_number ? IQR_REMOTE_UNKNOWN : status;
}

int iqr_remote_last_tag(iqr_remote *link, unsigned long *tag)
{
    const time_t start = time(NULL);
    int status, tries = 0;
    do
        status = join(link);
    while (is_worth_retry(link, status, start, &tries));
    if (status & 1 && link->number == 0)
        return fail(link, IQR_REMOTE_NOMESS, "the stream has had no message", "");
    *tag = link->tag;
    return status;
}

static int confirm(iqr_remote *link)
{
    int status;
    link->payload_bytes = 4;
    put(payload(link), 1, 4);
    status = exchange(link, CONFIRM, CONFIRM, 4, 0);
    link->is_held = 0;
    return status;
}

/* Holds the next message that the caller is not done with, and leaves it in the frame. */
static int fetch(iqr_remote *link, unsigned wait_seconds)
{
    int status;
    /* That puts a held message back, so it comes again. */
    if (link->is_held)
        hang_up(link);
    for (status = join(link); status & 1; status = confirm(link)) {
        link->payload_bytes = 8;
        put(payload(link), 1, 4);
        put(payload(link) + 4, 1000UL * wait_seconds, 4);
        status = exchange(link, FETCH, BATCH, 16, wait_seconds);
        if (!(status & 1))
            break;
        if (link->payload_bytes == 16)
            return fail(link, IQR_REMOTE_NOMESS, "the queue has no message", "");
        if (link->payload_bytes < BATCH_HEAD_BYTES ||
            link->payload_bytes - BATCH_HEAD_BYTES < get(payload(link) + 34, 2) ||
            link->payload_bytes - BATCH_HEAD_BYTES - get(payload(link) + 34, 2) != get(payload(link) + 36, 4))
            return lose(link, "a batch is malformed", "");
        link->is_held = 1;
        if (memcmp(payload(link), link->done_id, ID_BYTES) != 0)
            break;
    }
    return status;
}

static void describe(const byte *batch, iqr_remote_info *info)
{
    const byte *field = batch + BATCH_HEAD_BYTES, *end = field + get(batch + 34, 2);
    unsigned long bytes;
    memset(info, 0, sizeof *info);
    memcpy(info->id, batch, ID_BYTES);
    info->sequence = get(batch + 16, 4);
    info->may_be_repeat = (batch[32] & FLAG_SEEN) != 0;
    info->length = get(batch + 36, 4);
    for (; end - field >= 3 && (bytes = get(field + 1, 2)) <= (unsigned long)(end - field - 3); field += 3 + bytes) {
        if (field[0] == FIELD_TYPE && bytes >= 2)
            info->type = (unsigned)get(field + 3, 2);
        if (field[0] == FIELD_SOURCE_NODE)
            memcpy(info->source_node, field + 3, bytes < sizeof info->source_node ? bytes : sizeof info->source_node - 1);
    }
}

int iqr_remote_read(iqr_remote *link, void *buffer, unsigned long size, unsigned wait_seconds,
                    iqr_remote_info *info)
{
    int status;
    if (link->purpose != IQR_REMOTE_READ)
        return fail(link, IQR_REMOTE_INVARG, "the link is for writing", "");
    link->is_read = 0;
    /* Short waits stand in for heartbeats. */
    do {
        const unsigned wait = wait_seconds < LONGEST_WAIT ? wait_seconds : LONGEST_WAIT;
        const time_t start = time(NULL);
        int tries = 0;
        do
            status = fetch(link, wait);
        while (is_worth_retry(link, status, start, &tries));
        wait_seconds -= wait;
    } while (status == IQR_REMOTE_NOMESS && wait_seconds > 0);
    if (!(status & 1))
        return status;
    describe(payload(link), info);
    if (info->length > size)
        return fail(link, IQR_REMOTE_TOOLONG, "the message is too long for the buffer", "");
    if (info->length > 0)
        memcpy(buffer, payload(link) + link->payload_bytes - info->length, info->length);
    memcpy(link->id, info->id, ID_BYTES);
    link->is_read = 1;
    return IQR_REMOTE_SUCCESS;
}

int iqr_remote_ack(iqr_remote *link)
{
    const time_t start = time(NULL);
    int status, tries = 0;
    if (!link->is_read)
        return fail(link, IQR_REMOTE_INVARG, "no message has been read", "");
    link->is_read = 0;
    memcpy(link->done_id, link->id, ID_BYTES);
    status = confirm(link);
    if (status & 1)
        return status;
    /* If the message is still there, fetching acknowledges it. */
    do
        status = fetch(link, 0);
    while (is_worth_retry(link, status, start, &tries));
    if (link->is_held)
        hang_up(link);
    return status & 1 || status == IQR_REMOTE_NOMESS ? IQR_REMOTE_SUCCESS : IQR_REMOTE_UNKNOWN;
}

#endif
