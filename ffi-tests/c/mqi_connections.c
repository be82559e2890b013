/* Connections and threads, the versions of structures, bad arguments, and a queue manager that ends. */
#include "mqi_support.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <cmqbc.h>
#include <cmqxc.h>

static MQHCONN theirs;
static MQHOBJ queue;

static void in_thread(void *(*work)(void *)) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, work, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void *is_refused(void *nothing) {
    FAILS(MQRC_HCONN_ERROR, MQCMIT, theirs);
    FAILS(MQRC_HCONN_ERROR, MQDISC, &(MQHCONN){theirs});
    connect_now();
    CHECK(qm != theirs);
    opened("Q", MQOO_OUTPUT);
    FAILS(MQRC_HOBJ_ERROR, put_as, queue, NULL, 0, "");
    return nothing;
}

static void child_is_refused(void) { FAILS(MQRC_HCONN_ERROR, MQCMIT, theirs); }

static void handles(void) {
    MQHCONN again;
    MQCHAR48 name;
    FAILS(MQRC_Q_MGR_NAME_ERROR, MQCONN, "test", &again);
    FAILS(MQRC_Q_MGR_NAME_ERROR, MQCONN, "../TEST", &again);
    CHECK(again == MQHC_UNUSABLE_HCONN);
    connect_now();
    memset(name, ' ', sizeof name), memcpy(name, "TEST", 4);
    WARNS(MQRC_ALREADY_CONNECTED, MQCONN, name, &again);
    CHECK(again == qm);
    theirs = qm, queue = opened("Q", ALL_ACCESS);
    in_thread(is_refused);
    finish(start(child_is_refused));
    MQHOBJ stale = queue;
    OK(MQCLOSE, qm, &queue, MQCO_NONE);
    CHECK(queue == MQHO_UNUSABLE_HOBJ);
    FAILS(MQRC_HOBJ_ERROR, MQCLOSE, qm, &queue, MQCO_NONE);
    opened("Q", MQOO_INPUT_EXCLUSIVE);
    FAILS(MQRC_HOBJ_ERROR, get_as, stale, NULL, 0);
    OK(MQDISC, &qm);
    CHECK(qm == MQHC_UNUSABLE_HCONN);
    FAILS(MQRC_HCONN_ERROR, MQDISC, &qm);
    FAILS(MQRC_HCONN_ERROR, MQBACK, again);
    connect_now();
    close_now(opened("Q", MQOO_INPUT_EXCLUSIVE));
}

static void *wait_on_theirs(void *nothing) {
    qm = theirs;
    do get_as(queue, NULL, MQGMO_WAIT | MQGMO_SYNCPOINT, &code, &reason);
    while (reason == MQRC_CALL_IN_PROGRESS);
    CHECK(code == MQCC_OK);
    return nothing;
}

static void *put_on_theirs(void *nothing) {
    qm = theirs;
    for (int count = 0; count < 500; count++) put_as(queue, NULL, MQPMO_SYNCPOINT, "", &code, &reason), CHECK(code == MQCC_OK);
    return nothing;
}

static void sharing(void) {
    MQCNO cno = {MQCNO_DEFAULT};
    MQHCONN own = qm;
    pthread_t threads[2];
    cno.Options = MQCNO_HANDLE_SHARE_BLOCK | MQCNO_HANDLE_SHARE_NO_BLOCK;
    FAILS(MQRC_OPTIONS_ERROR, MQCONNX, "TEST", &cno, &theirs);
    cno.Options = MQCNO_HANDLE_SHARE_NO_BLOCK;
    OK(MQCONNX, "TEST", &cno, &theirs);
    FAILS(MQRC_HCONN_ERROR, MQBEGIN, theirs, NULL);
    qm = theirs, queue = opened("Q", ALL_ACCESS), qm = own;
    CHECK(pthread_create(threads, NULL, wait_on_theirs, NULL) == 0);
    do pause_ms(5), MQBACK(theirs, &code, &reason);
    while (code == MQCC_OK);
    FAILS(MQRC_CALL_IN_PROGRESS, MQCMIT, theirs);
    OK(put1_as, "Q", NULL, 0, "wake");
    CHECK(pthread_join(threads[0], NULL) == 0);
    OK(MQDISC, &theirs);
    CHECK(inquire("Q", MQIA_CURRENT_Q_DEPTH) == 0);

    /* A client's options are taken, and it connects to the queue manager on this machine. */
    MQCD channel = {MQCD_CLIENT_CONN_DEFAULT};
    cno.Version = MQCNO_VERSION_7;
    cno.Options = MQCNO_HANDLE_SHARE_BLOCK | MQCNO_CLIENT_BINDING;
    cno.ClientConnPtr = &channel;
    SET(cno.ApplName, "Chosen");
    OK(MQCONNX, "*TEST", &cno, &theirs);
    qm = theirs, queue = opened("Q", ALL_ACCESS);
    for (int at = 0; at < 2; at++) CHECK(pthread_create(threads + at, NULL, put_on_theirs, NULL) == 0);
    for (int at = 0; at < 2; at++) CHECK(pthread_join(threads[at], NULL) == 0);
    CHECK(inquire("Q", MQIA_CURRENT_Q_DEPTH) == 1000);
    MQMD md = new_md;
    OK(get_as, queue, &md, MQGMO_SYNCPOINT);
    HOLDS(md.PutApplName, "Chosen");
    OK(MQBACK, qm);
    OK(MQDISC, &qm);
    qm = own;
}

