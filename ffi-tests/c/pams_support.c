#include "pams_support.h"

#include <sys/wait.h>

struct PSB sent;
struct received got;
static const char *current_case = "";

void same(const char *file, int line, const char *what, int wanted, int value) {
    if (value == wanted) return;
    fprintf(stderr, "%s: wanted %d, got %d\n", current_case, wanted, value);
    fail(file, line, what);
}

void gave(const char *file, int line, const char *call, int wanted, int status) {
    same(file, line, call, wanted, status);
    expect(file, line, call, wanted, status);
}

pid_t spawn(void (*work)(void)) {
    pid_t process = fork_child();
    if (process == 0) {
        alarm(100);
        work();
        _exit(0);
    }
    return process;
}

void until_killed(void (*work)(void)) {
    int status;
    CHECK(waitpid(spawn(work), &status, 0) > 0 && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}

void shell(const char *command) {
    if (system(command) != 0) fail(__FILE__, __LINE__, command);
}

void load_group(int group) {
    char command[80];
    snprintf(command, sizeof command, "iqr dmq load --group %d \"$GROUP_FILE\" >/dev/null", group);
    shell(command);
}

static int failed_cases;

static void judge(void) {
    if (failed_cases) _exit(1);
}

void run_case(const char *name, void (*work)(void)) {
    static int bus;
    char number[12];
    int status;
    if (bus == 0) atexit(judge);
    snprintf(number, sizeof number, "%d", ++bus);
    setenv("DMQ_BUS_ID", number, 1);
    setenv("DMQ_GROUP_ID", "1", 1);
    unsetenv("IQRHUB");
    load_group(1);
    current_case = name;
    if (waitpid(spawn(work), &status, 0) < 0 || status != 0) {
        fprintf(stderr, "%s failed with %#x\n\n", name, status);
        failed_cases++;
    }
}

int32 attach_as(int32 type, int number) {
    char digits[12];
    q_address own;
    int32 mode = number ? PSYM_ATTACH_BY_NUMBER : PSYM_ATTACH_TEMPORARY;
    snprintf(digits, sizeof digits, "%d", number);
    GIVES(SUCCESS, pams_attach_q(&mode, &own, &type, digits, I(strlen(digits))));
    CHECK(number == 0 ? own.au.queue >= 200 : own.au.queue == number);
    return own.all;
}

int32 primary(int number) { return attach_as(PSYM_ATTACH_PQ, number); }

int32 put_text(int32 target, char delivery, char uma, const char *body) {
    memset(&sent, 0x55, sizeof sent);
    return pams_put_msg((char *)body, C(0), Q(target), S(CLASS), S(TYPE), &delivery, S(strlen(body)),
                        I(600), &sent, &uma);
}

void post_as(int32 target, char priority, short class, short type, const void *body, short size) {
    int32 status = pams_put_msg((char *)body, &priority, Q(target), &class, &type,
                                C(PDEL_MODE_NN_MEM), &size, NULL, &sent);
    SAME(PAMS__SUCCESS, status == PAMS__UNATTACHEDQ ? PAMS__SUCCESS : status);
}

void post(int32 target, const char *body) { post_as(target, 0, CLASS, TYPE, body, strlen(body)); }

void post_recoverable(int32 target, const char *body) {
    SAME(PAMS__SUCCESS, put_text(target, PDEL_MODE_WF_DQF, PDEL_UMA_DISC, body));
    SAME(PAMS__ENQUEUED, sent.del_psb_status);
}

int32 next(int32 filter) {
    memset(&got, 0, sizeof got);
    return pams_get_msg(got.body, C(0), &got.source, &got.class, &got.type, S(sizeof got.body),
                        &got.length, &filter, &got.psb, &got.show, I(sizeof got.show));
}

void await(int32 filter, short type) {
    memset(&got, 0, sizeof got);
    GIVES(SUCCESS, pams_get_msgw(got.body, C(0), &got.source, &got.class, &got.type,
                                 S(sizeof got.body), &got.length, I(600), &filter, &got.psb,
                                 &got.show, I(sizeof got.show)));
    SAME(type, got.type);
}

void confirm(void) {
    GIVES(SUCCESS, pams_confirm_msg(got.psb.seq_number, I(1), C(PDEL_DEFAULT_JRN)));
}

int pending(short queue) {
    int32 count = -1;
    GIVES(SUCCESS, putil_show_pending(I(1), &queue, &count));
    return count;
}
