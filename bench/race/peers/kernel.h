/* What the kernel's own queues have in common. */
#ifndef KERNEL_H
#define KERNEL_H

#include <stdbool.h>

/* Moves this process to a new IPC namespace, if it may have one. Its limits are then its own. */
bool enter_own_ipc_namespace(void);
/* Only in such a namespace: no setting of the system's changes. */
void set_ipc_limit(const char *name, long value);
/* After a call that found its queue full or empty. */
void yield_after(const char *call);

#endif
