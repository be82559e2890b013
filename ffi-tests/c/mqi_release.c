/* With an argument, it makes the queue manager STORED. Without, it checks one that an earlier release made so. */
#include "mqi_support.h"

/* But for an expiry, which this test would outlive. */
static MQMD with_every_field(void) {
    MQMD md = {MQMD_DEFAULT};
    md.Version = 2, md.Report = MQRO_EXCEPTION | MQRO_PAN, md.MsgType = MQMT_REQUEST, md.Feedback = 65537;
    md.Encoding = MQENC_NORMAL, md.CodedCharSetId = 500, md.Priority = 11, md.Persistence = MQPER_PERSISTENT;
    md.PutApplType = MQAT_VMS, md.MsgSeqNumber = 7, md.Offset = 300, md.OriginalLength = 4;
    md.MsgFlags = MQMF_MSG_IN_GROUP | MQMF_SEGMENT;
#define FILL(field, letter) memset(md.field, letter, sizeof md.field)
    FILL(Format, 'F'), FILL(MsgId, 1), FILL(CorrelId, 2), FILL(GroupId, 3), FILL(AccountingToken, 4), FILL(ReplyToQ, 'Q');
    FILL(ReplyToQMgr, 'M'), FILL(UserIdentifier, 'U'), FILL(ApplIdentityData, 'I'), FILL(PutApplName, 'N');
    FILL(PutDate, '1'), FILL(PutTime, '2'), FILL(ApplOriginData, 'O');
    return md;
}

static void make(void) {
    shell("crtmqm -u SYSTEM.DEAD.LETTER.QUEUE STORED && strmqm STORED");
    mqsc_at("STORED", "DEFINE QLOCAL(KEPT) MAXDEPTH(9) DEFPRTY(3) TRIGGER INITQ(INIT) PROCESS(P) MONQ(HIGH)\n DEFINE QLOCAL(INIT)\n"
                      "DEFINE PROCESS(P) APPLICID('serve')\n DEFINE QALIAS(A) TARGET(KEPT) DEFPSIST(YES)\n DEFINE LISTENER(L) TRPTYPE(TCP) PORT(1415)\n"
                      "DEFINE QMODEL(M) DEFTYPE(PERMDYN)\n DEFINE QLOCAL(FAR) USAGE(XMITQ)\n DEFINE QREMOTE(R) RNAME(THERE) RQMNAME(FAR) DEFPSIST(YES)\n"
                      "DEFINE CHANNEL(IN) CHLTYPE(RCVR) MRRTY(2)\n STOP CHANNEL(IN)");
    OK(MQCONN, "STORED", &qm);
    MQMD md = with_every_field();
    WARNS(MQRC_PRIORITY_EXCEEDS_MAXIMUM, put_as, opened("KEPT", MQOO_OUTPUT | MQOO_SET_ALL_CONTEXT), &md, MQPMO_SET_ALL_CONTEXT, "full");
    OK(put1_as, "A", NULL, 0, "plain");
    OK(put1_as, "R", NULL, 0, "away");
    shell("endmqm -i STORED");
}

static void shows(const char *command, const char *field) { shell("echo '%s' | runmqsc STORED | grep -F '%s'", command, field); }

static void check(void) {
    FAILS(MQRC_Q_MGR_NOT_AVAILABLE, MQCONN, "STORED", &qm);
    shell("strmqm STORED");
    OK(MQCONN, "STORED", &qm);
    CHECK(inquire("KEPT", MQIA_MAX_Q_DEPTH) == 9 && inquire("KEPT", MQIA_DEF_PRIORITY) == 3);
    shows("DISPLAY QLOCAL(KEPT)", "MONQ(HIGH)"), shows("DISPLAY QMODEL(M)", "DEFTYPE(PERMDYN)"), shows("DISPLAY LISTENER(L)", "PORT(1415)");
    shows("DISPLAY QMGR", "DEADQ(SYSTEM.DEAD.LETTER.QUEUE)"), shows("DISPLAY CHANNEL(IN)", "MRRTY(2)"), shows("DISPLAY CHSTATUS(IN)", "STATUS(STOPPED)");
    OK(get_as, opened("INIT", MQOO_INPUT_SHARED), NULL, 0);
    CHECK(memmem(got, length, "serve ", 6));

    MQHOBJ queue = opened("A", MQOO_INPUT_SHARED);
    MQMD wanted = with_every_field(), md = wanted;
    GET_AS(queue, &md, 0, "full");
    CHECK(memcmp(&md, &wanted, sizeof md) == 0);
    md = new_md;
    GET_AS(queue, &md, 0, "plain");
    CHECK(md.MsgType == MQMT_DATAGRAM && md.Encoding == MQENC_NATIVE && md.CodedCharSetId == 1208 && md.PutApplType == MQAT_UNIX && md.Expiry == -1);
    HOLDS(md.PutApplName, "mqi_release"), HOLDS(md.ReplyToQ, ""), HOLDS(md.ReplyToQMgr, "STORED"), HOLDS(md.Format, "");
    OK(get_as, opened("FAR", MQOO_INPUT_SHARED), NULL, 0);
    CHECK(memcmp(got, MQXQH_STRUC_ID, 4) == 0 && strcmp(got + sizeof(MQXQH), "away") == 0);
    OK(put1_as, "R", NULL, 0, "more");
}

int main(int count, char **arguments) {
    (void)arguments;
    count > 1 ? make() : check();
    return 0;
}
