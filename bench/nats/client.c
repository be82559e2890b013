/* NATS's own C client, with as many messages on their way as the bridge has. */
#include <stdio.h>

#include "message.h"
#include "nats_race.h"
#include "support.h"

static void publish_with_headers(jsCtx *context, const void *body, long number)
{
    char id[60];
    natsMsg *message;
    snprintf(id, sizeof id, "0123456789a.%ld", number);
    check_nats(natsMsg_Create(&message, stream_name, NULL, body, MESSAGE_BYTES));
    check_nats(natsMsgHeader_Set(message, "Nats-Msg-Id", id));
    check_nats(natsMsgHeader_Set(message, "Iqr-Written", "2026-01-01T00:00:00.000000000Z"));
    check_nats(natsMsgHeader_Set(message, "Iqr-Source", "NEAR"));
    check_nats(natsMsgHeader_Set(message, "Iqr-Journaled", "1"));
    check_nats(js_PublishMsgAsync(context, &message, NULL));
}

static void publish(jsCtx *context, const void *body, long number)
{
    (void)number;
    check_nats(js_PublishAsync(context, stream_name, body, MESSAGE_BYTES, NULL));
}

/* Message 0 is not timed. */
static double send_by(void (*way)(jsCtx *, const void *, long), int port, long count)
{
    jsCtx *context = connect_to(port);
    double start = 0;
    for (long number = 0; number <= count; number++) {
        way(context, stamped(number, MESSAGE_BYTES), number);
        if (number == 0 || number == count)
            check_nats(js_PublishAsyncComplete(context, NULL));
        if (number == 0)
            start = now();
    }
    return count / (now() - start);
}

static double send_plainly(int port, long count)
{
    return send_by(publish, port, count);
}

static double send_with_headers(int port, long count)
{
    return send_by(publish_with_headers, port, count);
}

static double receive(int port, long count)
{
    natsSubscription *subscription;
    jsSubOptions options;
    jsSubOptions_Init(&options);
    options.Stream = options.Consumer = stream_name;
    check_nats(js_PullSubscribe(&subscription, connect_to(port), stream_name, stream_name, NULL, &options, NULL));
    double start = now();
    for (long number = 0; number <= count;) {
        natsMsgList list;
        const long left = count + 1 - number;
        const natsStatus status =
            natsSubscription_Fetch(&list, subscription, left < PULLED_AT_ONCE ? left : PULLED_AT_ONCE, 1000, NULL);
        /* A cluster may drop a new consumer's first pull, which is not the client's fault. */
        if (status == NATS_TIMEOUT) {
            start = number == 0 ? now() : start;
            continue;
        }
        check_nats(status);
        for (int at = 0; at < list.Count; at++)
            check_message(natsMsg_GetData(list.Msgs[at]), natsMsg_GetDataLength(list.Msgs[at]), number++);
        check_nats(natsMsg_Ack(list.Msgs[list.Count - 1], NULL));
        natsMsgList_Destroy(&list);
    }
    return count / (now() - start);
}

const struct entrant plain_client = {"NATS client", send_plainly, receive};
const struct entrant client_with_headers = {"NATS client with IQR's headers", send_with_headers, receive};
