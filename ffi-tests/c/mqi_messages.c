/* Putting and getting: ids, order, truncation, browsing, waits, expiry, conversion, context and limits. */
#include "mqi_support.h"

#include <pwd.h>
#include <time.h>

static MQHOBJ queue;

static MQMD with_ids(const char *message_id, const char *correlation_id) {
    MQMD md = new_md;
    SET(md.MsgId, message_id);
    SET(md.CorrelId, correlation_id);
    return md;
}

static void matching(void) {
    MQMD a = with_ids("a", "x"), b = with_ids("b", "y"), c = with_ids("c", "y"), md;
    OK(put_as, queue, &a, 0, "a");
    OK(put_as, queue, &b, 0, "b");
    OK(put_as, queue, &c, 0, "c");
    md = with_ids("a", "y");
    FAILS(MQRC_NO_MSG_AVAILABLE, get_as, queue, &md, 0);
    md = with_ids("", "y");
    GET_AS(queue, &md, 0, "b");
    CHECK(SAME(md.MsgId, b.MsgId));
    FAILS(MQRC_NO_MSG_AVAILABLE, get_as, queue, &md, 0);

    MQGMO gmo = new_gmo;
    gmo.MatchOptions = MQMO_NONE;
    FAILS(MQRC_NO_MSG_AVAILABLE, MQGET, qm, queue, &md, &gmo, 1, got, &length);
    gmo.Version = MQGMO_VERSION_2;
    gmo.MatchOptions = MQMO_MATCH_CORREL_ID;
    OK(MQGET, qm, queue, &md, &gmo, 1, got, &length);
    CHECK(got[0] == 'c');
    gmo.MatchOptions = 0x1000;
    FAILS(MQRC_MATCH_OPTIONS_ERROR, MQGET, qm, queue, &md, &gmo, 1, got, &length);
    gmo.MatchOptions = MQMO_NONE;
    OK(MQGET, qm, queue, &md, &gmo, 1, got, &length);
    CHECK(got[0] == 'a' && SAME(md.CorrelId, a.CorrelId));
    HOLDS(gmo.ResolvedQName, "Q");

    PUT(queue, "1");
    PUT(queue, "2");
    gmo.Version = MQGMO_VERSION_3;
    gmo.Options = MQGMO_BROWSE_NEXT;
    for (int count = 0; count < 2; count++) OK(MQGET, qm, queue, &md, &gmo, 1, got, &length);
    gmo.Options = 0;
    gmo.MatchOptions = MQMO_MATCH_MSG_TOKEN;
    OK(MQGET, qm, queue, &md, &gmo, 1, got, &length);
    CHECK(got[0] == '2' && gmo.ReturnedLength == 1);
    GET(queue, "1");
}

static void new_ids(void) {
    MQMD md = new_md, first, second, back = new_md;
    OK(put_as, queue, &md, 0, "one");
    CHECK(memcmp(md.MsgId, "AMQ TEST        ", 16) == 0 && SAME(md.CorrelId, MQCI_NONE));
    first = md;
    OK(put_as, queue, &md, 0, "twin");
    CHECK(SAME(md.MsgId, first.MsgId));
    OK(put_as, queue, &md, MQPMO_NEW_MSG_ID | MQPMO_NEW_CORREL_ID, "other");
    CHECK(!SAME(md.MsgId, first.MsgId) && !SAME(md.CorrelId, MQCI_NONE) && !SAME(md.CorrelId, md.MsgId));
    second = md;
    GET_AS(queue, &second, 0, "other");
    GET_AS(queue, &back, 0, "one");
    GET_AS(queue, &back, 0, "twin");
}

