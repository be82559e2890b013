/* Opening: modes, names and their resolution, dynamic queues, and attributes. */
#include "mqi_support.h"

static MQHOBJ object;
static char made[49];

static void modes(void) {
    const MQLONG wrong[] = {0, MQOO_FAIL_IF_QUIESCING, MQOO_INPUT_SHARED | MQOO_INPUT_EXCLUSIVE, MQOO_INQUIRE | MQOO_SET_ALL_CONTEXT,
                            MQOO_OUTPUT | MQOO_SAVE_ALL_CONTEXT, MQOO_OUTPUT | 0x40000000};
    for (int at = 0; at < 6; at++) FAILS(MQRC_OPTIONS_ERROR, open_as, "Q", wrong[at], &object);
    MQHOBJ shared = opened("Q", MQOO_INPUT_AS_Q_DEF), other = opened("Q", MQOO_INPUT_SHARED);
    FAILS(MQRC_OBJECT_IN_USE, open_as, "Q", MQOO_INPUT_EXCLUSIVE, &object);
    CHECK(inquire("Q", MQIA_OPEN_INPUT_COUNT) == 2 && object == MQHO_UNUSABLE_HOBJ);
    close_now(shared), close_now(other);
    MQHOBJ alone = opened("Q", MQOO_INPUT_EXCLUSIVE), browser = opened("Q", MQOO_BROWSE), writer = opened("Q", MQOO_OUTPUT);
    FAILS(MQRC_OBJECT_IN_USE, open_as, "Q", MQOO_INPUT_SHARED, &object);
    MQLONG selector = MQIA_INHIBIT_GET, value = 0;
    FAILS(MQRC_NOT_OPEN_FOR_INPUT, get_as, writer, NULL, 0);
    FAILS(MQRC_NOT_OPEN_FOR_INPUT, get_as, browser, NULL, 0);
    FAILS(MQRC_NOT_OPEN_FOR_OUTPUT, put_as, alone, NULL, 0, "");
    FAILS(MQRC_NOT_OPEN_FOR_INQUIRE, MQINQ, qm, alone, 1, &selector, 1, &value, 0, NULL);
    FAILS(MQRC_NOT_OPEN_FOR_SET, MQSET, qm, alone, 1, &selector, 1, &value, 0, NULL);
    FAILS(MQRC_OPTION_NOT_VALID_FOR_TYPE, MQCLOSE, qm, &alone, MQCO_DELETE);
    FAILS(MQRC_OPTIONS_ERROR, MQCLOSE, qm, &alone, MQCO_DELETE | MQCO_DELETE_PURGE);
    close_now(alone), close_now(browser), close_now(writer);

    mqsc("DEFINE QLOCAL(UNSHARED) NOSHARE\nDEFINE QLOCAL(EXCL) DEFSOPT(EXCL)\nALTER QMGR MAXHANDS(3)");
    alone = opened("UNSHARED", MQOO_INPUT_SHARED), other = opened("EXCL", MQOO_INPUT_AS_Q_DEF);
    FAILS(MQRC_OBJECT_IN_USE, open_as, "UNSHARED", MQOO_INPUT_SHARED, &object);
    FAILS(MQRC_OBJECT_IN_USE, open_as, "EXCL", MQOO_INPUT_SHARED, &object);
    writer = opened("Q", MQOO_OUTPUT);
    FAILS(MQRC_HANDLE_NOT_AVAILABLE, open_as, "Q", MQOO_OUTPUT, &object);
    close_now(alone), close_now(other), close_now(writer);
    mqsc("ALTER QMGR MAXHANDS(256)");
}

