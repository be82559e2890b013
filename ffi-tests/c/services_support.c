#include "services_support.h"

#include <arpa/inet.h>

pid_t server;
char at_server[60];

_Noreturn void fail(const char *file, int line, const char *what) {
    fprintf(stderr, "%s:%d: %s; the last error: %s\n", file, line, what, iqr_rc_error());
    _exit(1);
}

void expect(const char *file, int line, const char *call, int wanted, int rc) {
    if (rc != wanted) fail(file, line, iqr_rc_name(rc));
    dprintf(STDOUT_FILENO, "%s %d\n", call, rc);
}

void shell(const char *script) {
    if (system(script) != 0) fail(__FILE__, __LINE__, script);
}

void start_server(const char *options) {
    static struct in_addr address;
    static int port;
    if (!port) {
        address.s_addr = htonl(127 << 24 | 1 << 23 | getpid());
        port = free_port();
    }
    const char *host = inet_ntoa(address);
    char command[300];
    int station;
    sprintf(at_server, "host=%s, port=%d", host, port);
    sprintf(command, "exec cmlqueued -h %s -p %d -r \"$IQR_QQQQ\" -l server.log %s", host, port, options);
    if ((server = fork_child()) == 0) {
        execlp("sh", "sh", "-c", command, NULL);
        _exit(1);
    }
    for (int tries = 0; iqr_sas_open_station("probe", at_server, &station) != IQR_RC_OK; tries++) {
        CHECK(tries < 10000);
        pause_ms(3);
    }
    CHECK(iqr_sas_close_station(station) == IQR_RC_OK);
}

void cut_power(void) {
    kill_now(server);
    shell("rm \"$IQR_REGION_DIR\"/iqr-CMLQUEUE-*");
}

const char *open_string(const char *method, const char *queue, const char *options) {
    static char text[200];
    sprintf(text, "%s(%s, %s, %s)", method, queue, at_server, options);
    return text;
}

const char *choose_domain(int argc, char **argv) {
    if (argc < 2 || strcmp(argv[1], "server") != 0) return "hub=test";
    start_server("");
    CHECK(setenv("IQRHUB", "CMLQUEUE", 1) == 0);
    return at_server;
}
