/* The bridge against a plain NATS client, on the same servers. */
#ifndef NATS_RACE_H
#define NATS_RACE_H

#include <nats/nats.h>

enum { MESSAGE_BYTES = 256, BATCH = 1000, ON_THEIR_WAY = 4096, PULLED_AT_ONCE = 8192 };

/* A stream with one subject and one consumer, all of this name. A cluster can mistake a stream for a
 * deleted one of the same name, so each turn has another. */
extern char stream_name[20];

/* Each step runs in a process of its own, connects to `port`, and gives its rate in messages a second. */
struct entrant {
    const char *name;
    double (*send)(int port, long count);
    double (*receive)(int port, long count);
};

extern const struct entrant bridge_journaled, bridge_in_memory, plain_client, client_with_headers;

void start_servers(int count);
void stop_servers(void);
/* Deletes earlier streams, makes this one, and gives the port of the stream's leader. */
double renew_stream(int unused, long replicas);

void check_nats(natsStatus status);
jsCtx *connect_to(int port);
/* Fails unless it is whole, and has that number. */
void check_message(const void *body, size_t bytes, long number);

#endif