/* A run of puts and gets takes shortcuts, which must notice every change. */
static void runs(void) {
    enum { COUNT = 3000 };
    static MQMD sent[COUNT];
    MQMD md = new_md, back;
    srand(9);
    for (int at = 0; at < COUNT; at++) {
        switch (rand() % 60) {
        case 0: md = new_md; break;
        case 1: md.Feedback = rand() % 3; break;
        case 2: snprintf((char *)md.CorrelId, 24, "%d", at); break;
        case 3: memset(md.CorrelId, 0, 24); break;
        case 4: snprintf(md.ReplyToQ, 48, "R%d", at); break;
        case 5: md.Version = 3 - md.Version; break;
        case 6: md.Encoding ^= 0x333; break;
        case 7: snprintf(md.Format, 8, "F%d", at % 100); break;
        }
        OK(put_as, queue, &md, MQPMO_NEW_MSG_ID, "run");
        sent[at] = md;
        CHECK(at == 0 || !SAME(md.MsgId, sent[at - 1].MsgId));
    }
    for (MQMD *put = sent; put < sent + COUNT; put++) {
        back = new_md;
        back.Version = 1 + rand() % 2;
        GET_AS(queue, &back, 0, "run");
        CHECK(SAME(back.MsgId, put->MsgId) && SAME(back.CorrelId, put->CorrelId) && SAME(back.PutTime, put->PutTime));
        CHECK(back.Feedback == put->Feedback && back.Encoding == put->Encoding && back.Expiry == -1 && back.MsgSeqNumber == 1);
        HOLDS(back.ReplyToQ, put->ReplyToQ);
        if (put->Format[0] == 'F') HOLDS(back.Format, put->Format);
    }
}

static void truncation(void) {
    MQMD md = new_md;
    MQGMO gmo = new_gmo;
    char part[6] = "#####";
    PUT(queue, "0123456789");
    PUT(queue, "");
    WARNS(MQRC_TRUNCATED_MSG_FAILED, MQGET, qm, queue, &md, &gmo, 4, part, &length);
    CHECK(length == 10 && strcmp(part, "0123#") == 0 && !SAME(md.MsgId, MQMI_NONE));
    gmo.Options = MQGMO_BROWSE_FIRST;
    WARNS(MQRC_TRUNCATED_MSG_FAILED, MQGET, qm, queue, &md, &gmo, 0, NULL, &length);
    GET_AS(queue, &md, MQGMO_BROWSE_NEXT, "0123456789");
    CHECK(md.BackoutCount == 0);
    gmo.Options = MQGMO_ACCEPT_TRUNCATED_MSG;
    WARNS(MQRC_TRUNCATED_MSG_ACCEPTED, MQGET, qm, queue, &md, &gmo, 0, NULL, &length);
    CHECK(length == 10);
    md = new_md;
    OK(MQGET, qm, queue, &md, &gmo, 0, NULL, &length);
    CHECK(length == 0);
    EMPTY(queue);
}

static void put_at(MQLONG priority, const char *body) {
    MQMD md = new_md;
    md.Priority = priority;
    OK(put_as, queue, &md, 0, body);
}

static void order(void) {
    MQMD md = new_md;
    mqsc("ALTER QLOCAL(Q) DEFPRTY(4)");
    put_at(0, "last");
    put_at(-1, "default");
    put_at(9, "first");
    md.Priority = 12;
    WARNS(MQRC_PRIORITY_EXCEEDS_MAXIMUM, put_as, queue, &md, 0, "above");
    md.Priority = -2;
    FAILS(MQRC_PRIORITY_ERROR, put_as, queue, &md, 0, "below");
    GET(queue, "first");
    md = new_md;
    GET_AS(queue, &md, 0, "above");
    CHECK(md.Priority == 12);
    md = new_md;
    GET_AS(queue, &md, 0, "default");
    CHECK(md.Priority == 4);
    GET(queue, "last");
    mqsc("ALTER QLOCAL(Q) DEFPRTY(0) MSGDLVSQ(FIFO)");
    put_at(0, "early");
    put_at(9, "late");
    GET(queue, "early");
    GET(queue, "late");
    mqsc("ALTER QLOCAL(Q) MSGDLVSQ(PRIORITY)");
}

