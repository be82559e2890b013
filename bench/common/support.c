#include "support.h"

#include <errno.h>
#include <limits.h>
#include <netinet/in.h>
#include <regex.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

struct settings settings;
static regex_t wanted;

void read_settings(int argc, char **argv)
{
    char extra;
    if (argc != 4)
        fail("usage: %s ROUNDS SECONDS PATTERN", argv[0]);
    if (sscanf(argv[1], "%3d%c", &settings.rounds, &extra) != 1 || settings.rounds < 1 ||
        settings.rounds > 99)
        fail("BENCH_ROUNDS runs from 1 to 99");
    if (sscanf(argv[2], "%lf%c", &settings.seconds, &extra) != 1 ||
        !(settings.seconds >= 0.001 && settings.seconds <= 60))
        fail("BENCH_SECONDS runs from 0.001 to 60");
    if (regcomp(&wanted, argv[3], REG_EXTENDED | REG_NOSUB | REG_ICASE) != 0)
        fail("BENCH_ONLY is not a regular expression");
    settings.share = settings.seconds < 1 ? settings.seconds : 1;
}

bool is_wanted(const char *course, const char *entrant)
{
    char both[200];
    snprintf(both, sizeof both, "%s/%s", course, entrant);
    return regexec(&wanted, both, 0, NULL, 0) == 0;
}

void record(const char *course, const char *entrant, const char *measure, double value)
{
    printf("%s\t%s\t%s\t%.6g\n", course, entrant, measure, value);
    fflush(stdout);
}

void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(EXIT_FAILURE);
}

long must(long result, const char *call)
{
    if (result < 0)
        fail("%s: %s", call, strerror(errno));
    return result;
}

void shell(const char *format, ...)
{
    char command[500];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command, sizeof command, format, arguments);
    va_end(arguments);
    FILE *output = popen(command, "r");
    while (output && fgetc(output) != EOF)
        continue;
    if (!output || pclose(output) != 0)
        fail("failed: %s", command);
}

static const char *path_in(const char *variable, const char *name)
{
    static char path[PATH_MAX];
    const char *folder = getenv(variable);
    if (!folder)
        fail("%s is not set: use `make bench`", variable);
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

const char *on_disk(const char *name)
{
    return path_in("IQR_QQQQ", name);
}

const char *in_memory(const char *name)
{
    return path_in("IQR_REGION_DIR", name);
}

double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

void pause_for(double seconds)
{
    const struct timespec length = {(time_t)seconds, (seconds - (time_t)seconds) * 1e9};
    nanosleep(&length, NULL);
}

static int ascending(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double percentile(double *values, size_t count, double share)
{
    qsort(values, count, sizeof *values, ascending);
    return values[(size_t)(share * (count - 1) + 0.5)];
}

void *shared_memory(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    must(memory == MAP_FAILED ? -1 : 0, "mmap");
    return memory;
}

pid_t fork_child(void)
{
    const pid_t parent = getpid(), child = must(fork(), "fork");
    if (child == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent))
        _exit(EXIT_FAILURE);
    return child;
}

void await_children(int count, const char *who)
{
    for (int status; count > 0; count--)
        if (wait(&status) < 0 || status != 0)
            fail("%s: a process failed or hung", who);
}

void find_free_ports(int *ports, int count)
{
    if (count == 0)
        return;
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const int probe = must(socket(AF_INET, SOCK_STREAM, 0), "socket");
    must(bind(probe, (struct sockaddr *)&address, sizeof address), "bind");
    must(getsockname(probe, (struct sockaddr *)&address, &(socklen_t){sizeof address}), "getsockname");
    *ports = ntohs(address.sin_port);
    find_free_ports(ports + 1, count - 1);
    close(probe);
}