/* A copy of so many bytes with this version, after which nothing may be touched. */
static void *at_edge(const void *whole, size_t bytes, MQLONG version) {
    long page = sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED && mprotect(pages + page, page, PROT_NONE) == 0);
    MQLONG *copy = memcpy(pages + page - bytes, whole, bytes);
    copy[1] = version;
    return copy;
}

static void versions(void) {
    const size_t md_bytes[] = {324, 364}, od_bytes[] = {168, 208, 344, 424}, gmo_bytes[] = {72, 80, 100, 112},
                 pmo_bytes[] = {128, 160, 184}, cno_bytes[] = {12, 24, 152, 168, 200, 224, 256, 272};
    CHECK(sizeof(MQMD) == 364 && sizeof(MQOD) == 424 && sizeof(MQGMO) == 112 && sizeof(MQPMO) == 184 && sizeof(MQCNO) == 272);
    CHECK(sizeof(MQDLH) == 172 && sizeof(MQTM) == 684 && sizeof(MQLONG) == 4 && sizeof(MQHMSG) == 8);
    MQOD od = named("Q");
    MQCNO cno = {MQCNO_DEFAULT};
    for (int at = 0; at < 24; at++) {
#define VERSION(whole, bytes) at_edge(&whole, bytes[at % (sizeof bytes / sizeof *bytes)], at % (sizeof bytes / sizeof *bytes) + 1)
        WARNS(MQRC_ALREADY_CONNECTED, MQCONNX, "", VERSION(cno, cno_bytes), &qm);
        OK(MQOPEN, qm, VERSION(od, od_bytes), ALL_ACCESS, &queue);
        OK(MQPUT1, qm, VERSION(od, od_bytes), VERSION(new_md, md_bytes), VERSION(new_pmo, pmo_bytes), 1, "1");
        for (int count = 0; count < 3; count++) OK(MQPUT, qm, queue, VERSION(new_md, md_bytes), VERSION(new_pmo, pmo_bytes), 1, "2");
        for (int count = 0; count < 4; count++) OK(MQGET, qm, queue, VERSION(new_md, md_bytes), VERSION(new_gmo, gmo_bytes), 1, got, &length);
        close_now(queue);
    }
}