static void names(void) {
    const char *longest = "A23456789.123456789.123456789.123456789.12345678";
    mqsc("DEFINE QLOCAL('Mixed/Case_%')\nDEFINE QLOCAL(A23456789.123456789.123456789.123456789.12345678)");
    close_now(opened(longest, MQOO_OUTPUT));
    FAILS(MQRC_UNKNOWN_OBJECT_NAME, open_as, "MIXED/CASE_%", MQOO_OUTPUT, &object);
    FAILS(MQRC_UNKNOWN_OBJECT_NAME, open_as, " Q", MQOO_OUTPUT, &object);
    FAILS(MQRC_UNKNOWN_OBJECT_NAME, open_as, "", MQOO_INQUIRE, &object);
    FAILS(MQRC_UNKNOWN_OBJECT_NAME, put1_as, "NONE", NULL, 0, "");
    MQOD od = named("Mixed/Case_%  ");
    memcpy(od.ObjectName + 20, "litter", 6);
    SET(od.ObjectQMgrName, "TEST");
    od.Version = MQOD_VERSION_3;
    OK(MQOPEN, qm, &od, MQOO_OUTPUT, &object);
    HOLDS(od.ResolvedQName, "Mixed/Case_%");
    HOLDS(od.ResolvedQMgrName, "TEST");
    close_now(object);
    od.ObjectType = 77;
    FAILS(MQRC_OBJECT_TYPE_ERROR, MQOPEN, qm, &od, MQOO_OUTPUT, &object);
}

/* The put must end on `way`, addressed to `queue` at `manager`. */
static void leaves(const char *name, const char *at, const char *way, const char *queue, const char *manager) {
    MQOD od = named(name);
    MQMD md = new_md, outer = new_md;
    MQPMO pmo = new_pmo;
    memcpy(od.ObjectQMgrName, at, strlen(at));
    OK(MQPUT1, qm, &od, &md, &pmo, 4, "away");
    HOLDS(pmo.ResolvedQName, queue);
    HOLDS(pmo.ResolvedQMgrName, manager);
    OK(get_as, object = opened(way, MQOO_INPUT_SHARED), &outer, 0);
    MQXQH header;
    memcpy(&header, got, sizeof header);
    CHECK(length == sizeof header + 4 && SAME(outer.Format, MQFMT_XMIT_Q_HEADER) && SAME(outer.CorrelId, md.MsgId));
    CHECK(SAME(header.MsgDesc.MsgId, md.MsgId) && strcmp(got + sizeof header, "away") == 0);
    HOLDS(header.RemoteQName, queue);
    HOLDS(header.RemoteQMgrName, manager);
    close_now(object);
}

static void refused(const char *name, const char *at, MQLONG options, MQLONG why) {
    MQOD od = named(name);
    memcpy(od.ObjectQMgrName, at, strlen(at));
    FAILS(why, MQOPEN, qm, &od, options, &object);
}

