/* What a queue manager sends by itself: reports and trigger messages. */
#include "mqi_support.h"

static MQHOBJ work, replies, initiation;

static MQMD asking(MQLONG report) {
    MQMD md = new_md;
    md.Report = report;
    SET(md.ReplyToQ, "REPLIES");
    SET(md.CorrelId, "theirs");
    return md;
}

static MQMD report(MQLONG feedback, const void *correlation_id, MQLONG bytes) {
    MQMD md = new_md;
    OK(get_as, replies, &md, 0);
    CHECK(md.MsgType == MQMT_REPORT && md.Feedback == feedback && SAME(md.CorrelId, correlation_id) && length == bytes);
    CHECK(md.Report == MQRO_NONE && md.PutApplType == MQAT_QMGR);
    return md;
}

static void reports(void) {
    char body[151] = {0};
    memset(body, 'b', 150);
    work = opened("WORK", ALL_ACCESS), replies = opened("REPLIES", ALL_ACCESS);
    MQMD md = asking(MQRO_COA_WITH_DATA | MQRO_COD_WITH_FULL_DATA);
    OK(put_as, work, &md, 0, body);
    report(MQFB_COA, md.MsgId, 100);
    GET_AS(work, NULL, MQGMO_BROWSE_FIRST, body);
    GET_AS(work, NULL, MQGMO_SYNCPOINT, body);
    OK(MQBACK, qm);
    EMPTY(replies);
    GET(work, body);
    report(MQFB_COD, md.MsgId, 150);

    md = asking(MQRO_COA | MQRO_PASS_CORREL_ID | MQRO_PASS_MSG_ID);
    OK(put_as, work, &md, MQPMO_SYNCPOINT, "later");
    EMPTY(replies);
    OK(MQCMIT, qm);
    CHECK(SAME(md.MsgId, report(MQFB_COA, md.CorrelId, 0).MsgId));
    GET(work, "later");

    md = asking(MQRO_EXPIRATION_WITH_DATA);
    md.Expiry = 1;
    OK(put_as, work, &md, 0, "stale");
    pause_ms(150);
    FAILS(MQRC_NO_MSG_AVAILABLE, get_as, work, NULL, MQGMO_BROWSE_FIRST);
    EMPTY(work);
    CHECK(report(MQFB_EXPIRATION, md.MsgId, 5).Expiry == MQEI_UNLIMITED && inquire("WORK", MQIA_CURRENT_Q_DEPTH) == 0);

    md = asking(MQRO_COA_WITH_DATA);
    SET(md.ReplyToQ, "NOWHERE");
    memcpy(md.Format, MQFMT_STRING, 8);
    OK(put_as, work, &md, 0, "caf\xC3\xA9");
    md = new_md;
    md.CodedCharSetId = 819;
    OK(get_as, opened("DEAD", MQOO_INPUT_SHARED), &md, MQGMO_CONVERT);
    MQDLH header;
    memcpy(&header, got, sizeof header);
    CHECK(SAME(md.Format, MQFMT_DEAD_LETTER_HEADER) && header.Reason == MQRC_UNKNOWN_OBJECT_NAME && strcmp(got + sizeof header, "caf\xE9") == 0);
    HOLDS(header.DestQName, "NOWHERE");
    OK(get_as, work, NULL, 0);

    md = asking(0x40000);
    FAILS(MQRC_REPORT_OPTIONS_ERROR, put_as, work, &md, 0, "");
    md = asking(0x10);
    WARNS(MQRC_UNKNOWN_REPORT_OPTION, put_as, work, &md, 0, "odd");
    GET(work, "odd");
    close_now(work);
}

/* There must be exactly so many trigger messages for WORK. */
static void triggers(int count, MQLONG options) {
    for (; count > 0; count--) {
        MQMD md = new_md;
        MQTM trigger;
        OK(get_as, initiation, &md, options);
        memcpy(&trigger, got, sizeof trigger);
        CHECK(length == sizeof trigger && SAME(md.Format, MQFMT_TRIGGER) && trigger.ApplType == MQAT_UNIX);
        HOLDS(trigger.QName, "WORK"), HOLDS(trigger.ProcessName, "SERVE"), HOLDS(trigger.TriggerData, "it's $data");
        HOLDS(trigger.ApplId, "./mqi_notices"), HOLDS(trigger.UserData, "for the user");
    }
    EMPTY(initiation);
}

static void drain(void) {
    MQHOBJ server = opened("WORK", MQOO_INPUT_SHARED);
    do get_as(server, NULL, 0, &code, &reason);
    while (code == MQCC_OK);
    close_now(server);
}

static void takes_one_and_stands_still(void) {
    OK(get_as, opened("WORK", MQOO_INPUT_SHARED), NULL, MQGMO_SYNCPOINT);
    stand_still();
}