static void bad_arguments(void) {
    MQOD od = named("Q");
    MQMD md = new_md;
    MQPMO pmo = new_pmo;
    MQGMO gmo = new_gmo;
    MQCNO cno = {MQCNO_DEFAULT};
    MQHOBJ other;
    queue = opened("Q", ALL_ACCESS);
    for (int way = 0; way < 4; way++) {
        /* No structure, other letters, and versions on both sides of the known ones. */
#define SPOILT(whole, newest) (way == 0 ? NULL : way == 1 ? at_edge("XXXXXXXX", 8, 1) : at_edge(&whole, 8, way == 2 ? 0 : newest + 1))
        FAILS(MQRC_CNO_ERROR, MQCONNX, "", SPOILT(cno, 8), &theirs);
        FAILS(MQRC_OD_ERROR, MQOPEN, qm, SPOILT(od, 4), MQOO_OUTPUT, &other);
        FAILS(MQRC_OD_ERROR, MQPUT1, qm, SPOILT(od, 4), &md, &pmo, 0, NULL);
        FAILS(MQRC_MD_ERROR, MQPUT, qm, queue, SPOILT(md, 2), &pmo, 0, NULL);
        FAILS(MQRC_PMO_ERROR, MQPUT, qm, queue, &md, SPOILT(pmo, 3), 0, NULL);
        FAILS(MQRC_MD_ERROR, MQGET, qm, queue, SPOILT(md, 2), &gmo, 0, NULL, &length);
        FAILS(MQRC_GMO_ERROR, MQGET, qm, queue, &md, SPOILT(gmo, 4), 0, NULL, &length);
    }
    FAILS(MQRC_BUFFER_LENGTH_ERROR, MQPUT, qm, queue, &md, &pmo, -1, got);
    FAILS(MQRC_BUFFER_ERROR, MQPUT, qm, queue, &md, &pmo, 1, NULL);
    FAILS(MQRC_BUFFER_LENGTH_ERROR, MQGET, qm, queue, &md, &gmo, -1, got, &length);
    FAILS(MQRC_DATA_LENGTH_ERROR, MQGET, qm, queue, &md, &gmo, 1, got, NULL);
    FAILS(MQRC_HOBJ_ERROR, MQOPEN, qm, &od, MQOO_OUTPUT, NULL);
    FAILS(MQRC_HCONN_ERROR, MQCONN, "", NULL);
    FAILS(MQRC_OPTIONS_ERROR, put_as, queue, NULL, 0x40000000, "");
    FAILS(MQRC_OPTIONS_ERROR, get_as, queue, NULL, 0x40000000);
    MQPUT(qm, queue, &md, &pmo, 0, NULL, NULL, NULL);
    EMPTY(queue);

#define UNSUPPORTED(...) FAILS(MQRC_FUNCTION_NOT_SUPPORTED, __VA_ARGS__)
    UNSUPPORTED(get_as, queue, NULL, MQGMO_BROWSE_FIRST | MQGMO_LOCK);
    UNSUPPORTED(MQCRTMH, qm, &(MQCMHO){MQCMHO_DEFAULT}, &(MQHMSG){0});
    UNSUPPORTED(MQSUB, qm, &(MQSD){MQSD_DEFAULT}, &other, &other);
    UNSUPPORTED(mqCreateBag, 0, &(MQHBAG){0});
    od.ObjectType = MQOT_TOPIC;
    UNSUPPORTED(MQOPEN, qm, &od, MQOO_OUTPUT, &other);
    od.ObjectType = MQOT_Q, od.Version = 4, od.RecsPresent = 2;
    UNSUPPORTED(MQOPEN, qm, &od, MQOO_OUTPUT, &other);
    od.RecsPresent = -1;
    FAILS(MQRC_RECS_PRESENT_ERROR, MQOPEN, qm, &od, MQOO_OUTPUT, &other);
    od.RecsPresent = 0, od.SelectionString.VSPtr = "colour = 'red'", od.SelectionString.VSLength = MQVS_NULL_TERMINATED;
    UNSUPPORTED(MQOPEN, qm, &od, MQOO_INPUT_SHARED, &other);
    gmo.Version = 4, gmo.MsgHandle = 5;
    FAILS(MQRC_HMSG_ERROR, MQGET, qm, queue, &md, &gmo, 1, got, &length);
}

static void waits_politely(void) {
    FAILS(MQRC_Q_MGR_QUIESCING, get_as, opened("IDLE", MQOO_INPUT_SHARED), NULL, MQGMO_WAIT | MQGMO_FAIL_IF_QUIESCING);
}

static void waits_regardless(void) { FAILS(MQRC_CONNECTION_BROKEN, get_as, opened("IDLE", MQOO_INPUT_SHARED), NULL, MQGMO_WAIT); }

static void *finds_it_quiescing(void *nothing) {
    FAILS(MQRC_Q_MGR_QUIESCING, MQCONN, "", &qm);
    return nothing;
}

static void ending(void) {
    pid_t polite = start(waits_politely), stubborn = start(waits_regardless);
    await_sleep(polite), await_sleep(stubborn);
    PUT(queue, "job");
    shell("endmqm -c TEST");
    finish(polite);
    in_thread(finds_it_quiescing);
    FAILS(MQRC_Q_MGR_QUIESCING, put_as, queue, NULL, MQPMO_FAIL_IF_QUIESCING, "");
    FAILS(MQRC_Q_MGR_QUIESCING, open_as, "Q", MQOO_OUTPUT | MQOO_FAIL_IF_QUIESCING, &(MQHOBJ){0});
    GET_AS(queue, NULL, MQGMO_SYNCPOINT, "job");
    shell("endmqm -i TEST");
    finish(stubborn);
    /* This connection sleeps through the stop. */
    shell("strmqm TEST");
    FAILS(MQRC_CONNECTION_BROKEN, MQCMIT, qm);
    FAILS(MQRC_CONNECTION_BROKEN, put_as, queue, NULL, 0, "");
    FAILS(MQRC_CONNECTION_BROKEN, MQDISC, &qm);
    connect_now();
    GET(opened("Q", MQOO_INPUT_EXCLUSIVE), "job");
    OK(MQDISC, &qm);
    shell("endmqm -w TEST");
    FAILS(MQRC_Q_MGR_NOT_AVAILABLE, MQCONN, "TEST", &qm);

    unsetenv("IQRHUB");
    FAILS(MQRC_Q_MGR_NAME_ERROR, MQCONN, "", &qm);
    shell("crtmqm -q Usual && strmqm Usual");
    connect_now();
    WARNS(MQRC_ALREADY_CONNECTED, MQCONN, "Usual", &qm);
}

int main(void) {
    mqsc("DEFINE QLOCAL(Q)\nDEFINE QLOCAL(IDLE)");
    handles();
    sharing();
    versions();
    bad_arguments();
    ending();
    return 0;
}
