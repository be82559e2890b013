/* The SAS calls. With the argument "server" the same goes through one. */
#include "services_support.h"

#include <pthread.h>
#include <sys/stat.h>
#include <time.h>

static const char *domain;
static int station, taker;
static iqr_sas_event event;

static int opened(const char *name, const char *mode, const char *attributes) {
    int queue;
    OK(iqr_sas_open, station, name, mode, attributes, &queue);
    return queue;
}

#define CANNOT_OPEN(wanted, ...) EXPECT(wanted, iqr_sas_open, station, __VA_ARGS__, &(int){0})
#define FINDS(queue, type) \
    (OK(iqr_sas_query, queue, &event), CHECK(event.etype == IQR_SAS_DELIVERY && event.message.msgtype == (type)))
#define TAKES(queue, type) (taker = (queue), FINDS(taker, type), OK(iqr_sas_recv, taker, NULL, 0))
#define IS_EMPTY(queue) (OK(iqr_sas_query, queue, &event), CHECK(event.etype == IQR_SAS_NO_MESSAGE))

static void put(int queue, int type) { OK(iqr_sas_send, queue, &(iqr_sas_message){.msgtype = type}); }

static void names(void) {
    const char *longest = "../ 32 bytes, with \xe9 and % in it";
    int other, theirs, ours = opened(longest, "delivery ", "dynperm");
    CHECK(strlen(longest) == 32);
    CANNOT_OPEN(INVALID, "123456789012345678901234567890123", "FETCH", "DYNTEMP");
    CANNOT_OPEN(INVALID, " ", "FETCH", "DYNTEMP");
    CANNOT_OPEN(INVALID, "q", "FETCH DELIVERY", "DYNTEMP");
    CANNOT_OPEN(INVALID, "q", "FETCH", "DYNTEMP,DYNPERM");
    CANNOT_OPEN(INVALID, "q", "FETCH", "SOON");
    CANNOT_OPEN(NO_QUEUE, "q", "FETCH", NULL);
    EXPECT(NO_QUEUE, iqr_sas_open_station, "c", "hub=absent", &other);
    EXPECT(INVALID, iqr_sas_open_station, "c", "port=1", &other);
    EXPECT(INVALID, iqr_sas_open_station, NULL, domain, &other);
    put(ours, 1);
    OK(iqr_sas_open_station, "Collection2", domain, &other);
    OK(iqr_sas_open, other, longest, "FETCH", "DYNPERM, POLL", &theirs);
    IS_EMPTY(theirs);
    OK(iqr_sas_close_station, other);
    EXPECT(INVALID, iqr_sas_query, theirs, &event);
    CHECK(event.etype == IQR_SAS_ERROR);
    TAKES(opened(longest, "FETCH", NULL), 1);
    EXPECT(INVALID, iqr_sas_query, ours, &event);
    EXPECT(INVALID, iqr_sas_send, ours, NULL);
    EXPECT(INVALID, iqr_sas_send, ours, &(iqr_sas_message){.value_count = 1});
    EXPECT(INVALID, iqr_sas_send, ours, &(iqr_sas_message){.values = &(iqr_sas_value){0}, .value_count = 1});
}