static void browsing(void) {
    MQHOBJ one = opened("Q", MQOO_BROWSE | MQOO_INPUT_SHARED), other = opened("Q", MQOO_BROWSE), blind = opened("Q", MQOO_INPUT_SHARED);
    FAILS(MQRC_NOT_OPEN_FOR_BROWSE, get_as, blind, NULL, MQGMO_BROWSE_FIRST);
    FAILS(MQRC_NOT_OPEN_FOR_BROWSE, get_as, blind, NULL, MQGMO_MSG_UNDER_CURSOR);
    FAILS(MQRC_NOT_OPEN_FOR_INPUT, get_as, other, NULL, MQGMO_MSG_UNDER_CURSOR);
    FAILS(MQRC_OPTIONS_ERROR, get_as, one, NULL, MQGMO_BROWSE_FIRST | MQGMO_SYNCPOINT);
    FAILS(MQRC_OPTIONS_ERROR, get_as, one, NULL, MQGMO_BROWSE_FIRST | MQGMO_BROWSE_NEXT);
    FAILS(MQRC_NO_MSG_UNDER_CURSOR, get_as, one, NULL, MQGMO_MSG_UNDER_CURSOR);
    put_at(3, "a");
    put_at(3, "b");
    put_at(1, "c");
    GET_AS(one, NULL, MQGMO_BROWSE_NEXT, "a");
    GET_AS(one, NULL, MQGMO_BROWSE_NEXT, "b");
    put_at(7, "missed");
    GET_AS(other, NULL, MQGMO_BROWSE_NEXT, "missed");
    GET_AS(one, NULL, MQGMO_BROWSE_MSG_UNDER_CURSOR, "b");
    MQMD ignored = with_ids("no such", "");
    GET_AS(one, &ignored, MQGMO_MSG_UNDER_CURSOR, "b");
    FAILS(MQRC_NO_MSG_UNDER_CURSOR, get_as, one, NULL, MQGMO_MSG_UNDER_CURSOR | MQGMO_WAIT);
    GET_AS(one, NULL, MQGMO_BROWSE_NEXT, "c");
    FAILS(MQRC_NO_MSG_AVAILABLE, get_as, one, NULL, MQGMO_BROWSE_NEXT);
    GET_AS(one, NULL, MQGMO_BROWSE_FIRST, "missed");
    GET(queue, "missed");
    FAILS(MQRC_NO_MSG_UNDER_CURSOR, get_as, one, NULL, MQGMO_BROWSE_MSG_UNDER_CURSOR);
    GET(queue, "a");
    GET(queue, "c");
    close_now(one), close_now(other), close_now(blind);
}

static void wait_for_mine(void) {
    MQMD md = with_ids("", "mine");
    MQGMO gmo = new_gmo;
    gmo.Options = MQGMO_WAIT;
    gmo.WaitInterval = MQWI_UNLIMITED;
    OK(MQGET, qm, opened("Q", MQOO_INPUT_SHARED), &md, &gmo, 9, got, &length);
    CHECK(length == 4);
}

static void wait_to_browse(void) { GET_AS(opened("Q", MQOO_BROWSE), NULL, MQGMO_BROWSE_NEXT | MQGMO_WAIT, "theirs"); }

static void wait_in_vain(void) { FAILS(MQRC_GET_INHIBITED, get_as, opened("Q", MQOO_INPUT_SHARED), NULL, MQGMO_WAIT); }

