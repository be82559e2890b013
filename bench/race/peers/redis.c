/* Redis Streams with `appendfsync always`, on a server of our own that has only a Unix socket. */
#include <hiredis/hiredis.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "peer.h"
#include "support.h"

enum { START_SECONDS = 20, ID_BYTES = 48 };

static pid_t server;
static redisContext *link_to_server;
static bool is_batching;
static int unanswered;
/* The reader fetches many at a time, which the stream's list of pending entries makes safe. */
static redisReply *fetched;
static size_t next;
static char ids[BATCH][ID_BYTES];
static int unacknowledged;

static redisReply *checked(redisReply *reply)
{
    if (!reply || reply->type == REDIS_REPLY_ERROR)
        fail("Redis: %s", reply ? reply->str : link_to_server->errstr);
    return reply;
}

static void await_answers(void)
{
    for (void *reply = NULL; unanswered > 0; unanswered--) {
        redisGetReply(link_to_server, &reply);
        freeReplyObject(checked(reply));
    }
}

static void send_command(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    redisvAppendCommand(link_to_server, format, arguments);
    va_end(arguments);
    unanswered++;
    if (!is_batching)
        await_answers();
}

static void open_side(int channel)
{
    (void)channel;
    const double start = now();
    while ((link_to_server = redisConnectUnix(in_memory("redis")))->err) {
        if (now() - start > START_SECONDS)
            fail("Redis: %s", link_to_server->errstr);
        redisFree(link_to_server);
        pause_for(0.002);
    }
}

static long create(const struct course *course)
{
    must(mkdir(on_disk("redis"), 0700), "mkdir");
    if ((server = fork_child()) == 0) {
        must(chdir(on_disk("redis")), "chdir");
        execlp("redis-server", "redis-server", "--port", "0", "--unixsocket", in_memory("redis"),
               "--logfile", "/dev/null", "--save", "", "--appendonly", "yes", "--appendfsync",
               "always", "--auto-aof-rewrite-percentage", "0", NULL);
        must(-1, "redis-server");
    }
    open_side(0);
    send_command("XGROUP CREATE queue readers 0 MKSTREAM");
    redisFree(link_to_server);
    return course->depth;
}

static void destroy(void)
{
    kill(server, SIGKILL);
    waitpid(server, NULL, 0);
    unlink(in_memory("redis"));
    shell("rm -r \"$IQR_QQQQ/redis\"");
}

static void write_message(const void *body, size_t bytes)
{
    if (is_batching && unanswered == 0)
        send_command("MULTI");
    send_command("XADD queue * b %b", body, bytes);
}

static const void *read_message(size_t *bytes)
{
    if (!fetched || next == fetched->element[0]->element[1]->elements) {
        freeReplyObject(fetched);
        fetched = checked(redisCommand(
            link_to_server, "XREADGROUP GROUP readers one COUNT %d BLOCK 0 STREAMS queue >", BATCH));
        next = 0;
    }
    const redisReply *entry = fetched->element[0]->element[1]->element[next++];
    const redisReply *body = entry->element[1]->element[1];
    snprintf(ids[unacknowledged++], ID_BYTES, "%s", entry->element[0]->str);
    *bytes = body->len;
    return body->str;
}

static void acknowledge_all(void)
{
    const char *words[3 + BATCH] = {"XACK", "queue", "readers"};
    for (int i = 0; i < unacknowledged; i++)
        words[3 + i] = ids[i];
    redisReply *count = checked(redisCommandArgv(link_to_server, 3 + unacknowledged, words, NULL));
    if (count->integer != unacknowledged)
        fail("Redis: an acknowledgement was refused");
    freeReplyObject(count);
    unacknowledged = 0;
}

static void acknowledge(void)
{
    if (!is_batching)
        acknowledge_all();
}

static void begin(void)
{
    is_batching = true;
}

static void commit(void)
{
    if (unacknowledged > 0)
        return acknowledge_all();
    send_command("EXEC");
    await_answers();
}

const struct peer peer_redis = {
    .name = "Redis",
    .create = create,
    .destroy = destroy,
    .open_reader = open_side,
    .open_writer = open_side,
    .write = write_message,
    .read = read_message,
    .acknowledge = acknowledge,
    .begin = begin,
    .commit = commit,
};