static void values(void) {
    int out = opened("values", "DELIVERY", "DYNTEMP"), in = opened("values", "FETCH", "POLL");
    iqr_sas_field header[] = {{"DESCRIPTOR", TEXT("coil")}, {"CORRELATOR", NUMBER(-0.1)}};
    iqr_sas_value sent[] = {NUMBER(1e300), {.kind = IQR_SAS_CHARACTER, .text = "a\0b", .length = 3}};
    char text[4] = "old";
    double number = 7, start = time(NULL);
    iqr_sas_variable right[] = {{.number = &number}, {.text = text, .size = 4}, {.number = &number}};
    iqr_sas_variable twins[] = {right[0], right[0]}, cramped[] = {right[0], {.text = text, .size = 3}};

    EXPECT(NO_MESSAGE, iqr_sas_recv, in, right, 2);
    OK(iqr_sas_send, out, &(iqr_sas_message){-70000, header, 2, NULL, 0, sent, 2});
    EXPECT(INVALID, iqr_sas_send, in, &(iqr_sas_message){0});
    FINDS(in, -70000);
    const iqr_sas_message *found = &event.message;
    CHECK(found->header_count == 2 && !strcmp(found->header[0].value.text, "coil"));
    CHECK(!strcmp(found->header[1].name, "CORRELATOR") && found->header[1].value.number == -0.1);
    CHECK(found->value_count == 2 && found->values[1].kind == IQR_SAS_CHARACTER && found->values[1].length == 3);
    CHECK(start - 1 <= event.queued_time && event.queued_time <= event.dequeued_time && event.dequeued_time < time(NULL) + 2);
    CHECK(event.origin[0] && !event.may_be_repeat);

    for (size_t count = 0; count < 4; count += 1 + (count == 1)) EXPECT(MISMATCH, iqr_sas_recv, in, right, count);
    EXPECT(MISMATCH, iqr_sas_recv, in, twins, 2);
    SAYS("value 2 is character");
    EXPECT(MISMATCH, iqr_sas_recv, in, right + 1, 2);
    EXPECT(TOO_LONG, iqr_sas_recv, in, cramped, 2);
    CHECK(number == 7 && !strcmp(text, "old"));
    FINDS(in, -70000);
    OK(iqr_sas_close, in, NULL);
    in = opened("values", "FETCH", "POLL");
    FINDS(in, -70000);
    CHECK(event.may_be_repeat);
    OK(iqr_sas_recv, in, right, 2);
    CHECK(number == 1e300 && !memcmp(text, "a\0b", 4));
    EXPECT(NO_MESSAGE, iqr_sas_recv, in, right, 2);
    IS_EMPTY(in);

    shell("iqr send SAS/Collection1/values --type 9 hi");
    FINDS(in, 9);
    OK(iqr_sas_recv, in, right + 1, 1);
    CHECK(!strcmp(text, "hi"));
    put(out, 5);
    FINDS(in, 5);
    OK(iqr_sas_complete, in);
    IS_EMPTY(in);
}

static void attachments(void) {
    int out = opened("files", "DELIVERY", "DYNPERM"), in = opened("files", "FETCH", "POLL");
    shell("mkdir work && seq 10000 >work/report && echo old >work/second");
    CHECK(chdir("work") == 0);
    iqr_sas_attachment sent[] = {{.name = "../escaped", .description = "hostile", .data = "x\n", .length = 2},
                                 {.path = "./report"}, {.path = "absent"}};
    EXPECT(FAILED, iqr_sas_send, out, &(iqr_sas_message){.attachments = sent, .attachment_count = 3});
    IS_EMPTY(in);
    EXPECT(TOO_LONG, iqr_sas_send, out, &(iqr_sas_message){.attachments = &(iqr_sas_attachment){.path = "/dev/zero"}, .attachment_count = 1});
    OK(iqr_sas_send, out, &(iqr_sas_message){.msgtype = 3, .attachments = sent, .attachment_count = 2});
    TAKES(in, 3);
    const iqr_sas_attachment *list = event.message.attachments;
    CHECK(event.message.attachment_count == 2 && !strcmp(list[0].name, "../escaped") && !strcmp(list[0].description, "hostile"));
    CHECK(!strcmp(list[1].name, "report") && list[1].length == 48894 && !list[1].path);
    EXPECT(INVALID, iqr_sas_accept, in, 0, NULL);
    EXPECT(INVALID, iqr_sas_accept, in, 0, ".");
    EXPECT(INVALID, iqr_sas_accept, in, 2, "third");
    EXPECT(FAILED, iqr_sas_accept, in, 0, "absent/first");
    OK(iqr_sas_accept, in, 0, "first");
    OK(iqr_sas_accept, in, 1, "second");
    shell("test $(cat first) = x && cmp report second && test $(ls -A | wc -l) = 3 && test ! -e ../escaped");
    shell("iqr peek SAS/Collection1/files >/dev/null");
    OK(iqr_sas_complete, in);
    EXPECT(NO_MESSAGE, iqr_sas_accept, in, 0, "first");
    IS_EMPTY(in);
    CHECK(chdir("..") == 0);
}

