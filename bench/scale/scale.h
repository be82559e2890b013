/* The trials of size and endurance, which IQR runs alone. */
#ifndef SCALE_H
#define SCALE_H

#include <stdint.h>

#include "calls.h"
#include "message.h"
#include "support.h"

enum { BATCH = 1000 };

void time_reads_in_order(void);
void time_reads_by_priority(void);
void time_reads_by_correlation_id(void);
void time_reads_past_correlation_ids(void);
void time_attaching(void);
void attach_a_crowd(void);
void carry_a_backlog(void);
void time_recovery(void);
void keep_steady(void);

/* `settings.share` of it, and at least `least`. */
long scaled(double full, long least);
/* Whether the folder's file system has so much room. Says so if not. */
bool has_room(const char *folder, double bytes, const char *for_what);
void create_hub(const char *name, long region_megabytes);
void erase_hub(const char *name);

/* In megabytes: what the hub's region takes, and what its files take on disk. */
double region_megabytes(const char *hub_name);
double disk_megabytes(const char *hub_name, const char *pattern);
/* This process's own memory. */
double private_megabytes(void);

void put(struct connection *to, uint64_t stamp, size_t bytes);
/* Waits for the message, checks it and acknowledges it. */
void take(struct connection *from, uint64_t stamp, size_t bytes);
/* One transaction, of the BATCH messages from `first` on. */
void put_batch(struct connection *to, uint64_t first, size_t bytes);
void take_batch(struct connection *from, uint64_t first, size_t bytes);

#endif
