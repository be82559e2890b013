/* A network namespace in which every packet to SLOW_ADDRESS comes back late, as if from there. */
#ifndef SLOW_LINK_H
#define SLOW_LINK_H

#include <sys/types.h>

#define SLOW_ADDRESS "192.0.2.2"

/* Gives the process that delays the packets, or 0 if this system does not allow it. */
pid_t start_slow_link(double seconds_each_way);
void enter_slow_link(pid_t link);

#endif