static void waiting(void) {
    MQMD md = new_md;
    MQGMO gmo = new_gmo;
    gmo.WaitInterval = MQWI_UNLIMITED;
    FAILS(MQRC_NO_MSG_AVAILABLE, MQGET, qm, queue, &md, &gmo, 0, NULL, &length);
    gmo.Options = MQGMO_WAIT;
    gmo.WaitInterval = -2;
    FAILS(MQRC_WAIT_INTERVAL_ERROR, MQGET, qm, queue, &md, &gmo, 0, NULL, &length);
    struct timespec before, after;
    gmo.WaitInterval = 60;
    clock_gettime(CLOCK_MONOTONIC, &before);
    FAILS(MQRC_NO_MSG_AVAILABLE, MQGET, qm, queue, &md, &gmo, 0, NULL, &length);
    clock_gettime(CLOCK_MONOTONIC, &after);
    CHECK((after.tv_sec - before.tv_sec) * 1000000000 + after.tv_nsec - before.tv_nsec >= 60000000);

    pid_t getter = start(wait_for_mine), browser = start(wait_to_browse);
    await_sleep(getter), await_sleep(browser);
    PUT(queue, "theirs");
    finish(browser);
    md = with_ids("", "mine");
    OK(put_as, queue, &md, 0, "mine");
    finish(getter);
    GET(queue, "theirs");

    await_sleep(getter = start(wait_in_vain));
    mqsc("ALTER QLOCAL(Q) GET(DISABLED) PUT(DISABLED)");
    finish(getter);
    FAILS(MQRC_GET_INHIBITED, get_as, queue, NULL, MQGMO_BROWSE_FIRST);
    FAILS(MQRC_PUT_INHIBITED, put_as, queue, NULL, 0, "no");
    mqsc("ALTER QLOCAL(Q) GET(ENABLED) PUT(ENABLED)");
}

static void expiry_and_persistence(void) {
    MQMD md = new_md;
    md.Expiry = 0;
    FAILS(MQRC_EXPIRY_ERROR, put_as, queue, &md, 0, "");
    md.Expiry = 1;
    OK(put_as, queue, &md, MQPMO_NEW_MSG_ID, "brief");
    md.Expiry = 36000;
    OK(put_as, queue, &md, MQPMO_NEW_MSG_ID, "lasting");
    pause_ms(250);
    md = new_md;
    GET_AS(queue, &md, 0, "lasting");
    CHECK(md.Expiry > 30000 && md.Expiry < 36000 && md.Persistence == MQPER_NOT_PERSISTENT);

    /* What a get gives can be put again. */
    for (md.Expiry = 999999999, length = 0; length < 3;) {
        OK(put_as, queue, &md, 0, length == 0 ? "1" : length == 1 ? "22" : "333");
        OK(get_as, queue, &md, 0);
    }
    md.Expiry = 500;
    OK(put_as, queue, &md, 0, "");
    GET_AS(queue, &md, 0, "");
    CHECK(md.Expiry <= 500);

    md = new_md;
    md.Persistence = 3;
    FAILS(MQRC_PERSISTENCE_ERROR, put_as, queue, &md, 0, "");
    mqsc("ALTER QLOCAL(Q) DEFPSIST(YES)");
    md = new_md;
    OK(put_as, queue, &md, 0, "kept");
    CHECK(md.Persistence == MQPER_PERSISTENCE_AS_Q_DEF);
    GET_AS(queue, &md, 0, "kept");
    CHECK(md.Persistence == MQPER_PERSISTENT);
    mqsc("ALTER QLOCAL(Q) DEFPSIST(NO)");
}

static void put_text(const char *format, MQLONG character_set, const char *body) {
    MQMD md = new_md;
    memcpy(md.Format, format, 8);
    md.CodedCharSetId = character_set;
    OK(put_as, queue, &md, 0, body);
}

static void conversion(void) {
    MQMD md = new_md;
    put_text(MQFMT_NONE, MQCCSI_Q_MGR, "as it is");
    GET_AS(queue, &md, MQGMO_CONVERT, "as it is");
    CHECK(md.CodedCharSetId == 1208);
    put_text(MQFMT_STRING, 500, "\xC3\x81\x86\x51");
    md = new_md;
    GET_AS(queue, &md, MQGMO_CONVERT, "Caf\xC3\xA9");
    CHECK(md.CodedCharSetId == 1208 && length == 5);
    put_text(MQFMT_STRING, 1208, "Caf\xC3\xA9");
    md = new_md;
    md.CodedCharSetId = 819;
    GET_AS(queue, &md, MQGMO_CONVERT | MQGMO_BROWSE_FIRST, "Caf\xE9");
    GET_AS(queue, &md, 0, "Caf\xC3\xA9");
    CHECK(md.CodedCharSetId == 1208);

    put_text(MQFMT_NONE, 819, "raw");
    md = new_md;
    WARNS(MQRC_FORMAT_ERROR, get_as, queue, &md, MQGMO_CONVERT);
    CHECK(strcmp(got, "raw") == 0 && md.CodedCharSetId == 819);
    put_text(MQFMT_STRING, 1208, "\xE2\x82\xAC");
    memset(md.MsgId, 0, 24);
    WARNS(MQRC_NOT_CONVERTED, get_as, queue, &md, MQGMO_CONVERT);
    CHECK(length == 3 && md.CodedCharSetId == 1208);
    put_text(MQFMT_STRING, 819, "\xE9\xE9");
    MQGMO gmo = new_gmo;
    gmo.Options = MQGMO_CONVERT;
    md = new_md;
    WARNS(MQRC_CONVERTED_MSG_TOO_BIG, MQGET, qm, queue, &md, &gmo, 3, got, &length);
    CHECK(length == 2 && md.CodedCharSetId == 819);
    EMPTY(queue);
}

