/* Two routers that carry the queue OUT from the hub NEAR to the hub FAR. */
#ifndef ROUTERS_H
#define ROUTERS_H

#include <stdbool.h>

enum link { PLAIN, TLS, DELAYED };

/* Returns once a message has crossed. False if such a link cannot be made here. */
bool start_routers(enum link link);
void stop_routers(void);

#endif
