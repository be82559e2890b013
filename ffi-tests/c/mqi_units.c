/* Units of work, and what becomes of them when their program ends, dies or loses its machine. */
#include "mqi_support.h"

#include <pthread.h>

static MQHOBJ in, out;

static void open_both(void) { in = opened("IN", ALL_ACCESS), out = opened("OUT", ALL_ACCESS); }

static MQLONG backouts_of(MQHOBJ queue, MQLONG options, const char *body) {
    MQMD md = new_md;
    GET_AS(queue, &md, options, body);
    return md.BackoutCount;
}

static void sees_nothing(void) {
    open_both();
    EMPTY(out);
    FAILS(MQRC_NO_MSG_AVAILABLE, get_as, out, NULL, MQGMO_BROWSE_FIRST);
    CHECK(inquire("OUT", MQIA_CURRENT_Q_DEPTH) == 1 && inquire("IN", MQIA_CURRENT_Q_DEPTH) == 1);
    GET_AS(in, NULL, MQGMO_BROWSE_FIRST, "second");
}

static void commit_and_back_out(void) {
    FAILS(MQRC_OPTIONS_ERROR, put_as, in, NULL, MQPMO_SYNCPOINT | MQPMO_NO_SYNCPOINT, "");
    FAILS(MQRC_OPTIONS_ERROR, get_as, in, NULL, MQGMO_SYNCPOINT | MQGMO_NO_SYNCPOINT);
    PUT(in, "first");
    PUT(in, "second");
    OK(MQBACK, qm);
    for (int round = 0; round < 3; round++) {
        CHECK(backouts_of(in, MQGMO_BROWSE_FIRST, "first") == round);
        CHECK(backouts_of(in, MQGMO_SYNCPOINT, "first") == round);
        OK(put_as, out, NULL, MQPMO_SYNCPOINT, "result");
        finish(start(sees_nothing));
        EMPTY(out);
        if (round < 2) OK(MQBACK, qm);
    }
    OK(MQCMIT, qm);
    OK(MQBACK, qm);
    GET(out, "result");
    EMPTY(out);
    CHECK(backouts_of(in, MQGMO_SYNCPOINT_IF_PERSISTENT, "second") == 0);
    OK(MQBACK, qm);
    GET(in, "second");

    MQMD md = new_md;
    md.Persistence = MQPER_NOT_PERSISTENT;
    OK(put_as, in, &md, 0, "fleeting");
    GET_AS(in, NULL, MQGMO_SYNCPOINT_IF_PERSISTENT, "fleeting");
    OK(MQBACK, qm);
    EMPTY(in);
}

static void own_puts(void) {
    MQMD urgent = new_md;
    urgent.Priority = 5;
    PUT(in, "committed");
    OK(put_as, in, NULL, MQPMO_SYNCPOINT, "own");
    OK(put1_as, "IN", &urgent, MQPMO_SYNCPOINT, "urgent");
    OK(put1_as, "IN", NULL, MQPMO_SYNCPOINT, "stays");
    GET_AS(in, NULL, MQGMO_SYNCPOINT, "urgent");
    GET_AS(in, NULL, MQGMO_SYNCPOINT, "committed");
    GET_AS(in, NULL, MQGMO_SYNCPOINT, "own");
    OK(MQCMIT, qm);
    GET(in, "stays");
    EMPTY(in);
}

static void closing_inside(void) {
    close_now(in);
    MQHOBJ alone = opened("IN", MQOO_INPUT_EXCLUSIVE | MQOO_OUTPUT);
    PUT(alone, "held");
    GET_AS(alone, NULL, MQGMO_SYNCPOINT, "held");
    OK(put_as, alone, NULL, MQPMO_SYNCPOINT, "added");
    close_now(alone);
    alone = opened("IN", MQOO_INPUT_EXCLUSIVE);
    EMPTY(alone);
    OK(MQCMIT, qm);
    GET(alone, "added");
    EMPTY(alone);
    close_now(alone);
    in = opened("IN", ALL_ACCESS);
}

static void beginning_and_limits(void) {
    MQBO bo = {MQBO_DEFAULT};
    WARNS(MQRC_NO_EXTERNAL_PARTICIPANTS, MQBEGIN, qm, &bo);
    FAILS(MQRC_UOW_IN_PROGRESS, MQBEGIN, qm, NULL);
    OK(MQCMIT, qm);
    bo.Options = 1;
    FAILS(MQRC_OPTIONS_ERROR, MQBEGIN, qm, &bo);
    bo.Version = 2;
    FAILS(MQRC_BO_ERROR, MQBEGIN, qm, &bo);
    mqsc("ALTER QMGR MAXUMSGS(2)");
    PUT(in, "waits");
    OK(put_as, out, NULL, MQPMO_SYNCPOINT, "1");
    OK(put_as, out, NULL, MQPMO_SYNCPOINT, "2");
    FAILS(MQRC_SYNCPOINT_LIMIT_REACHED, put_as, out, NULL, MQPMO_SYNCPOINT, "3");
    FAILS(MQRC_SYNCPOINT_LIMIT_REACHED, get_as, in, NULL, MQGMO_SYNCPOINT);
    /* A put that was taken stays taken. */
    mqsc("ALTER QMGR MAXUMSGS(10000)\nALTER QLOCAL(OUT) MAXDEPTH(1)");
    OK(MQCMIT, qm);
    mqsc("ALTER QLOCAL(OUT) MAXDEPTH(5000)");
    GET(out, "1");
    GET(out, "2");
    CHECK(backouts_of(in, 0, "waits") == 0);
}