static void context(void) {
    MQMD md = new_md, back = new_md;
    md.MsgType = MQMT_REQUEST;
    FAILS(MQRC_MISSING_REPLY_TO_Q, put_as, queue, &md, 0, "");
    md.MsgType = 0;
    FAILS(MQRC_MSG_TYPE_ERROR, put_as, queue, &md, 0, "");
    md = new_md;
    md.Feedback = -1;
    FAILS(MQRC_FEEDBACK_ERROR, put_as, queue, &md, 0, "");
    md = new_md;
    md.Report = MQRO_COD;
    FAILS(MQRC_MISSING_REPLY_TO_Q, put_as, queue, &md, 0, "");
    md.Report = MQRO_NONE;
    md.MsgType = MQMT_REQUEST;
    SET(md.ReplyToQ, "Replies");
    char earliest[20], latest[20], stamp[20];
    time_t now = time(NULL) - 1;
    strftime(earliest, sizeof earliest, "%Y%m%d%H%M%S00", gmtime(&now));
    OK(put_as, queue, &md, 0, "request");
    now = time(NULL) + 1;
    strftime(latest, sizeof latest, "%Y%m%d%H%M%S99", gmtime(&now));
    snprintf(stamp, sizeof stamp, "%.8s%.8s", md.PutDate, md.PutTime);
    CHECK(strcmp(earliest, stamp) <= 0 && strcmp(stamp, latest) <= 0);
    MQHOBJ saving = opened("Q", MQOO_INPUT_SHARED | MQOO_SAVE_ALL_CONTEXT), setting = opened("Q", MQOO_OUTPUT | MQOO_SET_ALL_CONTEXT);
    MQPMO pmo = new_pmo;
    pmo.Options = MQPMO_PASS_ALL_CONTEXT;
    pmo.Context = queue;
    FAILS(MQRC_CONTEXT_HANDLE_ERROR, MQPUT, qm, setting, &md, &pmo, 0, NULL);
    pmo.Context = saving;
    FAILS(MQRC_CONTEXT_NOT_AVAILABLE, MQPUT, qm, setting, &md, &pmo, 0, NULL);
    GET_AS(queue, &back, 0, "request");
    HOLDS(back.ReplyToQ, "Replies");
    HOLDS(back.ReplyToQMgr, "TEST");
    HOLDS(back.PutApplName, "mqi_messages");
    HOLDS(back.UserIdentifier, getpwuid(geteuid())->pw_name);
    CHECK(back.PutApplType == MQAT_UNIX && SAME(back.PutTime, md.PutTime) && SAME(back.AccountingToken, md.AccountingToken));

    FAILS(MQRC_NOT_OPEN_FOR_SET_ALL, put_as, queue, NULL, MQPMO_SET_ALL_CONTEXT, "");
    FAILS(MQRC_NOT_OPEN_FOR_SET_IDENT, put_as, queue, NULL, MQPMO_SET_IDENTITY_CONTEXT, "");
    FAILS(MQRC_NOT_OPEN_FOR_PASS_ALL, put_as, queue, NULL, MQPMO_PASS_ALL_CONTEXT, "");
    FAILS(MQRC_NOT_OPEN_FOR_PASS_IDENT, put_as, queue, NULL, MQPMO_PASS_IDENTITY_CONTEXT, "");
    md = new_md;
    SET(md.UserIdentifier, "clerk");
    SET(md.PutApplName, "LEDGER");
    OK(put_as, setting, &md, MQPMO_SET_ALL_CONTEXT, "set");
    GET(saving, "set");
    const struct { MQLONG option; const char *user, *program; } ways[] = {
        {MQPMO_PASS_ALL_CONTEXT, "clerk", "LEDGER"},
        {MQPMO_PASS_IDENTITY_CONTEXT, "clerk", "mqi_messages"},
        {MQPMO_SET_IDENTITY_CONTEXT, "teller", "mqi_messages"},
        {MQPMO_NO_CONTEXT, "", ""},
    };
    for (int at = 0; at < 4; at++) {
        md = back = new_md;
        SET(md.UserIdentifier, "teller");
        pmo.Options = ways[at].option;
        OK(MQPUT, qm, setting, &md, &pmo, 0, NULL);
        GET_AS(queue, &back, 0, "");
        HOLDS(back.UserIdentifier, ways[at].user);
        HOLDS(back.PutApplName, ways[at].program);
    }
    close_now(saving), close_now(setting);
}

