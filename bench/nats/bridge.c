/* A program on a queue, and `iqr bridge` between that and the stream. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "calls.h"
#include "message.h"
#include "nats_race.h"
#include "support.h"

static pid_t start_bridge(int port, int type, bool is_outgoing)
{
    FILE *file = fopen(in_memory("bridge.ini"), "w");
    must(file ? 0 : -1, "fopen");
    fprintf(file, "[GLOBAL]\nHub=BRIDGED\nNode=NEAR\nServers=127.0.0.1:%d\nTimeout=60\n", port);
    fprintf(file, "[%s]\nQueueName=Q\nSubject=%s\n", is_outgoing ? "OUTGOING" : "INCOMING", stream_name);
    if (!is_outgoing)
        fprintf(file, "Consumer=%s\n", stream_name);
    must(fclose(file), "fclose");
    create_crowded_hub("BRIDGED", 0);
    attach("BRIDGED");
    add_queue("Q", 0, MESSAGE_BYTES, type);
    const pid_t bridge = fork_child();
    if (bridge == 0) {
        dup2(must(open("/dev/null", O_WRONLY), "open"), STDERR_FILENO);
        execlp("iqr", "iqr", "bridge", in_memory("bridge.ini"), NULL);
        _exit(1);
    }
    return bridge;
}

static void stop_bridge(pid_t bridge)
{
    kill(bridge, SIGTERM);
    waitpid(bridge, NULL, 0);
    detach();
    shell("iqr destroy BRIDGED --yes");
}

static void await_empty(struct connection *queue)
{
    for (MQDDEF info; check(iqr_message_info(&hub, &queue->name, &info, queue->index)), info.mqd_q.Lcnt != 0;)
        pause_for(0.001);
}

/* Message 0 is not timed. */
static double send_from(int type, int port, long count)
{
    const pid_t bridge = start_bridge(port, type, true);
    struct connection writer = connect_writer("Q");
    check(try_write(&writer, stamped(0, MESSAGE_BYTES), MESSAGE_BYTES));
    await_empty(&writer);
    const double start = now();
    for (long number = 1; number <= count;) {
        check(iqr_begin_h(&hub));
        for (int left = BATCH; left > 0; left--)
            check(try_write(&writer, stamped(number++, MESSAGE_BYTES), MESSAGE_BYTES));
        check(iqr_commit_h(&hub));
    }
    await_empty(&writer);
    const double rate = count / (now() - start);
    stop_bridge(bridge);
    return rate;
}

/* The time includes the bridge's start. */
static double receive_on(int type, int port, long count)
{
    const pid_t bridge = start_bridge(port, type, false);
    const double start = now();
    struct connection reader = connect_reader("Q");
    HDRDEF *header = (HDRDEF *)inbox - 1;
    for (long number = 0; number <= count;) {
        check(iqr_begin_h(&hub));
        for (int left = BATCH; left > 0 && number <= count; left--) {
            read_into(&reader, header, sizeof *header + MESSAGE_BYTES);
            check_message(inbox, header->hdr$w_len, number++);
            acknowledge_read(&reader);
        }
        check(iqr_commit_h(&hub));
    }
    const double rate = count / (now() - start);
    stop_bridge(bridge);
    return rate;
}

static double send_journaled(int port, long count)
{
    return send_from(MQD_M_JOURNALED, port, count);
}

static double receive_journaled(int port, long count)
{
    return receive_on(MQD_M_JOURNALED, port, count);
}

static double send_in_memory(int port, long count)
{
    return send_from(0, port, count);
}

static double receive_in_memory(int port, long count)
{
    return receive_on(0, port, count);
}

const struct entrant bridge_journaled = {"IQR", send_journaled, receive_journaled};
const struct entrant bridge_in_memory = {"IQR in memory", send_in_memory, receive_in_memory};