static void resolution(void) {
    mqsc("DEFINE QLOCAL(FAR) USAGE(XMITQ)\n DEFINE QLOCAL(WAY) USAGE(XMITQ)\n"
         "DEFINE QALIAS(A) TARGET(Q) DEFPRTY(6)\n DEFINE QALIAS(A.A) TARGET(A)\n DEFINE QALIAS(A.NONE) TARGET(NONE)\n"
         "DEFINE QREMOTE(R) RNAME(THERE) RQMNAME(FAR)\n DEFINE QALIAS(A.R) TARGET(R)\n"
         "DEFINE QREMOTE(R.WAY) RNAME(THERE) RQMNAME(BEYOND) XMITQ(WAY)\n DEFINE QREMOTE(R.LOST) RNAME(THERE) RQMNAME(LOST)\n"
         "DEFINE QREMOTE(R.NONE) RNAME(X) RQMNAME(FAR) XMITQ(NONE)\n DEFINE QREMOTE(R.A) RNAME(X) RQMNAME(FAR) XMITQ(A)\n"
         "DEFINE QREMOTE(R.Q) RNAME(X) RQMNAME(FAR) XMITQ(Q)\n DEFINE QREMOTE(R.HOME) RNAME(Q) RQMNAME(TEST)\n"
         "DEFINE QREMOTE(R.ROUND) RNAME(R.ROUND) RQMNAME(TEST)\n"
         "DEFINE QREMOTE(QM.AWAY) RQMNAME(BEYOND) XMITQ(WAY)\n DEFINE QREMOTE(QM.HOME) RQMNAME(TEST)");
    MQHOBJ alias = opened("A", ALL_ACCESS), base = opened("Q", ALL_ACCESS);
    MQMD md = new_md;
    PUT(alias, "by alias");
    GET_AS(base, &md, 0, "by alias");
    CHECK(md.Priority == 6);
    OK(put1_as, "R.HOME", NULL, 0, "round trip");
    GET(alias, "round trip");
    MQOD od = named("A");
    MQPMO pmo = new_pmo;
    SET(od.ObjectQMgrName, "QM.HOME");
    md = new_md;
    SET(md.ReplyToQ, "R.WAY");
    OK(MQPUT1, qm, &od, &md, &pmo, 4, "home");
    GET_AS(base, &md, 0, "home");
    HOLDS(md.ReplyToQ, "THERE");
    HOLDS(md.ReplyToQMgr, "BEYOND");

    mqsc("ALTER QALIAS(A) PUT(DISABLED) GET(DISABLED)");
    FAILS(MQRC_PUT_INHIBITED, put_as, alias, NULL, 0, "");
    PUT(base, "direct");
    FAILS(MQRC_GET_INHIBITED, get_as, alias, NULL, 0);
    GET(base, "direct");
    mqsc("ALTER QALIAS(A) TARGET(EXCL) FORCE");
    FAILS(MQRC_OBJECT_CHANGED, put_as, alias, NULL, 0, "");
    FAILS(MQRC_OBJECT_CHANGED, get_as, alias, NULL, 0);
    close_now(alias), close_now(base);

    leaves("R", "", "FAR", "THERE", "FAR");
    leaves("A.R", "", "FAR", "THERE", "FAR");
    leaves("R.WAY", "TEST", "WAY", "THERE", "BEYOND");
    leaves("ANY", "FAR", "FAR", "ANY", "FAR");
    leaves("ANY", "QM.AWAY", "WAY", "ANY", "BEYOND");
    refused("A.A", "", MQOO_OUTPUT, MQRC_ALIAS_BASE_Q_TYPE_ERROR);
    refused("A.NONE", "", MQOO_OUTPUT, MQRC_UNKNOWN_ALIAS_BASE_Q);
    refused("R", "", MQOO_INPUT_SHARED, MQRC_OPTION_NOT_VALID_FOR_TYPE);
    refused("ANY", "FAR", MQOO_INQUIRE, MQRC_OPTION_NOT_VALID_FOR_TYPE);
    refused("R.LOST", "", MQOO_OUTPUT, MQRC_UNKNOWN_REMOTE_Q_MGR);
    refused("R.ROUND", "", MQOO_OUTPUT, MQRC_UNKNOWN_REMOTE_Q_MGR);
    refused("R.NONE", "", MQOO_OUTPUT, MQRC_UNKNOWN_XMIT_Q);
    refused("R.A", "", MQOO_OUTPUT, MQRC_XMIT_Q_TYPE_ERROR);
    refused("R.Q", "", MQOO_OUTPUT, MQRC_XMIT_Q_USAGE_ERROR);
    refused("QM.AWAY", "", MQOO_OUTPUT, MQRC_REMOTE_Q_NAME_ERROR);
    mqsc("ALTER QMGR DEFXMITQ(NONE)");
    refused("ANY", "LOST", MQOO_OUTPUT, MQRC_UNKNOWN_DEF_XMIT_Q);
    mqsc("ALTER QMGR DEFXMITQ(R)");
    refused("ANY", "LOST", MQOO_OUTPUT, MQRC_DEF_XMIT_Q_TYPE_ERROR);
    mqsc("ALTER QMGR DEFXMITQ(Q)");
    refused("ANY", "LOST", MQOO_OUTPUT, MQRC_DEF_XMIT_Q_USAGE_ERROR);
    mqsc("ALTER QMGR DEFXMITQ(WAY)");
    leaves("R.LOST", "", "WAY", "THERE", "LOST");
}

static void make_as(const char *model, const char *pattern, MQLONG why) {
    MQOD od = named(model);
    if (pattern) memset(od.DynamicQName, 0, 48), memcpy(od.DynamicQName, pattern, strlen(pattern));
    ENDS(why ? MQCC_FAILED : MQCC_OK, why, MQOPEN, qm, &od, ALL_ACCESS, &object);
    if (!why) sscanf(od.ObjectName, "%48s", made), CHECK(memchr(od.ObjectName, 0, 48) == NULL);
}

static void waits_for_deletion(void) { FAILS(MQRC_Q_DELETED, get_as, opened(made, MQOO_INPUT_SHARED), NULL, MQGMO_WAIT); }

static void makes_one_and_stands_still(void) { make_as("TEMP", "ORPHAN", 0), stand_still(); }

