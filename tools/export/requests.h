/*
 * Pairs the block events into slices, with a process for each disk.
 *
 * The events do not identify a request, so it is known by its device, operation and first sector.
 * Of several such, the oldest is taken to finish first.
 */
#pragma once

#include "record.h"

/* Disks get pids from `first_pid` on, and `label` is added to their names. */
struct requests *requests_new(int64_t first_pid, const char *label);
void requests_add(struct requests *requests, const struct record *record, int64_t now);

/* At a loss or the end: what comes later need not belong to what has begun. */
void requests_abandon(struct requests *requests, int64_t now);
