/* A request crosses to another queue manager through a remote queue, and its reply comes back. */
#include "mqi_support.h"

enum { REQUESTS = 200 };

static pid_t listen_at(const char *manager, int port) {
    char number[12];
    sprintf(number, "%d", port);
    pid_t process = fork_child();
    if (process == 0) {
        CHECK(freopen("listeners.log", "a", stdout) && dup2(STDOUT_FILENO, STDERR_FILENO) >= 0);
        execlp("runmqlsr", "runmqlsr", "-m", manager, "-t", "tcp", "-i", "127.0.0.1", "-p", number, NULL);
        _exit(1);
    }
    return process;
}

static void join(const char *here, const char *there, int their_port) {
    char script[800];
    shell("crtmqm -u SYSTEM.DEAD.LETTER.QUEUE %s && strmqm %s", here, here);
    snprintf(script, sizeof script,
             "DEFINE QLOCAL(%2$s) USAGE(XMITQ)\n"
             "DEFINE CHANNEL(%1$s.TO.%2$s) CHLTYPE(SDR) CONNAME('127.0.0.1(%3$d)') XMITQ(%2$s) SHORTTMR(1)\n"
             "DEFINE CHANNEL(%2$s.TO.%1$s) CHLTYPE(RCVR)\n",
             here, there, their_port);
    mqsc_at(here, script);
}

static void serve(void) {
    OK(MQCONN, "BANK", &qm);
    MQHOBJ requests = opened("PAYMENTS", MQOO_INPUT_SHARED);
    for (int count = 0; count < REQUESTS; count++) {
        MQMD request = new_md, reply = new_md;
        MQOD od = {MQOD_DEFAULT};
        MQPMO pmo = new_pmo;
        OK(get_as, requests, &request, MQGMO_WAIT | MQGMO_SYNCPOINT);
        CHECK(atoi(got) == count && request.MsgType == MQMT_REQUEST && request.Persistence == MQPER_PERSISTENT);
        HOLDS(request.ReplyToQMgr, "MILL");
        HOLDS(request.PutApplName, "mqi_hosts");
        memcpy(od.ObjectName, request.ReplyToQ, sizeof od.ObjectName);
        memcpy(od.ObjectQMgrName, request.ReplyToQMgr, sizeof od.ObjectQMgrName);
        memcpy(reply.CorrelId, request.MsgId, sizeof reply.CorrelId);
        reply.MsgType = MQMT_REPLY;
        reply.Persistence = request.Persistence;
        pmo.Options = MQPMO_SYNCPOINT;
        strcat(got, " paid");
        OK(MQPUT1, qm, &od, &reply, &pmo, strlen(got), got);
        OK(MQCMIT, qm);
    }
}

static MQMD correlated_with(const MQMD *request) {
    MQMD md = new_md;
    memcpy(md.CorrelId, request->MsgId, sizeof md.CorrelId);
    return md;
}

int main(void) {
    static MQMD requests[REQUESTS];
    char body[20];
    int mill_port = free_port(), bank_port;
    do bank_port = free_port();
    while (bank_port == mill_port);
    join("MILL", "BANK", bank_port), join("BANK", "MILL", mill_port);
    mqsc_at("BANK", "DEFINE QLOCAL(PAYMENTS)\n START CHANNEL(BANK.TO.MILL)");
    mqsc_at("MILL", "DEFINE QREMOTE(PAY) RNAME(PAYMENTS) RQMNAME(BANK) DEFPSIST(YES)\n DEFINE QREMOTE(WRONG) RNAME(NONE) RQMNAME(BANK)\n"
                    "DEFINE QLOCAL(REPLIES)\n START CHANNEL(MILL.TO.BANK)");
    pid_t mill = listen_at("MILL", mill_port), bank = listen_at("BANK", bank_port), server = start(serve);

    OK(MQCONN, "MILL", &qm);
    MQHOBJ pay = opened("PAY", MQOO_OUTPUT), replies = opened("REPLIES", MQOO_INPUT_EXCLUSIVE);
    for (int at = 0; at < REQUESTS; at++) {
        requests[at] = new_md;
        requests[at].MsgType = MQMT_REQUEST;
        SET(requests[at].ReplyToQ, "REPLIES");
        sprintf(body, "%d", at);
        OK(put_as, pay, requests + at, 0, body);
        if (at == REQUESTS / 2) {
            MQMD first = correlated_with(requests);
            OK(get_as, replies, &first, MQGMO_WAIT | MQGMO_SYNCPOINT);
            OK(MQBACK, qm);
            kill_now(bank);
            bank = listen_at("BANK", bank_port);
        }
    }
    for (int at = REQUESTS - 1; at >= 0; at--) {
        MQMD reply = correlated_with(requests + at);
        sprintf(body, "%d paid", at);
        GET_AS(replies, &reply, MQGMO_WAIT, body);
    }
    finish(server);

    /* One that cannot be delivered is a dead letter there, and is reported here. */
    MQMD lost = new_md;
    lost.Report = MQRO_EXCEPTION_WITH_FULL_DATA;
    SET(lost.ReplyToQ, "REPLIES");
    OK(put1_as, "WRONG", &lost, 0, "astray");
    MQMD report = correlated_with(&lost);
    GET_AS(replies, &report, MQGMO_WAIT, "astray");
    CHECK(report.Feedback == MQRC_UNKNOWN_OBJECT_NAME);
    HOLDS(report.ReplyToQMgr, "BANK");
    EMPTY(replies);
    OK(MQCONN, "BANK", &qm);
    OK(get_as, opened("SYSTEM.DEAD.LETTER.QUEUE", MQOO_INPUT_SHARED), &lost, 0);
    CHECK(strcmp(got + sizeof(MQDLH), "astray") == 0 && inquire("PAYMENTS", MQIA_CURRENT_Q_DEPTH) == 0);
    kill_now(mill), kill_now(bank);
    return 0;
}
