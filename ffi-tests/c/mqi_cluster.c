/* Requests go to a cluster queue that two other queue managers have, and the replies come back. */
#include "mqi_support.h"

enum { REQUESTS = 40 };

static const char *const banks[] = {"NORTH", "SOUTH"};
static const char *own_bank;

static pid_t run(const char *command) {
    pid_t process = fork_child();
    if (process == 0) {
        CHECK(freopen("servers.log", "a", stdout) && dup2(STDOUT_FILENO, STDERR_FILENO) >= 0);
        execlp("sh", "sh", "-c", command, NULL);
        _exit(1);
    }
    return process;
}

static pid_t join(const char *manager, int port, const char *script) {
    char command[40];
    shell("crtmqm %s && strmqm %s", manager, manager);
    mqsc_at(manager, script);
    shell("printf '[GLOBAL]\\nHub=%s\\nServers=127.0.0.1:%d\\n[CLUSTER]\\nMqCluster=PLANTS\\n' >%s.ini", manager, port, manager);
    sprintf(command, "exec iqr bridge %s.ini", manager);
    return run(command);
}

static void serve(void) {
    OK(MQCONN, (char *)own_bank, &qm);
    for (MQHOBJ requests = opened("PAYMENTS", MQOO_INPUT_SHARED);;) {
        MQMD request = new_md, reply = new_md;
        MQOD od = {MQOD_DEFAULT};
        MQPMO pmo = new_pmo;
        OK(get_as, requests, &request, MQGMO_WAIT | MQGMO_SYNCPOINT);
        CHECK(request.Persistence == MQPER_PERSISTENT && request.Priority == 4);
        memcpy(od.ObjectName, request.ReplyToQ, sizeof od.ObjectName);
        memcpy(od.ObjectQMgrName, request.ReplyToQMgr, sizeof od.ObjectQMgrName);
        memcpy(reply.CorrelId, request.MsgId, sizeof reply.CorrelId);
        pmo.Options = MQPMO_SYNCPOINT;
        sprintf(got + strlen(got), " %s", own_bank);
        OK(MQPUT1, qm, &od, &reply, &pmo, strlen(got), got);
        OK(MQCMIT, qm);
    }
}

/* Gives the bank that has answered. */
static const char *ask(MQHOBJ queue, MQHOBJ replies, int number) {
    MQMD request = new_md, reply = new_md;
    char body[20];
    SET(request.ReplyToQ, "REPLIES");
    sprintf(body, "%d", number);
    OK(put_as, queue, &request, 0, body);
    memcpy(reply.CorrelId, request.MsgId, sizeof reply.CorrelId);
    OK(get_as, replies, &reply, MQGMO_WAIT);
    CHECK(atoi(got) == number);
    return strchr(got, ' ') + 1;
}

int main(void) {
    char command[80];
    int port = free_port(), by_north = 0;
    sprintf(command, "exec nats-server -js -sd . -a 127.0.0.1 -p %d", port);
    pid_t nats = run(command), others[5];
    for (int at = 0; at < 2; at++) {
        own_bank = banks[at];
        others[at] = join(own_bank, port, "DEFINE QLOCAL(PAYMENTS) CLUSTER(PLANTS) DEFPSIST(YES) DEFPRTY(4)");
        others[2 + at] = start(serve);
    }
    others[4] = join("MILL", port, "DEFINE QLOCAL(REPLIES)\n DEFINE QALIAS(PAY) TARGET(PAYMENTS) DEFPSIST(YES) DEFPRTY(4)");
    shell("for manager in MILL NORTH SOUTH; do timeout 60 sh -c \"until echo 'DIS QC(*)\nDIS CLUSQMGR(*)' | runmqsc $manager |"
          " grep -c 'AMQ84[04][91]I' | grep -qx 5; do sleep 0.05; done\" || exit; done");

    OK(MQCONN, "MILL", &qm);
    MQHOBJ payments, replies = opened("REPLIES", MQOO_INPUT_EXCLUSIVE), alias = opened("PAY", MQOO_OUTPUT), south;
    MQOD od = named("PAYMENTS");
    od.Version = MQOD_VERSION_3;
    OK(MQOPEN, qm, &od, MQOO_OUTPUT, &payments);
    HOLDS(od.ResolvedQName, "PAYMENTS");
    HOLDS(od.ResolvedQMgrName, "");
    for (int number = 0; number < REQUESTS || by_north == 0 || by_north == number; number++)
        by_north += strcmp(ask(number % 2 ? payments : alias, replies, number), "NORTH") == 0;

    SET(od.ObjectQMgrName, "SOUTH");
    OK(MQOPEN, qm, &od, MQOO_OUTPUT, &south);
    for (int number = 0; number < 10; number++) {
        MQMD request = new_md;
        request.Persistence = MQPER_PERSISTENT, request.Priority = 4;
        SET(request.ReplyToQ, "REPLIES");
        OK(put_as, south, &request, 0, "7");
        GET_AS(replies, NULL, MQGMO_WAIT, "7 SOUTH");
    }

    MQHOBJ none;
    FAILS(MQRC_UNKNOWN_OBJECT_NAME, open_as, "PAYMENTS", MQOO_INPUT_SHARED, &none);
    FAILS(MQRC_UNKNOWN_ALIAS_BASE_Q, open_as, "PAY", MQOO_INPUT_SHARED, &none);
    SET(od.ObjectQMgrName, "MILL");
    FAILS(MQRC_UNKNOWN_OBJECT_NAME, MQOPEN, qm, &od, MQOO_OUTPUT, &none);
    SET(od.ObjectQMgrName, "WEST");
    FAILS(MQRC_UNKNOWN_REMOTE_Q_MGR, MQOPEN, qm, &od, MQOO_OUTPUT, &none);

    /* With neither servers nor a bridge, a put still finds its way, and waits. */
    kill_now(nats), kill_now(others[4]);
    MQMD later = new_md;
    SET(later.ReplyToQ, "REPLIES");
    OK(put1_as, "PAYMENTS", &later, 0, "later");
    nats = run(command), others[4] = run("exec iqr bridge MILL.ini");
    OK(get_as, replies, NULL, MQGMO_WAIT);
    CHECK(strncmp(got, "later ", 6) == 0);
    for (int at = 0; at < 5; at++) kill_now(others[at]);
    kill_now(nats);
    return 0;
}