static void modes(void) {
    int out = opened("modes", "DELIVERY", "DYNTEMP MAXDEPTH=3 MAXMSGL=20"), browser = opened("modes", "BROWSE", "POLL");
    for (int type = 1; type <= 3; type++) put(out, type);
    EXPECT(FULL, iqr_sas_send, out, &(iqr_sas_message){0});
    TAKES(browser, 1);
    FINDS(browser, 2);
    TAKES(browser, 3);
    IS_EMPTY(browser);
    int one = opened("modes", "FETCH", NULL), two = opened("modes", "FETCH", NULL);
    CANNOT_OPEN(BUSY, "modes", "FETCHX", NULL);
    FINDS(one, 1);
    TAKES(two, 2);
    OK(iqr_sas_close, one, NULL);
    OK(iqr_sas_close, two, NULL);
    one = opened("modes", "FETCHX", NULL);
    CANNOT_OPEN(BUSY, "modes", "FETCH", NULL);
    TAKES(opened("modes", "BROWSE", NULL), 1);
    TAKES(one, 1);
    EXPECT(TOO_LONG, iqr_sas_send, out, &(iqr_sas_message){.values = &(iqr_sas_value)TEXT("twenty bytes in all"), .value_count = 1});
    put(out, 4);
    TAKES(browser, 4);
}

static void *waits_for_one(void *queue) {
    iqr_sas_event own;
    OK(iqr_sas_query, *(int *)queue, &own);
    CHECK(own.message.msgtype == 8);
    OK(iqr_sas_complete, *(int *)queue);
    EXPECT(NO_QUEUE, iqr_sas_query, *(int *)queue, &own);
    CHECK(own.etype == IQR_SAS_ERROR);
    return NULL;
}

static void waiting(void) {
    int out = opened("waiting", "DELIVERY", "DYNTEMP"), in[] = {opened("waiting", "FETCH", NULL), opened("waiting", "BROWSE", NULL)};
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, waits_for_one, &in[0]) == 0);
    pause_ms(100);
    put(out, 8);
    shell("while iqr peek SAS/Collection1/waiting >/dev/null 2>&1; do :; done");
    OK(iqr_sas_close, out, NULL);
    CHECK(pthread_join(thread, NULL) == 0);
    EXPECT(NO_QUEUE, iqr_sas_query, in[1], &event);
    /* Both have let go of its name. */
    IS_EMPTY(opened("waiting", "FETCH", "DYNTEMP POLL"));
    OK(iqr_sas_close, in[0], NULL);
}

static void lifetimes(void) {
    int queue = opened("temporary", "DELIVERY", "DYNTEMP");
    OK(iqr_sas_close, opened("temporary", "DELIVERY", "DYNTEMP"), "DELETE_PURGE");
    put(queue, 1);
    EXPECT(INVALID, iqr_sas_close, queue, "LATER");
    OK(iqr_sas_close, queue, NULL);
    CANNOT_OPEN(NO_QUEUE, "temporary", "FETCH", NULL);
    put(queue = opened("temporary", "DELIVERY", "DYNTEMP"), 2);
    OK(iqr_sas_close, queue, "SURVIVE");
    TAKES(opened("temporary", "FETCH", NULL), 2);

    put(queue = opened("permanent", "DELIVERY", "DYNPERM MSGPSIST"), 1);
    OK(iqr_sas_close, queue, NULL);
    EXPECT(NOT_DELETED, iqr_sas_close, opened("permanent", "BROWSE", NULL), "DELETE");
    TAKES(queue = opened("permanent", "FETCH", "HOLD"), 1);
    OK(iqr_sas_close, queue, "DELETE");
    CANNOT_OPEN(NO_QUEUE, "permanent", "FETCH", NULL);
    put(queue = opened("permanent", "DELIVERY", "DYNPERM"), 1);
    OK(iqr_sas_close, opened("permanent", "BROWSE", NULL), "delete_purge");
    EXPECT(NO_QUEUE, iqr_sas_send, queue, &(iqr_sas_message){0});
    CANNOT_OPEN(NO_QUEUE, "permanent", "FETCH", NULL);
    EXPECT(NO_QUEUE, iqr_sas_close, queue, "SURVIVE");
}