static void work(void) {
    open_both();
    OK(get_as, in, NULL, MQGMO_SYNCPOINT);
    OK(put_as, out, NULL, MQPMO_SYNCPOINT, "done");
}

static void work_and_stand_still(void) { work(), stand_still(); }

static void disconnect(void) { OK(MQDISC, &qm); }

static void work_and_disconnect_at_exit(void) { atexit(disconnect), work(); }

static void *work_in_thread(void *nothing) {
    MQHOBJ mine[] = {in, out};
    connect_now(), work();
    in = mine[0], out = mine[1];
    return nothing;
}

static void endings(void) {
    PUT(in, "job");
    finish(start(work));
    pid_t doomed = start(work_and_stand_still);
    await_standstill(doomed);
    EMPTY(in);
    kill_now(doomed);
    CHECK(inquire("OUT", MQIA_CURRENT_Q_DEPTH) == 0 && inquire("IN", MQIA_CURRENT_Q_DEPTH) == 1);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, work_in_thread, NULL) == 0 && pthread_join(thread, NULL) == 0);
    CHECK(backouts_of(in, MQGMO_BROWSE_FIRST, "job") == 3);
    EMPTY(out);
    finish(start(work_and_disconnect_at_exit));
    EMPTY(in);
    GET(out, "done");
}

/* Sends messages round from IN to OUT and back, one each way to a unit, until it is killed. */
static void circulate(void) {
    open_both();
    raise(SIGSTOP);
    for (;;) {
        for (int way = 0; way < 2; way++) {
            get_as(way ? out : in, NULL, MQGMO_SYNCPOINT | MQGMO_WAIT, &code, &reason), CHECK(code == MQCC_OK);
            put_as(way ? in : out, NULL, MQPMO_SYNCPOINT, got, &code, &reason), CHECK(code == MQCC_OK);
        }
        MQCMIT(qm, &code, &reason), CHECK(code == MQCC_OK);
    }
}

static void killed_at_random(void) {
    enum { EACH = 20 };
    char body[12];
    for (int at = 0; at < 2 * EACH; at++) sprintf(body, "%d", at), OK(put_as, at < EACH ? out : in, NULL, MQPMO_SYNCPOINT, body);
    OK(MQCMIT, qm);
    srand(9);
    for (int round = 0; round < 100; round++) {
        pid_t mover = start(circulate);
        await_standstill(mover);
        CHECK(kill(mover, SIGCONT) == 0);
        usleep(rand() % 3000);
        kill_now(mover);
        CHECK(inquire("IN", MQIA_CURRENT_Q_DEPTH) == EACH && inquire("OUT", MQIA_CURRENT_Q_DEPTH) == EACH);
    }
    for (int at = 0, first = 0; at < 2 * EACH; at++) {
        OK(get_as, at < EACH ? out : in, NULL, MQGMO_SYNCPOINT | MQGMO_WAIT);
        if (at == 0) first = atoi(got);
        CHECK(atoi(got) == (first + at) % (2 * EACH));
    }
    OK(MQCMIT, qm);
}

static void reboot(void) {
    MQMD md = new_md, back = new_md;
    md.Persistence = MQPER_NOT_PERSISTENT;
    OK(put_as, in, &md, 0, "lost");
    md = new_md;
    md.Priority = 3;
    SET(md.CorrelId, "kept");
    OK(put_as, in, &md, 0, "job");
    pid_t doomed = start(work_and_stand_still);
    await_standstill(doomed);
    OK(MQDISC, &qm);
    kill_now(doomed);
    shell("rm \"$IQR_REGION_DIR\"/*");
    connect_now(), open_both();
    GET_AS(in, &back, 0, "job");
    CHECK(SAME(back.MsgId, md.MsgId) && SAME(back.CorrelId, md.CorrelId) && SAME(back.PutTime, md.PutTime) && back.Priority == 3);
    EMPTY(in), EMPTY(out);
}

/* The hub is too small for what the unit has put. */
static void failed_commit(void) {
    static char big[900000];
    memset(big, 'x', sizeof big - 1);
    mqsc_at("SMALL", "DEFINE QLOCAL(IN) DEFPSIST(YES)");
    OK(MQCONN, "SMALL", &qm);
    in = opened("IN", ALL_ACCESS);
    PUT(in, "job");
    for (int round = 0; round < 2; round++) {
        CHECK(backouts_of(in, MQGMO_SYNCPOINT, "job") == round);
        OK(put_as, in, NULL, MQPMO_SYNCPOINT, big);
        if (round == 0) FAILS(MQRC_BACKED_OUT, MQCMIT, qm);
    }
    FAILS(MQRC_Q_SPACE_NOT_AVAILABLE, put_as, in, NULL, 0, big);
    WARNS(MQRC_BACKED_OUT, MQDISC, &qm);
    OK(MQCONN, "SMALL", &qm);
    CHECK(inquire("IN", MQIA_CURRENT_Q_DEPTH) == 1);
}

int main(void) {
    mqsc("DEFINE QLOCAL(IN) DEFPSIST(YES)\nDEFINE QLOCAL(OUT) DEFPSIST(YES)");
    connect_now(), open_both();
    commit_and_back_out();
    own_puts();
    closing_inside();
    beginning_and_limits();
    endings();
    killed_at_random();
    reboot();
    failed_commit();
    return 0;
}