static void triggering(void) {
    mqsc("DEFINE PROCESS(SERVE) APPLICID('./mqi_notices') USERDATA('for the user')\n"
         "ALTER QLOCAL(WORK) TRIGGER TRIGDATA('it''s $data') INITQ(INIT) PROCESS(SERVE)");
    work = opened("WORK", MQOO_OUTPUT | MQOO_SET);
    PUT(work, "before the monitor");
    CHECK(inquire("INIT", MQIA_CURRENT_Q_DEPTH) == 0);
    initiation = opened("INIT", MQOO_INPUT_SHARED);
    triggers(1, 0);
    PUT(work, "second");
    triggers(0, 0);
    close_now(opened("WORK", MQOO_INPUT_SHARED));
    triggers(1, 0);
    drain();
    triggers(0, 0);

    OK(put_as, work, NULL, MQPMO_SYNCPOINT, "first again");
    triggers(0, 0);
    OK(MQCMIT, qm);
    triggers(1, 0);
    pid_t server = start(takes_one_and_stands_still);
    await_standstill(server);
    PUT(work, "while it is served");
    triggers(0, 0);
    kill_now(server);
    triggers(1, MQGMO_WAIT);
    drain();
    shell("echo foreign | iqr send WORK");
    triggers(1, MQGMO_WAIT);
    drain();

    /* The server takes another message than the oldest, and closes before it commits. */
    MQMD urgent = new_md;
    urgent.Priority = 5;
    PUT(work, "oldest");
    OK(put_as, work, &urgent, 0, "urgent");
    triggers(1, 0);
    MQHOBJ hasty = opened("WORK", MQOO_INPUT_SHARED);
    GET_AS(hasty, NULL, MQGMO_SYNCPOINT, "urgent");
    close_now(hasty);
    OK(MQCMIT, qm);
    triggers(1, MQGMO_WAIT);
    drain();

    mqsc("ALTER QLOCAL(WORK) TRIGTYPE(EVERY) TRIGMPRI(5)");
    PUT(work, "too low");
    for (int count = 0; count < 3; count++) OK(put_as, work, &urgent, 0, "each");
    triggers(3, 0);
    drain();

    mqsc("ALTER QLOCAL(WORK) TRIGTYPE(DEPTH) TRIGDPTH(2)");
    PUT(work, "too low");
    OK(put_as, work, &urgent, 0, "one");
    triggers(0, 0);
    OK(put_as, work, &urgent, 0, "two");
    OK(put_as, work, &urgent, 0, "three");
    triggers(1, 0);
    CHECK(inquire("WORK", MQIA_TRIGGER_CONTROL) == MQTC_OFF);
    OK(MQSET, qm, work, 1, &(MQLONG){MQIA_TRIGGER_CONTROL}, 1, &(MQLONG){MQTC_ON}, 0, NULL);
    triggers(1, 0);
    drain();
    close_now(initiation);
}

/* As runmqtrm starts it. */
static int serve(const char *argument) {
    MQTMC2 trigger;
    CHECK(strlen(argument) == sizeof trigger);
    memcpy(&trigger, argument, sizeof trigger);
    HOLDS(trigger.TriggerData, "it's $data");
    OK(MQCONN, trigger.QMgrName, &qm);
    MQOD od = {MQOD_DEFAULT};
    memcpy(od.ObjectName, trigger.QName, sizeof od.ObjectName);
    OK(MQOPEN, qm, &od, MQOO_INPUT_SHARED, &work);
    OK(get_as, work, NULL, MQGMO_SYNCPOINT);
    OK(put1_as, "REPLIES", NULL, MQPMO_SYNCPOINT, got);
    OK(MQDISC, &qm);
    return 0;
}

static void run_monitor(void) {
    CHECK(freopen("monitor.log", "w", stdout) && dup2(STDOUT_FILENO, STDERR_FILENO) >= 0);
    execlp("runmqtrm", "runmqtrm", "-q", "INIT", NULL);
}

static void monitored(void) {
    mqsc("ALTER QLOCAL(WORK) TRIGGER TRIGTYPE(FIRST) TRIGMPRI(0)");
    pid_t monitor = start(run_monitor);
    PUT(work, "one");
    PUT(work, "two");
    GET_AS(replies, NULL, MQGMO_WAIT, "one");
    GET_AS(replies, NULL, MQGMO_WAIT, "two");
    kill_now(monitor);
}

int main(int count, char **arguments) {
    if (count > 1) return serve(arguments[1]);
    mqsc("DEFINE QLOCAL(WORK)\n DEFINE QLOCAL(REPLIES)\n DEFINE QLOCAL(INIT)\n DEFINE QLOCAL(DEAD)\n ALTER QMGR DEADQ(DEAD)");
    connect_now();
    reports();
    triggering();
    monitored();
    return 0;
}