static void dynamic_queues(void) {
    mqsc("DEFINE QMODEL(TEMP) DEFPRTY(2) MAXDEPTH(7)\n DEFINE QMODEL(PERM) DEFTYPE(PERMDYN) DEFPSIST(YES)");
    FAILS(MQRC_Q_TYPE_ERROR, put1_as, "TEMP", NULL, 0, "");
    make_as("TEMP", "A*B", MQRC_DYNAMIC_Q_NAME_ERROR);
    make_as("TEMP", "", MQRC_DYNAMIC_Q_NAME_ERROR);
    make_as("TEMP", "A23456789.123456789.123456789.123*", MQRC_DYNAMIC_Q_NAME_ERROR);
    make_as("TEMP", "Q", MQRC_OBJECT_ALREADY_EXISTS);
    make_as("PERM", "A", MQRC_OBJECT_ALREADY_EXISTS);
    make_as("TEMP", "A23456789.123456789.123456789.12*", 0), CHECK(strlen(made) == 48), close_now(object);
    make_as("SYSTEM.DEFAULT.MODEL.QUEUE", "*", 0), CHECK(strlen(made) == 16), close_now(object);

    make_as("TEMP", NULL, 0);
    MQHOBJ creator = object, guest = opened(made, MQOO_OUTPUT);
    CHECK(strncmp(made, "AMQ.", 4) == 0 && inquire(made, MQIA_MAX_Q_DEPTH) == 7 && inquire(made, MQIA_DEF_PRIORITY) == 2);
    CHECK(inquire(made, MQIA_DEFINITION_TYPE) == MQQDT_TEMPORARY_DYNAMIC);
    MQMD md = new_md;
    md.Persistence = MQPER_PERSISTENT;
    FAILS(MQRC_PERSISTENT_NOT_ALLOWED, put_as, guest, &md, 0, "");
    PUT(guest, "reply");
    GET(creator, "reply");
    FAILS(MQRC_OPTION_NOT_VALID_FOR_TYPE, MQCLOSE, qm, &guest, MQCO_DELETE);
    pid_t waiter = start(waits_for_deletion);
    await_sleep(waiter);
    OK(put_as, guest, NULL, MQPMO_SYNCPOINT, "too late");
    close_now(creator);
    finish(waiter);
    FAILS(MQRC_Q_DELETED, put_as, guest, NULL, 0, "");
    OK(MQCMIT, qm);
    close_now(guest);
    FAILS(MQRC_UNKNOWN_OBJECT_NAME, open_as, made, MQOO_OUTPUT, &object);

    pid_t doomed = start(makes_one_and_stands_still);
    await_standstill(doomed);
    guest = opened("ORPHAN", MQOO_OUTPUT);
    PUT(guest, "unread");
    kill_now(doomed);
    FAILS(MQRC_UNKNOWN_OBJECT_NAME, put1_as, "ORPHAN", NULL, 0, "");
    FAILS(MQRC_Q_DELETED, put_as, guest, NULL, 0, "");
    close_now(guest);
    make_as("TEMP", "ORPHAN", 0), EMPTY(object), close_now(object);

    make_as("PERM", "KEPT", 0);
    PUT(object, "stays");
    OK(MQDISC, &qm);
    connect_now();
    object = opened("KEPT", ALL_ACCESS), guest = opened("KEPT", MQOO_OUTPUT);
    FAILS(MQRC_Q_NOT_EMPTY, MQCLOSE, qm, &object, MQCO_DELETE);
    GET_AS(object, NULL, MQGMO_SYNCPOINT, "stays");
    FAILS(MQRC_Q_NOT_EMPTY, MQCLOSE, qm, &object, MQCO_DELETE_PURGE);
    OK(MQBACK, qm);
    OK(MQCLOSE, qm, &object, MQCO_DELETE_PURGE);
    FAILS(MQRC_Q_DELETED, put_as, guest, NULL, 0, "");
    OK(MQCLOSE, qm, &guest, MQCO_DELETE);
    make_as("PERM", "KEPT", 0);
    OK(MQCLOSE, qm, &object, MQCO_DELETE);
    FAILS(MQRC_UNKNOWN_OBJECT_NAME, open_as, "KEPT", MQOO_INQUIRE, &object);
}

enum { ROUNDS = 1500 };

