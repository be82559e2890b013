/* Checks and child processes, for the tests of any interface. Each set of tests has its own fail(). */
#ifndef CHILDREN_H
#define CHILDREN_H

#include <sys/types.h>

#define CHECK(fact) ((fact) ? (void)0 : fail(__FILE__, __LINE__, #fact))

_Noreturn void fail(const char *file, int line, const char *what);
/* As fork(), but the child dies with its parent. */
pid_t fork_child(void);
void finish(pid_t process);
void kill_now(pid_t process);
void pause_ms(int milliseconds);
/* Of 127.0.0.1, for a server that the test starts. */
int free_port(void);

#endif
