/* Servers of our own on loopback, with default settings and their files beside the journals. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "nats_race.h"
#include "support.h"

enum { MAX_SERVERS = 3 };

static pid_t servers[MAX_SERVERS];
static int ports[MAX_SERVERS];

void check_nats(natsStatus status)
{
    if (status != NATS_OK)
        fail("NATS: %s", natsStatus_GetText(status));
}

static void start_server(int number, int count, const int *routes)
{
    char name[20];
    snprintf(name, sizeof name, "nats%d.conf", number);
    FILE *file = fopen(in_memory(name), "w");
    must(file ? 0 : -1, "fopen");
    fprintf(file, "server_name: n%d\nlisten: 127.0.0.1:%d\n", number, ports[number]);
    fprintf(file, "jetstream { store_dir: \"%s/%d\" }\n", on_disk("nats"), number);
    if (count > 1)
        fprintf(file, "cluster { name: race, listen: 127.0.0.1:%d, routes: [nats://127.0.0.1:%d] }\n",
                routes[number], routes[(number + 1) % count]);
    must(fclose(file), "fclose");
    if ((servers[number] = fork_child()) == 0) {
        execlp("nats-server", "nats-server", "-l", "/dev/null", "-c", in_memory(name), NULL);
        must(-1, "nats-server");
    }
}

void start_servers(int count)
{
    int all[2 * MAX_SERVERS];
    find_free_ports(all, 2 * MAX_SERVERS);
    for (int number = 0; number < count; number++) {
        ports[number] = all[number];
        start_server(number, count, all + MAX_SERVERS);
    }
}

void stop_servers(void)
{
    for (int number = 0; number < MAX_SERVERS; number++)
        if (servers[number] && kill(servers[number], SIGKILL) == 0) {
            waitpid(servers[number], NULL, 0);
            servers[number] = 0;
        }
    shell("rm -r \"$IQR_QQQQ/nats\"");
}

jsCtx *connect_to(int port)
{
    char url[40];
    natsConnection *connection;
    jsOptions options;
    jsCtx *context;
    snprintf(url, sizeof url, "nats://127.0.0.1:%d", port);
    while (natsConnection_ConnectTo(&connection, url) != NATS_OK)
        pause_for(0.01);
    jsOptions_Init(&options);
    options.PublishAsync.MaxPending = ON_THEIR_WAY;
    options.PublishAsync.StallWait = 60000;
    check_nats(natsConnection_JetStream(&context, connection, &options));
    return context;
}

double renew_stream(int unused, long replicas)
{
    (void)unused;
    jsCtx *context = connect_to(ports[0]);
    jsOptions briefly;
    jsStreamConfig stream;
    jsConsumerConfig consumer;
    jsStreamInfo *info;
    jsOptions_Init(&briefly), jsStreamConfig_Init(&stream), jsConsumerConfig_Init(&consumer);
    briefly.Wait = 500;
    stream.Name = consumer.Durable = stream_name;
    stream.Replicas = replicas;
    consumer.AckPolicy = js_AckAll;
    consumer.MaxAckPending = 65536;
    /* A cluster refuses until it has its leaders. */
    jsStreamNamesList *earlier = NULL;
    for (natsStatus status; (status = js_StreamNames(&earlier, context, &briefly, NULL)) != NATS_OK && status != NATS_NOT_FOUND;)
        pause_for(0.05);
    for (int at = 0; earlier && at < earlier->Count; at++)
        check_nats(js_DeleteStream(context, earlier->List[at], NULL, NULL));
    while (js_AddStream(NULL, context, &stream, &briefly, NULL) != NATS_OK ||
           js_AddConsumer(NULL, context, stream_name, &consumer, &briefly, NULL) != NATS_OK)
        pause_for(0.05);
    while (js_GetStreamInfo(&info, context, stream_name, &briefly, NULL) != NATS_OK ||
           (replicas > 1 && !(info->Cluster && info->Cluster->Leader)))
        pause_for(0.05);
    return ports[replicas > 1 ? atoi(info->Cluster->Leader + 1) : 0];
}
