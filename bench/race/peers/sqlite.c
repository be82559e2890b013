/* A table in SQLite, with a write-ahead log that is synced at each commit. */
#include <sqlite3.h>
#include <string.h>
#include <unistd.h>

#include "peer.h"
#include "support.h"

/* SQLite cannot wake a process, and its own timeout sleeps for a millisecond or more. */
enum { NAP_MICROSECONDS = 100 };

static sqlite3 *database;
static sqlite3_stmt *insertion, *selection, *deletion;
static sqlite3_int64 held;
static bool is_batching;

static int check(int status)
{
    if (status != SQLITE_OK && status != SQLITE_ROW && status != SQLITE_DONE)
        fail("SQLite: %s", sqlite3_errmsg(database));
    return status;
}

static void execute(const char *statements)
{
    check(sqlite3_exec(database, statements, NULL, NULL, NULL));
}

static int nap(void *unused, int naps)
{
    (void)unused;
    usleep(NAP_MICROSECONDS << (naps < 6 ? naps : 6));
    return true;
}

static void open_database(void)
{
    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    check(sqlite3_open_v2(on_disk("sqlite"), &database, flags, NULL));
    sqlite3_busy_handler(database, nap, NULL);
    check(sqlite3_file_control(database, "main", SQLITE_FCNTL_PERSIST_WAL, &(int){true}));
    execute("PRAGMA synchronous = FULL; PRAGMA secure_delete = OFF");
}

static long create(const struct course *course)
{
    open_database();
    execute("PRAGMA journal_mode = WAL; CREATE TABLE queue (id INTEGER PRIMARY KEY, body BLOB)");
    /* Grows the log to its working size and starts it again, as a database in use has it. */
    execute("INSERT INTO queue (body) VALUES (zeroblob(8000000)); PRAGMA wal_checkpoint(RESTART);"
            "DELETE FROM queue");
    check(sqlite3_close(database));
    return course->depth;
}

static void destroy(void)
{
    unlink(on_disk("sqlite"));
    unlink(on_disk("sqlite-wal"));
    unlink(on_disk("sqlite-shm"));
}

static void prepare(const char *text, sqlite3_stmt **statement)
{
    check(sqlite3_prepare_v2(database, text, -1, statement, NULL));
}

static void open_side(int channel)
{
    (void)channel;
    open_database();
    prepare("INSERT INTO queue (body) VALUES (?)", &insertion);
    prepare("SELECT id, body FROM queue ORDER BY id LIMIT 1", &selection);
    prepare("DELETE FROM queue WHERE id = ?", &deletion);
}

/* A batch takes the lock at its first change, so that a reader does not wait with it held. */
static void change(sqlite3_stmt *statement)
{
    if (is_batching && sqlite3_get_autocommit(database))
        execute("BEGIN IMMEDIATE");
    check(sqlite3_step(statement));
    check(sqlite3_reset(statement));
}

static void write_message(const void *body, size_t bytes)
{
    check(sqlite3_bind_blob(insertion, 1, body, bytes, SQLITE_STATIC));
    change(insertion);
}

static const void *read_message(size_t *bytes)
{
    while (check(sqlite3_step(selection)) != SQLITE_ROW) {
        check(sqlite3_reset(selection));
        nap(NULL, 0);
    }
    held = sqlite3_column_int64(selection, 0);
    *bytes = sqlite3_column_bytes(selection, 1);
    memcpy(inbox, sqlite3_column_blob(selection, 1), *bytes);
    check(sqlite3_reset(selection));
    return inbox;
}

static void acknowledge(void)
{
    check(sqlite3_bind_int64(deletion, 1, held));
    change(deletion);
}

static void begin(void)
{
    is_batching = true;
}

static void commit(void)
{
    execute("COMMIT");
}

const struct peer peer_sqlite = {
    .name = "SQLite",
    .create = create,
    .destroy = destroy,
    .open_reader = open_side,
    .open_writer = open_side,
    .write = write_message,
    .read = read_message,
    .acknowledge = acknowledge,
    .begin = begin,
    .commit = commit,
};
