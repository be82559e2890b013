/* Two users who share a hub through a group, and a third who does not. The argument is the path of iqu. */
#include "site.h"

#include <glob.h>
#include <grp.h>
#include <sys/prctl.h>

enum { ANN = 2001, BOB = 2002, EVE = 2003, PLANT = 2100 };
static int iqu_file, user;
static mode_t mask;
static void (*users_work)(void);
static Baton ready;

static void become_and_work(void) {
    gid_t plant = PLANT;
    CHECK(setgroups(user != EVE, &plant) == 0 && setgid(user) == 0 && setuid(user) == 0);
    /* Changing the user has cleared this. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    umask(mask);
    users_work();
}

static pid_t start_as(int who, void (*work)(void)) {
    user = who;
    users_work = work;
    return start_bare(become_and_work);
}

static void as(int who, void (*work)(void)) { finish(start_as(who, work)); }

/* Tells whether it succeeded. */
static int iqu(char *action, char *setting) {
    int status;
    pid_t process = fork();
    if (process == 0) {
        int nowhere = open("/dev/null", O_WRONLY);
        CHECK(dup2(nowhere, STDOUT_FILENO) >= 0 && dup2(nowhere, STDERR_FILENO) >= 0);
        fexecve(iqu_file, (char *[]){"iqu", "TEST", action, setting, NULL}, environ);
        abort();
    }
    CHECK(waitpid(process, &status, 0) == process && WIFEXITED(status));
    return status == 0;
}

static void create(void) { CHECK(iqu("/CREATE", "/GROUP=2100")); }
static void remove_region(void) { CHECK(iqu("/REMOVE", NULL)); }

static void write_a_backlog(void) {
    attach();
    CHECK(iqr_add_message_q(&hub, TEXT("Q"), 0, 0, MQD_M_JOURNALED, 0) & 1);
    Link out = writer("Q");
    EACH(at, 1500) MUST(QUE_SUCCESS, put_numbered(out, 0, at, 8000));
}

/* That frees segments which the other user made. */
static void drain(void) {
    glob_t before;
    CHECK(glob("/dev/shm/site/hubs/TEST/log-*", 0, NULL, &before) == 0);
    attach();
    Link in = reader("Q");
    take_in_order(in, 0, 1500);
    expect_empty(in);
    CHECK(access(before.gl_pathv[0], F_OK) != 0 && errno == ENOENT);
}

static void hold_one(void) {
    attach();
    put(writer("Q"), "held");
    get(reader("Q"), "held");
    pass(ready);
    pause();
}

static void find_it_in_use(void) {
    int index;
    attach();
    EXPECT(QUE_TOOMANYRDR, iqr_connect_read(&hub, TEXT("Q"), EFN$C_ENF, &index));
    OK(iqr_disconnect_h(&hub));
    CHECK(!iqu("/REMOVE", NULL));
}

static void take_it_over(void) {
    attach();
    take(reader("Q"), "held");
}

static void stay_outside(void) {
    EXPECT(QUE_NOPRIV, iqr_attach_h(&hub));
    CHECK(!iqu("/REMOVE", NULL));
    CHECK(open(region_path(), O_RDONLY) < 0 && errno == EACCES && unlink(region_path()) < 0);
    CHECK(open("/dev/shm/site/hubs/TEST", O_RDONLY) < 0 && errno == EACCES);
    CHECK(open("/dev/shm/site/hubs/TEST/manifest", O_RDONLY) < 0 && errno == EACCES);
}

static void check_no_memory_is_kept(void) {
    glob_t regions;
    struct stat status;
    if (glob("/dev/shm/site/regions/*", 0, NULL, &regions) != 0) return;
    EACH(at, regions.gl_pathc) CHECK(stat(regions.gl_pathv[at], &status) == 0 && status.st_blocks == 0);
}

static const char *board_of_ann(void) { return "/dev/shm/site/regions/iqr-board1-user-2001"; }

static void plant_a_board(void) {
    int fd = creat(board_of_ann(), 0);
    CHECK(fd >= 0 && fchmod(fd, 0666) == 0);
}

static void refuse_that_board(void) {
    struct stat status;
    EXPECT(QUE_IOERROR, sys$ascefc(64, TEXT("CLUSTER"), 0, 0));
    CHECK(stat(board_of_ann(), &status) == 0 && status.st_size == 0);
}

static void live_together(void) {
    mount_privately("/dev/shm", "size=128m");
    CHECK(chdir("/") == 0 && mkdir("/dev/shm/site", 0) == 0 && chmod("/dev/shm/site", 01777) == 0);
    as(ANN, create);
    EACH(round, 2) {
        int one = round ? BOB : ANN, other = round ? ANN : BOB;
        as(one, write_a_backlog);
        as(other, remove_region);
        check_no_memory_is_kept();
        as(other, drain);
        pid_t holder = start_as(one, hold_one);
        await(ready);
        as(other, find_it_in_use);
        kill_now(holder);
        as(other, take_it_over);
        lose_regions();
    }
    as(ANN, write_a_backlog);
    as(EVE, stay_outside);
    as(EVE, plant_a_board);
    as(ANN, refuse_that_board);
    as(BOB, drain);
}

int main(int count, char **arguments) {
    mode_t masks[] = {0, 022, 077};
    CHECK(count == 2 && (iqu_file = open(arguments[1], O_RDONLY)) >= 0);
    CHECK(setenv("IQR_QQQQ", "/dev/shm/site/hubs", 1) == 0 && setenv("IQR_REGION_DIR", "/dev/shm/site/regions", 1) == 0);
    ready = baton();
    EACH(at, LENGTH(masks)) {
        mask = masks[at];
        finish(start_bare(live_together));
    }
}