static void groups(void) {
    MQMD md = new_md, back = new_md;
    MQGMO gmo = new_gmo;
    md.Version = MQMD_VERSION_2;
    md.MsgFlags = 0x800;
    FAILS(MQRC_MSG_FLAGS_ERROR, put_as, queue, &md, 0, "");
    md.MsgFlags = MQMF_SEGMENT;
    md.Offset = -1;
    FAILS(MQRC_OFFSET_ERROR, put_as, queue, &md, 0, "");
    md.MsgFlags = MQMF_MSG_IN_GROUP;
    md.MsgSeqNumber = 0;
    FAILS(MQRC_MSG_SEQ_NUMBER_ERROR, put_as, queue, &md, 0, "");
    FAILS(MQRC_FUNCTION_NOT_SUPPORTED, put_as, queue, &md, MQPMO_LOGICAL_ORDER, "");
    md.MsgSeqNumber = 1;
    OK(put_as, queue, &md, MQPMO_NEW_MSG_ID, "g1");
    md.MsgSeqNumber = 2;
    md.MsgFlags = MQMF_LAST_MSG_IN_GROUP;
    OK(put_as, queue, &md, MQPMO_NEW_MSG_ID, "g2");
    FAILS(MQRC_FUNCTION_NOT_SUPPORTED, get_as, queue, NULL, MQGMO_LOGICAL_ORDER);
    gmo.Version = MQGMO_VERSION_2;
    gmo.MatchOptions = MQMO_MATCH_GROUP_ID | MQMO_MATCH_MSG_SEQ_NUMBER;
    OK(MQGET, qm, queue, &md, &gmo, 2, got, &length);
    CHECK(got[1] == '2' && gmo.GroupStatus == MQGS_LAST_MSG_IN_GROUP && !SAME(md.GroupId, MQGI_NONE));

    /* Version 1 gets the rest as an extension, and can pass it on. */
    struct { MQMDE extension; char body[2]; } extended;
    MQPMO pmo = new_pmo;
    gmo = new_gmo;
    OK(MQGET, qm, queue, &back, &gmo, sizeof extended, &extended, &length);
    CHECK(length == 74 && SAME(back.Format, MQFMT_MD_EXTENSION) && SAME(extended.extension.GroupId, md.GroupId));
    FAILS(MQRC_MDE_ERROR, MQPUT, qm, queue, &back, &pmo, 9, &extended);
    OK(MQPUT, qm, queue, &back, &pmo, length, &extended);
    back.Version = MQMD_VERSION_2;
    GET_AS(queue, &back, 0, "g1");
    CHECK(SAME(back.GroupId, md.GroupId) && back.MsgFlags == MQMF_MSG_IN_GROUP);
    PUT(queue, "alone");
    GET_AS(queue, NULL, MQGMO_LOGICAL_ORDER | MQGMO_COMPLETE_MSG, "alone");
}