static void serves(void) {
    MQHOBJ requests = opened("Q", MQOO_INPUT_SHARED);
    for (int count = 0; count < ROUNDS; count++) {
        get_as(requests, NULL, MQGMO_WAIT, &code, &reason), CHECK(code == MQCC_OK);
        put1_as(got, NULL, 0, "reply", &code, &reason), CHECK(code == MQCC_OK);
    }
}

static void vies_for_a_name(void) {
    for (int count = 0; count < ROUNDS; count++) {
        MQOD od = named("TEMP");
        SET(od.DynamicQName, "WANTED");
        MQOPEN(qm, &od, MQOO_OUTPUT, &object, &code, &reason);
        CHECK(reason == MQRC_NONE || reason == MQRC_OBJECT_ALREADY_EXISTS);
        if (code == MQCC_OK) CHECK(inquire("WANTED", MQIA_DEF_PRIORITY) == 2), close_now(object);
    }
}

/* A queue may go the moment that its reply has been got, and the put has still succeeded. */
static void races(void) {
    pid_t other = start(serves);
    for (int count = 0; count < ROUNDS; count++) {
        make_as("TEMP", NULL, 0);
        OK(put1_as, "Q", NULL, 0, made);
        GET_AS(object, NULL, MQGMO_WAIT, "reply");
        close_now(object);
    }
    finish(other);
    other = start(vies_for_a_name);
    vies_for_a_name();
    finish(other);
}

