/* What the C tests share. A failed check ends the process with status 1. */
#ifndef SUPPORT_H
#define SUPPORT_H

#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <iqr.h>
#include <lib$routines.h>
#include <libdef.h>
#include <ssdef.h>
#include <starlet.h>

#include "children.h"

/* Also prints the call and its condition, for the check that none goes untested. */
#define EXPECT(wanted, call) expect(__FILE__, __LINE__, #call, wanted, call)
#define OK(call) EXPECT(QUE_SUCCESS, call)

#define BYTES(address, length) \
    (&(struct dsc$descriptor_s){(length), DSC$K_DTYPE_T, DSC$K_CLASS_S, (char *)(address)})
#define TEXT(string) BYTES(string, strlen(string))
#define WHOLE(variable) BYTES(&(variable), sizeof(variable))
#define LONG_BYTES(address, length) \
    (&(struct dsc64$descriptor_s){1, DSC$K_DTYPE_T, DSC$K_CLASS_S, -1, (length), (char *)(address)})

/* The three arguments that name a connection. */
typedef struct {
    HBKDEF *hub;
    struct dsc$descriptor_s name;
    int index;
} Link;

typedef struct {
    HDRDEF header;
    char body[200];
} Message;

void expect(const char *file, int line, const char *call, int wanted, int status);

/* Attached to the default hub by attach(). */
extern HBKDEF hub;
void attach(void);
void add_queue(const char *name, int max_messages, int type);
Link reader(const char *name);
Link flagged_reader(const char *name, int flag);
Link writer(const char *name);
void disconnect(Link link);
MQDQDEF info(Link link);

void put(Link link, const char *body);
/* Reads a message that must have this body. */
Message get(Link link, const char *body);
/* The same, and acknowledges it. */
Message take(Link link, const char *body);
void expect_empty(Link link);

/* Runs `work` in another process, which is attached afresh. */
pid_t start(void (*work)(void));
/* Writes from another process, once this one has had time to start waiting. */
pid_t put_soon(const char *queue, const char *body);
/* What a reboot does to shared memory. */
void lose_regions(void);

#endif
