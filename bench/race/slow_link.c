/* The delay lies below TCP, so its windows and its slow start count as on a real link. */
#include "slow_link.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <netinet/ip.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

#define OWN_ADDRESS "192.0.2.1"
/* Long packets keep this process from taking the routers' processor time. */
enum { PACKET_BYTES = 60000, PACKETS = 4096 };

struct packet {
    double due;
    size_t bytes;
    union {
        struct iphdr header;
        char data[PACKET_BYTES];
    };
};

static bool write_setting(const char *path, const char *format, int id)
{
    const int file = open(path, O_WRONLY);
    return file >= 0 && dprintf(file, format, id, id) > 0 && close(file) == 0;
}

static bool leave_network(void)
{
    const int user = getuid(), group = getgid();
    return unshare(CLONE_NEWNET) == 0 ||
           (unshare(CLONE_NEWUSER | CLONE_NEWNET) == 0 &&
            write_setting("/proc/self/setgroups", "deny", 0) &&
            write_setting("/proc/self/uid_map", "%d %d 1", user) &&
            write_setting("/proc/self/gid_map", "%d %d 1", group));
}

static int open_device(void)
{
    struct ifreq request = {.ifr_name = "slow", .ifr_flags = IFF_TUN | IFF_NO_PI};
    const int device = open("/dev/net/tun", O_RDWR | O_NONBLOCK);
    if (device < 0 || ioctl(device, TUNSETIFF, &request) != 0)
        return -1;
    const int control = must(socket(AF_INET, SOCK_DGRAM, 0), "socket");
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {inet_addr(OWN_ADDRESS)}};
    memcpy(&request.ifr_addr, &address, sizeof address);
    must(ioctl(control, SIOCSIFADDR, &request), "SIOCSIFADDR");
    address.sin_addr.s_addr = inet_addr(SLOW_ADDRESS);
    memcpy(&request.ifr_addr, &address, sizeof address);
    must(ioctl(control, SIOCSIFDSTADDR, &request), "SIOCSIFDSTADDR");
    request.ifr_mtu = PACKET_BYTES;
    must(ioctl(control, SIOCSIFMTU, &request), "SIOCSIFMTU");
    request.ifr_flags = IFF_UP;
    must(ioctl(control, SIOCSIFFLAGS, &request), "SIOCSIFFLAGS");
    return device;
}

/* Exchanging the two addresses leaves every checksum right. */
static void reflect(int device, double delay)
{
    struct packet *ring = shared_memory(PACKETS * sizeof *ring);
    for (size_t in = 0, out = 0;;) {
        for (; out != in && ring[out % PACKETS].due <= now(); out++)
            must(write(device, ring[out % PACKETS].data, ring[out % PACKETS].bytes), "write");
        struct packet *next = &ring[in % PACKETS];
        const ssize_t bytes = in - out < PACKETS ? read(device, next->data, PACKET_BYTES) : -1;
        if (bytes < 0) {
            poll(&(struct pollfd){device, POLLIN, 0}, 1, out == in ? -1 : 1);
        } else if (next->header.version == 4) {
            const in_addr_t source = next->header.saddr;
            next->header.saddr = next->header.daddr;
            next->header.daddr = source;
            next->bytes = bytes;
            next->due = now() + delay;
            in++;
        }
    }
}

pid_t start_slow_link(double seconds_each_way)
{
    int ready[2];
    must(pipe(ready), "pipe");
    const pid_t link = fork_child();
    if (link == 0) {
        const int device = leave_network() ? open_device() : -1;
        if (device < 0)
            _exit(0);
        must(write(ready[1], "", 1), "write");
        reflect(device, seconds_each_way);
    }
    close(ready[1]);
    const bool is_ready = read(ready[0], &(char){0}, 1) == 1;
    close(ready[0]);
    if (!is_ready)
        waitpid(link, NULL, 0);
    return is_ready ? link : 0;
}

static int enter(pid_t link, const char *kind)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/ns/%s", (int)link, kind);
    return setns(must(open(path, O_RDONLY | O_CLOEXEC), path), 0);
}

void enter_slow_link(pid_t link)
{
    /* It fails if the link needed no user namespace of its own. */
    enter(link, "user");
    must(enter(link, "net"), "setns");
}
