/* Groups 1 and 2 on two hosts, which are two folders of hubs with a router each. */
#include "pams_support.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/wait.h>

static pid_t routers[3];
static int ports[3], router_group;

static void move_to_host(int group) {
    char text[40];
    snprintf(text, sizeof text, "host%d", group);
    setenv("IQR_QQQQ", text, 1);
    snprintf(text, sizeof text, "%d", group);
    setenv("DMQ_GROUP_ID", text, 1);
}

static void be_router(void) {
    char name[40];
    move_to_host(router_group);
    snprintf(name, sizeof name, "router%d.ini", router_group);
    FILE *file = fopen(name, "w");
    fprintf(file, "[GLOBAL]\nNode=host%d\nListen=127.0.0.1\nPort=%d\n[INCOMING]\nGroup=%d\n", router_group,
            ports[router_group], router_group);
    /* The second is slow to retry, so only the first one's call can bring its link up. */
    fprintf(file, "[OUTGOING]\nGroup=%d\nRemoteNode=127.0.0.1:%d\nRetryTimer=%s\n", 3 - router_group,
            ports[3 - router_group], router_group == 1 ? "30ms" : "60");
    CHECK(fclose(file) == 0 && freopen("routers.log", "a", stderr));
    execlp("tcpiqr", "tcpiqr", name, NULL);
    _exit(1);
}

static void start_router(int group) {
    router_group = group;
    routers[group] = spawn(be_router);
}

static void kill_router(int group) {
    kill(routers[group], SIGKILL);
    waitpid(routers[group], NULL, 0);
}

static void await_link(const char *state) {
    char command[200];
    snprintf(command, sizeof command,
             "until lstrtr router1.ini 2>/dev/null | grep -q '^GROUP_1_TO_2.* %s'; do sleep 0.02; done", state);
    shell(command);
}

