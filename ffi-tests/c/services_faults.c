/* Kills the server, writers and the reader at random. Usage: faults hub|server recio|sas KILLS */
#include "services_support.h"

#include <sys/mman.h>

enum { WRITERS = 2, MOST = 1 << 20 };

/* Each record is its writer's number and its own, and is tried only once. */
static volatile struct {
    int tried[WRITERS], last_seen[WRITERS];
    char confirmed[WRITERS][MOST], seen[WRITERS][MOST];
    int repeats, is_ending;
} *ledger;
static const char *domain;
static int is_sas;

static int opened(int writes, const char *options) {
    for (int station, queue;; pause_ms(2)) {
        if (!is_sas && !iqr_recio_open(open_string(writes ? "enqueue" : "dequeue", "q", options), &queue)) return queue;
        if (!is_sas || iqr_sas_open_station("c", domain, &station)) continue;
        if (!iqr_sas_open(station, "q", writes ? "DELIVERY" : "FETCHX", "DYNPERM HOLD POLL", &queue)) return queue;
        iqr_sas_close_station(station);
    }
}

static void write_for_ever(int writer) {
    for (int queue = opened(1, "");; usleep(300)) {
        double record[] = {writer, ++ledger->tried[writer]};
        iqr_sas_value values[] = {NUMBER(record[0]), NUMBER(record[1])};
        CHECK(record[1] < MOST);
        int rc = is_sas ? iqr_sas_send(queue, &(iqr_sas_message){.values = values, .value_count = 2})
                        : iqr_recio_write(queue, record, sizeof record);
        CHECK(rc == IQR_RC_OK || rc == IQR_RC_UNKNOWN);
        ledger->confirmed[writer][(int)record[1]] = rc == IQR_RC_OK;
    }
}

static int take(int queue, double record[2]) {
    iqr_sas_event event;
    if (!is_sas) return iqr_recio_read(queue, record, 2 * sizeof *record, &(size_t){0});
    int rc = iqr_sas_query(queue, &event);
    if (rc != IQR_RC_OK) return rc;
    if (event.etype == IQR_SAS_NO_MESSAGE) return IQR_RC_EOF;
    return iqr_sas_recv(queue, (iqr_sas_variable[]){{.number = record}, {.number = record + 1}}, 2);
}

static void read_to_the_end(void) {
    for (int queue = opened(0, ""), count = 0;;) {
        double record[2];
        int is_ending = ledger->is_ending, rc = take(queue, record);
        if (rc == IQR_RC_EOF && is_ending) _exit(0);
        CHECK(rc == IQR_RC_OK || rc == IQR_RC_EOF || (is_sas && rc == IQR_RC_UNKNOWN));
        /* A kill is likely to come while it works. */
        usleep(200);
        if (rc != IQR_RC_OK) continue;
        int writer = record[0], number = record[1];
        /* A dead writer's last record may be overtaken by its successor's first. */
        CHECK(number >= ledger->last_seen[writer] || !ledger->confirmed[writer][number]);
        /* Only the record that the last reader died with may come again. */
        CHECK(count++ == 0 || !ledger->seen[writer][number]);
        if (number > ledger->last_seen[writer]) ledger->last_seen[writer] = number;
        ledger->repeats += ledger->seen[writer][number];
        ledger->seen[writer][number] = 1;
    }
}

static pid_t start(int role) {
    pid_t process = fork_child();
    if (process == 0) role < WRITERS ? write_for_ever(role) : read_to_the_end();
    return process;
}

/* It has each record once, however often that was read. */
static void check_history(int count) {
    int queue = opened(0, "empty_queue=restart");
    double record[2], first[2];
    for (int index = 0; index < count; index++) {
        CHECK(take(queue, record) == IQR_RC_OK);
        CHECK(ledger->seen[(int)record[0]][(int)record[1]]-- == 1);
        if (index == 0) memcpy(first, record, sizeof first);
    }
    CHECK(take(queue, record) == IQR_RC_OK && !memcmp(first, record, sizeof first));
}

int main(int argc, char **argv) {
    pid_t processes[WRITERS + 1];
    int reader_kills = 0, count = 0;
    CHECK(argc == 4);
    domain = choose_domain(argc, argv);
    is_sas = !strcmp(argv[2], "sas");
    ledger = mmap(NULL, sizeof *ledger, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (int role = 0; role <= WRITERS; role++) processes[role] = start(role);
    for (int kills = atoi(argv[3]); kills > 0 || ledger->last_seen[0] < 20; kills--) {
        int role = rand() % (server ? WRITERS + 3 : WRITERS + 1);
        usleep(rand() % 40000);
        if (role <= WRITERS) {
            kill_now(processes[role]);
            reader_kills += role == WRITERS;
            processes[role] = start(role);
        } else {
            role == WRITERS + 1 ? kill_now(server) : cut_power();
            start_server("");
        }
    }
    for (int role = 0; role < WRITERS; role++) kill_now(processes[role]);
    /* The server may still be at work on a dead writer's record. */
    if (server) kill_now(server), start_server("");
    ledger->is_ending = 1;
    finish(processes[WRITERS]);

    for (int writer = 0; writer < WRITERS; writer++)
        for (int number = 1; number <= ledger->tried[writer]; number++) {
            CHECK(ledger->seen[writer][number] || !ledger->confirmed[writer][number]);
            count += ledger->seen[writer][number];
        }
    if (!is_sas && count <= 100000) check_history(count);
    printf("%d records; %d came twice, after %d kills of the reader\n", count, ledger->repeats, reader_kills);
    return 0;
}