static void inquiries(void) {
    mqsc("DEFINE QLOCAL(ASKED) DESCR('It''s asked') BOTHRESH(3) BOQNAME(Q)\n DEFINE PROCESS(P) APPLICID('/bin/true')\n ALTER QMGR DEADQ(Q)");
    MQHOBJ queue = opened("ASKED", ALL_ACCESS);
    PUT(queue, "one");
    MQLONG asked[] = {MQCA_Q_NAME, MQIA_CURRENT_Q_DEPTH, MQCA_Q_DESC, MQIA_BACKOUT_THRESHOLD, MQCA_BACKOUT_REQ_Q_NAME, MQIA_Q_TYPE};
    MQLONG numbers[3] = {0};
    struct { MQCHAR48 name; MQCHAR64 description; MQCHAR48 other; } text;
    WARNS(MQRC_INT_ATTR_COUNT_TOO_SMALL, MQINQ, qm, queue, 6, asked, 1, numbers, sizeof text, text.name);
    CHECK(numbers[0] == 1 && numbers[1] == 0);
    WARNS(MQRC_CHAR_ATTRS_TOO_SHORT, MQINQ, qm, queue, 6, asked, 3, numbers, 50, text.name);
    OK(MQINQ, qm, queue, 6, asked, 3, numbers, sizeof text, text.name);
    CHECK(numbers[1] == 3 && numbers[2] == MQQT_LOCAL);
    HOLDS(text.name, "ASKED"), HOLDS(text.description, "It's asked"), HOLDS(text.other, "Q");
    FAILS(MQRC_SELECTOR_COUNT_ERROR, MQINQ, qm, queue, -1, asked, 3, numbers, 0, NULL);
    FAILS(MQRC_SELECTOR_LIMIT_EXCEEDED, MQINQ, qm, queue, 257, asked, 3, numbers, 0, NULL);
    FAILS(MQRC_INT_ATTR_COUNT_ERROR, MQINQ, qm, queue, 1, asked, -1, numbers, 0, NULL);
    FAILS(MQRC_INT_ATTRS_ARRAY_ERROR, MQINQ, qm, queue, 1, asked, 1, NULL, 0, NULL);
    FAILS(MQRC_CHAR_ATTR_LENGTH_ERROR, MQINQ, qm, queue, 1, asked, 0, NULL, -1, NULL);
    FAILS(MQRC_CHAR_ATTRS_ERROR, MQINQ, qm, queue, 1, asked, 0, NULL, 48, NULL);
    FAILS(MQRC_SELECTOR_ERROR, MQINQ, qm, queue, 1, &(MQLONG){MQCA_APPL_ID}, 0, NULL, 0, NULL);

    asked[0] = MQCA_BASE_Q_NAME;
    WARNS(MQRC_SELECTOR_NOT_FOR_TYPE, MQINQ, qm, opened("A.NONE", MQOO_INQUIRE), 6, asked, 3, numbers, sizeof text, text.name);
    HOLDS(text.name, "NONE");
    CHECK(numbers[0] == MQIAV_NOT_APPLICABLE && numbers[2] == MQQT_ALIAS && text.other[47] == '*');

    MQOD od = named("");
    od.ObjectType = MQOT_Q_MGR;
    FAILS(MQRC_OPTION_NOT_VALID_FOR_TYPE, MQOPEN, qm, &od, MQOO_SET, &object);
    OK(MQOPEN, qm, &od, MQOO_INQUIRE, &object);
    MQLONG of_manager[] = {MQCA_Q_MGR_NAME, MQCA_Q_MGR_DESC, MQCA_DEAD_LETTER_Q_NAME, MQIA_MAX_PRIORITY, MQIA_COMMAND_LEVEL, MQIA_CODED_CHAR_SET_ID};
    OK(MQINQ, qm, object, 6, of_manager, 3, numbers, sizeof text, text.name);
    HOLDS(text.name, "TEST"), HOLDS(text.other, "Q");
    CHECK(numbers[0] == 9 && numbers[1] == MQCMDL_CURRENT_LEVEL && numbers[2] == 1208);
    SET(od.ObjectQMgrName, "FAR");
    FAILS(MQRC_UNKNOWN_OBJECT_Q_MGR, MQOPEN, qm, &od, MQOO_INQUIRE, &object);
    od = named("P");
    od.ObjectType = MQOT_PROCESS;
    OK(MQOPEN, qm, &od, MQOO_INQUIRE, &object);
    MQCHAR256 program;
    OK(MQINQ, qm, object, 1, &(MQLONG){MQCA_APPL_ID}, 0, NULL, sizeof program, program);
    HOLDS(program, "/bin/true");

    MQLONG changed[] = {MQIA_INHIBIT_PUT, MQCA_TRIGGER_DATA, MQIA_TRIGGER_DEPTH};
    SET(text.description, "data");
    FAILS(MQRC_TRIGGER_DEPTH_ERROR, MQSET, qm, queue, 3, changed, 2, ((MQLONG[]){MQQA_PUT_INHIBITED, 0}), 64, text.description);
    FAILS(MQRC_INT_ATTR_COUNT_ERROR, MQSET, qm, queue, 3, changed, 1, ((MQLONG[]){MQQA_PUT_INHIBITED}), 64, text.description);
    FAILS(MQRC_CHAR_ATTR_LENGTH_ERROR, MQSET, qm, queue, 3, changed, 2, ((MQLONG[]){MQQA_PUT_INHIBITED, 4}), 63, text.description);
    const MQLONG bad[][2] = {{MQIA_INHIBIT_GET, MQRC_INHIBIT_VALUE_ERROR}, {MQIA_TRIGGER_CONTROL, MQRC_TRIGGER_CONTROL_ERROR},
        {MQIA_TRIGGER_TYPE, MQRC_TRIGGER_TYPE_ERROR}, {MQIA_TRIGGER_MSG_PRIORITY, MQRC_TRIGGER_MSG_PRIORITY_ERR}, {MQIA_MAX_Q_DEPTH, MQRC_SELECTOR_ERROR}};
    for (int at = 0; at < 5; at++) FAILS(bad[at][1], MQSET, qm, queue, 1, &(MQLONG){bad[at][0]}, 1, &(MQLONG){77}, 0, NULL);
    PUT(queue, "two");
    OK(MQSET, qm, queue, 3, changed, 2, ((MQLONG[]){MQQA_PUT_INHIBITED, 4}), 64, text.description);
    FAILS(MQRC_PUT_INHIBITED, put_as, queue, NULL, 0, "");
    shell("echo 'DISPLAY QLOCAL(ASKED) ALL' | runmqsc | tr -d '\\n' | grep 'PUT(DISABLED)' | grep 'TRIGDATA(data)' | grep 'TRIGDPTH(4)'");
}

int main(void) {
    /* A hub that runmqsc has never seen has the default model. */
    connect_now();
    make_as("SYSTEM.DEFAULT.MODEL.QUEUE", NULL, 0), close_now(object);
    mqsc("DEFINE QLOCAL(Q)");
    modes();
    names();
    resolution();
    dynamic_queues();
    races();
    inquiries();
    OK(MQDISC, &qm);
    return 0;
}
