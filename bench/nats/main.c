/* docs/benchmarks.md gives the method. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "message.h"
#include "nats_race.h"
#include "support.h"

enum { MESSAGES = 200000, PATIENCE_SECONDS = 180 };

static const struct entrant *const entrants[] = {&bridge_journaled, &bridge_in_memory, &plain_client,
                                                 &client_with_headers};

char stream_name[20];

void check_message(const void *body, size_t bytes, long number)
{
    if (bytes != MESSAGE_BYTES || !is_whole(body, bytes) || stamp_of(body) != (uint64_t)number)
        fail("a message has come through NATS damaged, or out of order");
}

/* The client library's threads would not survive a fork, so the referee never uses it. */
static double apart(double (*step)(int, long), int port, long count)
{
    double *result = shared_memory(sizeof *result);
    if (fork_child() == 0) {
        alarm(PATIENCE_SECONDS);
        *result = step(port, count);
        _exit(0);
    }
    await_children(1, "NATS");
    const double value = *result;
    munmap(result, sizeof *result);
    return value;
}

static void race(int servers, const char *to, const char *from)
{
    const struct entrant *wanted[COUNT(entrants)];
    int count = 0;
    for (size_t at = 0; at < COUNT(entrants); at++)
        if (is_wanted(to, entrants[at]->name) || is_wanted(from, entrants[at]->name))
            wanted[count++] = entrants[at];
    if (count == 0)
        return;
    fprintf(stderr, "%s\n", to);
    const long messages = BATCH * (1 + (long)(MESSAGES * settings.share - 1) / BATCH);
    start_servers(servers);
    for (int round = 0; round < settings.rounds; round++)
        for (int place = 0; place < count; place++) {
            const struct entrant *entrant = wanted[(round + place) % count];
            snprintf(stream_name, sizeof stream_name, "RACE%d", round * count + place);
            const int port = apart(renew_stream, 0, servers);
            record(to, entrant->name, "rate", apart(entrant->send, port, messages));
            record(from, entrant->name, "rate", apart(entrant->receive, port, messages));
        }
    stop_servers();
}

int main(int argc, char **argv)
{
    read_settings(argc, argv);
    race(1, "NATS, to 1 server", "NATS, from 1 server");
    race(3, "NATS, to 3 servers", "NATS, from 3 servers");
    return 0;
}
