#include "routers.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "slow_link.h"
#include "support.h"

#define DELAY_SECONDS 0.05

static pid_t near, far, slow_link;

static pid_t start_router(const char *hub, int port, enum link link, const char *rest)
{
    FILE *file = fopen(in_memory(hub), "w");
    must(file ? 0 : -1, "fopen");
    fprintf(file, "[GLOBAL]\nHub=%s\nNode=%s\nPort=%d\n", hub, hub, port);
    fputs(link == DELAYED ? "Allow=" SLOW_ADDRESS "\n" : "Listen=127.0.0.1\n", file);
    if (link == TLS)
        fprintf(file, "Certificate=keys/%s.pem\n", hub);
    fputs(rest, file);
    must(fclose(file), "fclose");

    const pid_t router = fork_child();
    if (router == 0) {
        if (slow_link)
            enter_slow_link(slow_link);
        dup2(must(open("/dev/null", O_WRONLY), "open"), STDERR_FILENO);
        execlp("tcpiqr", "tcpiqr", in_memory(hub), NULL);
        _exit(1);
    }
    return router;
}

bool start_routers(enum link link)
{
    if (link == DELAYED && !(slow_link = start_slow_link(DELAY_SECONDS)))
        return false;
    if (link == TLS && access(in_memory("keys"), F_OK) != 0)
        shell("iqr certificates \"$IQR_REGION_DIR/keys\" near far,127.0.0.1");
    int ports[2];
    find_free_ports(ports, 2);
    const int far_port = ports[0], near_port = ports[1];
    char route[200];
    snprintf(route, sizeof route, "[OUTGOING]\nQueueName=OUT\nRemoteNode=%s:%d\nRetryTimer=20ms\n",
             link == DELAYED ? SLOW_ADDRESS : "127.0.0.1", far_port);
    far = start_router("far", far_port, link, "[INCOMING]\nQueueName=OUT\n");
    near = start_router("near", near_port, link, route);
    shell("qit /hub=NEAR /id=OUT first && timeout 60 dqit /hub=FAR /id=OUT /wait /count=1");
    return true;
}

static void stop(pid_t *process)
{
    if (*process && kill(*process, SIGTERM) == 0)
        waitpid(*process, NULL, 0);
    *process = 0;
}

void stop_routers(void)
{
    stop(&near);
    stop(&far);
    stop(&slow_link);
}
