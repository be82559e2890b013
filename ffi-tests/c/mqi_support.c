#include "mqi_support.h"

#include <stdarg.h>
#include <sys/wait.h>

#include <cmqstrc.h>

_Thread_local MQLONG code, reason, length;
_Thread_local MQHCONN qm;
_Thread_local char got[8192];
const MQMD new_md = {MQMD_DEFAULT};
const MQPMO new_pmo = {MQPMO_DEFAULT};
const MQGMO new_gmo = {MQGMO_DEFAULT};

void fail(const char *file, int line, const char *what) {
    fprintf(stderr, "%s:%d: %s\nlast message: %s\n", file, line, what, got);
    _exit(1);
}

void expect(const char *file, int line, const char *call, MQLONG completion, MQLONG why) {
    if (code != completion || reason != why) {
        fprintf(stderr, "wanted %s %s\n   got %s %s\n", MQCC_STR(completion), MQRC_STR(why), MQCC_STR(code), MQRC_STR(reason));
        fail(file, line, call);
    }
    static const char *const stand_ins[][2] = {{"open_as", "MQOPEN"}, {"put_as", "MQPUT"}, {"put1_as", "MQPUT1"}, {"get_as", "MQGET"}};
    for (int at = 0; at < 4; at++)
        if (strcmp(call, stand_ins[at][0]) == 0) call = stand_ins[at][1];
    dprintf(STDOUT_FILENO, "%s %d\n", call, reason);
}

int holds(const void *field, size_t bytes, const char *text) {
    char padded[300];
    snprintf(padded, sizeof padded, "%-*s", (int)bytes, text);
    return memcmp(field, padded, bytes) == 0;
}

void shell(const char *format, ...) {
    char command[2000], quiet[2100];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command, sizeof command, format, arguments);
    va_end(arguments);
    snprintf(quiet, sizeof quiet, "{ %s\n} >said.$$ 2>&1 || { cat said.$$ >&2; exit 1; }", command);
    if (system(quiet) != 0) fail(__FILE__, __LINE__, command);
}

void mqsc_at(const char *manager, const char *script) { shell("runmqsc %s <<'END OF IT'\n%s\nEND OF IT", manager, script); }

void mqsc(const char *script) { mqsc_at("", script); }

void connect_now(void) { OK(MQCONN, "", &qm); }

MQOD named(const char *queue) {
    MQOD od = {MQOD_DEFAULT};
    memcpy(od.ObjectName, queue, strlen(queue));
    return od;
}

void open_as(const char *queue, MQLONG options, MQHOBJ *object, MQLONG *completion, MQLONG *why) {
    MQOD od = named(queue);
    MQOPEN(qm, &od, options, object, completion, why);
}

MQHOBJ opened(const char *queue, MQLONG options) {
    MQHOBJ object;
    OK(open_as, queue, options, &object);
    return object;
}

void close_now(MQHOBJ object) { OK(MQCLOSE, qm, &object, MQCO_NONE); }

MQLONG inquire(const char *queue, MQLONG selector) {
    MQHOBJ object = opened(queue, MQOO_INQUIRE);
    MQLONG value;
    OK(MQINQ, qm, object, 1, &selector, 1, &value, 0, NULL);
    close_now(object);
    return value;
}

void put_as(MQHOBJ object, MQMD *md, MQLONG options, const char *body, MQLONG *completion, MQLONG *why) {
    MQMD fresh = new_md;
    MQPMO pmo = new_pmo;
    pmo.Options = options;
    MQPUT(qm, object, md ? md : &fresh, &pmo, strlen(body), (char *)body, completion, why);
}

void put1_as(const char *queue, MQMD *md, MQLONG options, const char *body, MQLONG *completion, MQLONG *why) {
    MQOD od = named(queue);
    MQMD fresh = new_md;
    MQPMO pmo = new_pmo;
    pmo.Options = options;
    MQPUT1(qm, &od, md ? md : &fresh, &pmo, strlen(body), (char *)body, completion, why);
}

void get_as(MQHOBJ object, MQMD *md, MQLONG options, MQLONG *completion, MQLONG *why) {
    MQMD fresh = new_md;
    MQGMO gmo = new_gmo;
    gmo.Options = options;
    gmo.WaitInterval = 60000;
    memset(got, 0, sizeof got);
    MQGET(qm, object, md ? md : &fresh, &gmo, sizeof got - 1, got, &length, completion, why);
}

pid_t start(void (*work)(void)) {
    pid_t process = fork_child();
    if (process == 0) {
        connect_now();
        work();
        exit(0);
    }
    return process;
}

void stand_still(void) {
    for (;;) raise(SIGSTOP);
}

void await_standstill(pid_t process) {
    int status;
    CHECK(waitpid(process, &status, WUNTRACED) == process && WIFSTOPPED(status));
}

void await_sleep(pid_t process) {
    char path[40];
    snprintf(path, sizeof path, "/proc/%d/stat", process);
    for (int in_a_row = 0; in_a_row < 20; pause_ms(2)) {
        char state = 0;
        FILE *stat = fopen(path, "r");
        CHECK(stat && fscanf(stat, "%*d %*s %c", &state) == 1 && state != 'Z');
        fclose(stat);
        in_a_row = state == 'S' ? in_a_row + 1 : 0;
    }
}