static void limits(void) {
    enum { MOST = 100 << 20, USUAL = 4 << 20 };
    MQMD md = new_md;
    MQPMO pmo = new_pmo;
    MQGMO gmo = new_gmo;
    char *out = malloc(MOST + 1), *in = malloc(MOST);
    for (int at = 0; at < MOST; at++) out[at] = at % 251;
    for (int count = 0; count < 5000; count++) put_as(queue, NULL, 0, "", &code, &reason), CHECK(code == MQCC_OK);
    FAILS(MQRC_Q_FULL, put_as, queue, NULL, 0, "");
    FAILS(MQRC_Q_FULL, put_as, queue, NULL, MQPMO_SYNCPOINT, "");
    for (int count = 0; count < 5000; count++) get_as(queue, NULL, 0, &code, &reason), CHECK(code == MQCC_OK);
    FAILS(MQRC_MSG_TOO_BIG_FOR_Q, MQPUT, qm, queue, &md, &pmo, USUAL + 1, out);
    mqsc("ALTER QLOCAL(Q) MAXMSGL(104857600)");
    FAILS(MQRC_MSG_TOO_BIG_FOR_Q_MGR, MQPUT, qm, queue, &md, &pmo, USUAL + 1, out);
    mqsc("ALTER QMGR MAXMSGL(104857600)");
    FAILS(MQRC_MSG_TOO_BIG_FOR_Q, MQPUT, qm, queue, &md, &pmo, MOST + 1, out);
    OK(MQPUT, qm, queue, &md, &pmo, MOST, out);
    OK(MQGET, qm, queue, &md, &gmo, MOST, in, &length);
    CHECK(length == MOST && memcmp(in, out, MOST) == 0);
    free(out), free(in);
    mqsc("ALTER QLOCAL(Q) MAXMSGL(0)");
    FAILS(MQRC_MSG_TOO_BIG_FOR_Q, put_as, queue, NULL, 0, "x");
    mqsc("ALTER QLOCAL(Q) MAXDEPTH(0)");
    FAILS(MQRC_Q_FULL, put_as, queue, NULL, 0, "");
    CHECK(inquire("Q", MQIA_MAX_Q_DEPTH) == 0 && inquire("Q", MQIA_MAX_MSG_LENGTH) == 0);
}

static void other_interfaces(void) {
    MQMD md = new_md;
    shell("iqr add PLAIN --journaled && echo first | iqr send PLAIN && echo second | iqr send PLAIN");
    MQHOBJ plain = opened("PLAIN", ALL_ACCESS);
    OK(get_as, plain, NULL, MQGMO_BROWSE_FIRST);
    GET_AS(plain, &md, MQGMO_BROWSE_NEXT, "second");
    CHECK(md.Persistence == MQPER_PERSISTENT && md.MsgType == MQMT_DATAGRAM);
    GET_AS(plain, &md, 0, "second");
    GET(plain, "first");
    PUT(plain, "back");
    close_now(plain);
    shell("test \"$(iqr receive PLAIN)\" = back");

    shell("iqr add COPIES --replicate-to PLAIN");
    CHECK(inquire("COPIES", MQIA_DEF_PERSISTENCE) == MQPER_PERSISTENT);
    mqsc("DEFINE QLOCAL(AGAIN) PUT(DISABLED)");
    shell("iqr delete AGAIN --yes && iqr add AGAIN");
    OK(put1_as, "AGAIN", NULL, 0, "it is another queue");
}

int main(void) {
    mqsc("DEFINE QLOCAL(Q)");
    connect_now();
    queue = opened("Q", ALL_ACCESS);
    matching();
    new_ids();
    runs();
    truncation();
    order();
    browsing();
    waiting();
    expiry_and_persistence();
    conversion();
    context();
    groups();
    other_interfaces();
    limits();
    OK(MQDISC, &qm);
    return 0;
}