static void deaths(void) {
    int out = opened("deaths", "DELIVERY", "DYNPERM"), ready[2];
    put(out, 1);
    put(out, 2);
    CHECK(pipe(ready) == 0);
    pid_t fetcher = fork_child();
    if (fetcher == 0) {
        EXPECT(INVALID, iqr_sas_send, out, &(iqr_sas_message){0});
        OK(iqr_sas_open_station, "Collection1", domain, &station);
        opened("theirs", "FETCH", "DYNTEMP");
        opened("awaited", "DELIVERY", "DYNTEMP");
        int in = opened("deaths", "FETCHX", NULL);
        TAKES(in, 1);
        FINDS(in, 2);
        CHECK(write(ready[1], "", 1) == 1);
        pause();
    }
    CHECK(read(ready[0], &(char){0}, 1) == 1);
    int sender = opened("theirs", "DELIVERY", NULL), poller = opened("awaited", "FETCH", "POLL");
    put(sender, 1);
    IS_EMPTY(poller);
    kill_now(fetcher);
    /* Each finds out by itself: nothing else changes in the hub until both have. */
    for (int tries = 0; !iqr_sas_send(sender, &(iqr_sas_message){0}) + !iqr_sas_query(poller, &event); pause_ms(5))
        CHECK(tries++ < 2000);
    EXPECT(NO_QUEUE, iqr_sas_send, sender, &(iqr_sas_message){0});
    SAYS("has been deleted");
    EXPECT(NO_QUEUE, iqr_sas_query, poller, &event);
    CANNOT_OPEN(NO_QUEUE, "theirs", "FETCH", NULL);
    TAKES(opened("deaths", "FETCHX", NULL), 2);
}

static void server_restarts(void) {
    int temporary = opened("memory", "DELIVERY", "DYNTEMP"), out = opened("disk", "DELIVERY", "DYNPERM");
    int in = opened("disk", "FETCH", "POLL"), browser = opened("disk", "BROWSE", NULL);
    int stale = opened("memory", "BROWSE", NULL);
    static char text[131072];
    put(out, 1);
    put(out, 2);
    FINDS(in, 1);
    FINDS(browser, 1);
    cut_power();
    start_server("");
    FINDS(browser, 2);
    int rival = opened("disk", "FETCHX", NULL);
    EXPECT(BUSY, iqr_sas_recv, in, NULL, 0);
    OK(iqr_sas_close, rival, NULL);
    TAKES(in, 1);
    TAKES(in, 2);
    /* A later queue of the same name is not theirs. */
    put(opened("memory", "DELIVERY", "DYNPERM"), 7);
    EXPECT(NO_QUEUE, iqr_sas_send, temporary, &(iqr_sas_message){0});
    OK(iqr_sas_close, stale, "DELETE_PURGE");
    TAKES(opened("memory", "FETCH", NULL), 7);
    EXPECT(TOO_LONG, iqr_sas_send, out, &(iqr_sas_message){.attachments = &(iqr_sas_attachment){.data = text, .length = sizeof text}, .attachment_count = 1});
    SAYS("--buffer-size of 131072");
    IS_EMPTY(in);
}

int main(int argc, char **argv) {
    domain = choose_domain(argc, argv);
    OK(iqr_sas_open_station, "Collection1", domain, &station);
    names();
    values();
    attachments();
    modes();
    waiting();
    lifetimes();
    deaths();
    if (server) server_restarts();
    OK(iqr_sas_close_station, station);
    return 0;
}
