/* What the recio and SAS tests share. A failed check ends the process with status 1. */
#ifndef SERVICES_SUPPORT_H
#define SERVICES_SUPPORT_H

#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <iqr_recio.h>
#include <iqr_sas.h>

#include "children.h"

/* Also prints the call and what it gave. */
#define EXPECT(wanted, call, ...) expect(__FILE__, __LINE__, #call, IQR_RC_##wanted, call(__VA_ARGS__))
#define OK(...) EXPECT(OK, __VA_ARGS__)
#define SAYS(part) CHECK(strstr(iqr_rc_error(), part))
#define NUMBER(value) {.kind = IQR_SAS_NUMERIC, .number = (value)}
#define TEXT(string) {.kind = IQR_SAS_CHARACTER, .text = (string)}

void expect(const char *file, int line, const char *call, int wanted, int rc);
void shell(const char *script);

/* The server's root is the folder of the tests' hubs, and its address is this process's own. */
extern pid_t server;
extern char at_server[60];
void start_server(const char *options);
/* Ends it, and loses what it had in memory. */
void cut_power(void);

/* The options come after the host's. */
const char *open_string(const char *method, const char *queue, const char *options);
/* With the argument "server", starts one. Gives the domain for a station. */
const char *choose_domain(int argc, char **argv);

#endif
