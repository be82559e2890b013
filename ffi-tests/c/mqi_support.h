/* What the MQI's tests share. They use IBM's names alone. A failed check ends the process with status 1. */
#ifndef MQI_SUPPORT_H
#define MQI_SUPPORT_H

#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmqc.h>

#include "children.h"

/* A field of text holds this, padded with blanks. */
#define HOLDS(field, text) CHECK(holds(field, sizeof(field), text))
#define SET(field, text) strncpy((char *)(field), text, sizeof(field))
#define SAME(one, other) (memcmp(one, other, sizeof(one)) == 0)

/* Each makes a call, less its last two arguments, and prints it with its reason. */
#define ENDS(completion, why, call, ...) \
    (code = reason = -7, call(__VA_ARGS__, &code, &reason), expect(__FILE__, __LINE__, #call, completion, why))
#define OK(...) ENDS(MQCC_OK, MQRC_NONE, __VA_ARGS__)
#define WARNS(...) ENDS(MQCC_WARNING, __VA_ARGS__)
#define FAILS(...) ENDS(MQCC_FAILED, __VA_ARGS__)

extern _Thread_local MQLONG code, reason, length;
/* To the default queue manager, by connect_now(). */
extern _Thread_local MQHCONN qm;
/* What the last get gave, with a NUL after it. */
extern _Thread_local char got[8192];
extern const MQMD new_md;
extern const MQPMO new_pmo;
extern const MQGMO new_gmo;

void expect(const char *file, int line, const char *call, MQLONG completion, MQLONG why);
int holds(const void *field, size_t bytes, const char *text);

/* Runs a shell command, which must succeed. */
void shell(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Gives a script to runmqsc. */
void mqsc(const char *script);
void mqsc_at(const char *manager, const char *script);
void connect_now(void);
MQOD named(const char *queue);
MQLONG inquire(const char *queue, MQLONG selector);

/* These take the place of a call in the macros above. A null descriptor stands for a new one. */
void open_as(const char *queue, MQLONG options, MQHOBJ *object, MQLONG *code, MQLONG *reason);
void put_as(MQHOBJ object, MQMD *md, MQLONG options, const char *body, MQLONG *code, MQLONG *reason);
void put1_as(const char *queue, MQMD *md, MQLONG options, const char *body, MQLONG *code, MQLONG *reason);
/* With MQGMO_WAIT it is patient. */
void get_as(MQHOBJ object, MQMD *md, MQLONG options, MQLONG *code, MQLONG *reason);

#define ALL_ACCESS (MQOO_INPUT_SHARED | MQOO_BROWSE | MQOO_OUTPUT | MQOO_INQUIRE | MQOO_SET)
MQHOBJ opened(const char *queue, MQLONG options);
void close_now(MQHOBJ object);
#define PUT(object, body) OK(put_as, object, NULL, 0, body)
/* The next message must have this body. */
#define GET_AS(object, md, options, body) (OK(get_as, object, md, options), CHECK(strcmp(got, body) == 0))
#define GET(object, body) GET_AS(object, NULL, 0, body)
#define EMPTY(object) FAILS(MQRC_NO_MSG_AVAILABLE, get_as, object, NULL, 0)

/* Runs `work` in another process, which has a connection of its own. */
pid_t start(void (*work)(void));
/* The other process says that it has got so far, and waits to be killed. */
_Noreturn void stand_still(void);
void await_standstill(pid_t process);
/* Until the process sleeps in a call. */
void await_sleep(pid_t process);

#endif