static void set_up_hosts(void) {
    int probes[3];
    for (int group = 2; group >= 1; group--) {
        struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
        probes[group] = socket(AF_INET, SOCK_STREAM, 0);
        CHECK(bind(probes[group], (struct sockaddr *)&address, sizeof address) == 0);
        CHECK(getsockname(probes[group], (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0);
        ports[group] = ntohs(address.sin_port);
        move_to_host(group);
        load_group(group);
    }
    close(probes[1]);
    close(probes[2]);
}

static void join_hosts(void) {
    set_up_hosts();
    start_router(2);
    start_router(1);
    await_link("A");
}

static void answer_requests(void) {
    move_to_host(2);
    primary(ACTIVE);
    for (await(0, TYPE); !HAS("end"); await(0, TYPE)) {
        SAME(1, got.source.au.group);
        SAME(CLASS, got.class);
        if (got.psb.del_psb_status == PAMS__CONFIRMREQ) confirm();
        post(got.source.all, got.body);
    }
}

static void requests_get_replies_and_reports(void) {
    join_hosts();
    const pid_t server = spawn(answer_requests);
    primary(0);
    const struct { char mode; int32 outcome; } puts[] = {
        {PDEL_MODE_NN_MEM, PAMS__SUCCESS},  {PDEL_MODE_WF_DEQ, PAMS__SUCCESS},
        {PDEL_MODE_WF_MEM, PAMS__SUCCESS},  {PDEL_MODE_WF_DQF, PAMS__ENQUEUED},
        {PDEL_MODE_WF_SAF, PAMS__STORED},   {PDEL_MODE_WF_CONF, PAMS__SUCCESS},
    };
    for (size_t i = 0; i < sizeof puts / sizeof *puts; i++) {
        GAVE("pams_put_msg", PAMS__SUCCESS, put_text(AT(2, ACTIVE), puts[i].mode, PDEL_UMA_DISC, "ping"));
        SAME(puts[i].outcome, sent.del_psb_status);
        await(0, TYPE);
        CHECK(HAS("ping") && got.source.all == AT(2, ACTIVE));
    }
    post(AT(2, ACTIVE), "end");
    finish(server);
    SAME(PAMS__SUCCESS, put_text(AT(2, SHARED), PDEL_MODE_AK_DQF, PDEL_UMA_DISC, "kept"));
    await(0, MSG_TYPE_MRS_ACK);
    CHECK(got.psb.del_psb_status == PAMS__ENQUEUED && SAME_SEQUENCE(got.psb, sent));
    EMPTY(0);
    shell("IQR_QQQQ=host2 DMQ_GROUP_ID=2 dqit /id=shared | tr -d ' \\n' | grep -q HOST1.*HOST2.*kept");
}

static void take_dead_letters(void) {
    move_to_host(2);
    primary(PAMS_DEAD_LETTER_QUEUE);
    TAKE(0, "asked for");
    SAME(PAMS__NOTACTIVE, got.psb.del_psb_status);
    TAKE(0, "recoverable");
    SAME(PAMS__NO_DQF, got.psb.del_psb_status);
    EMPTY(0);
}

static void the_far_group_takes_the_senders_action(void) {
    join_hosts();
    primary(0);
    SAME(PAMS__NOTACTIVE, put_text(AT(2, IDLE), PDEL_MODE_WF_MEM, PDEL_UMA_DLQ, "asked for"));
    SAME(PAMS__DLQ_SUCCESS, sent.uma_psb_status);
    SAME(PAMS__UNATTACHEDQ, put_text(AT(2, SMALL), PDEL_MODE_WF_MEM, PDEL_UMA_DISC, "fits"));
    SAME(PAMS__EXCEEDQUOTA, put_text(AT(2, SMALL), PDEL_MODE_WF_MEM, PDEL_UMA_DISC, "does not"));
    SAME(PAMS__SUCCESS, put_text(AT(2, ABSENT), PDEL_MODE_NN_DQF, PDEL_UMA_DISC, "recoverable"));
    SAME(PAMS__SUCCESS, put_text(AT(2, ABSENT), PDEL_MODE_NN_MEM, PDEL_UMA_RTS, "return"));
    GIVES(MSGUNDEL, pams_get_msgw(got.body, C(0), &got.source, &got.class, &got.type, S(100), &got.length,
                                  I(600), I(0), &got.psb));
    CHECK(HAS("return") && got.source.all == AT(2, ABSENT) && got.psb.del_psb_status == PAMS__NOTACTIVE);
    SAME(PAMS__NOLINK, put_text(AT(NO_GROUP, ACTIVE), PDEL_MODE_NN_MEM, PDEL_UMA_DISC, "nowhere"));
    APART(take_dead_letters);
}

enum { STORED = 300 };

static void take_stored_messages(void) {
    move_to_host(2);
    primary(ACTIVE);
    for (int number = 0; number < STORED; number++) {
        await(0, TYPE);
        SAME(number, atoi(got.body));
        confirm();
    }
    await(0, TYPE);
    CHECK(HAS("last"));
}

static void store(int from, int to, char mode) {
    for (char text[12]; from < to; from++) {
        snprintf(text, sizeof text, "%d", from);
        SAME(PAMS__SUCCESS, put_text(AT(2, ACTIVE), mode, PDEL_UMA_SAF, text));
    }
}

static void hold_store(void) {
    CHECK(freopen("/dev/null", "w", stdout));
    execlp("dqit", "dqit", "/id=SAF_2_1", "/noack", "/wait", NULL);
    _exit(1);
}

static void stored_messages_cross_once_and_in_order(void) {
    set_up_hosts();
    primary(0);
    /* Before any router has run, and then while the link is down. */
    store(0, 10, PDEL_MODE_WF_DQF);
    const pid_t holder = spawn(hold_store);
    shell("until dmpque /full | grep -qi 'SAF_2_1.*dqit'; do sleep 0.02; done");
    start_router(1);
    await_link("U");
    shell("until dmpque | grep -q DMQ_TO_2; do sleep 0.02; done");
    /* Behind messages that someone else is forwarding, a put does not wait for the far group. */
    store(10, 15, PDEL_MODE_WF_DQF);
    SAME(PAMS__SAF_FORCED, sent.del_psb_status);
    kill(holder, SIGKILL);
    waitpid(holder, NULL, 0);
    SAME(PAMS__NOLINK, put_text(AT(2, ACTIVE), PDEL_MODE_NN_MEM, PDEL_UMA_DISC, "lost"));
    put_text(AT(2, ACTIVE), PDEL_MODE_WF_DQF, PDEL_UMA_DISC, "lost");
    SAME(PAMS__LINK_DOWN, sent.del_psb_status);
    store(15, 20, PDEL_MODE_WF_DQF);
    start_router(2);
    for (int from = 20; from < STORED; from += 40) {
        await_link("A");
        store(from, from + 20, PDEL_MODE_NN_SAF);
        kill_router(1 + from / 40 % 2);
        store(from + 20, from + 40, PDEL_MODE_NN_DQF);
        start_router(1 + from / 40 % 2);
    }
    await_link("A");
    SAME(PAMS__SUCCESS, put_text(AT(2, ACTIVE), PDEL_MODE_WF_SAF, PDEL_UMA_DISC, "last"));
    APART(take_stored_messages);
    EMPTY(0);
}

int main(void) {
    RUN(requests_get_replies_and_reports);
    RUN(the_far_group_takes_the_senders_action);
    RUN(stored_messages_cross_once_and_in_order);
    return 0;
}
