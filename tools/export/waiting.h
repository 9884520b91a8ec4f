/* Slices that have begun and may overlap, by a key and oldest first. */
#pragma once

#include "json.h"

#define MAX_WAITING (1 << 14) /* Bounds the memory of slices that never finish. */

struct waiter {
	struct slice slice;
	int64_t owner; /* a process or a device */
};

struct waiting {
	GHashTable *by_key;
	GQueue keys; /* oldest first */
	unsigned count;
};

void waiting_put(struct waiting *waiting, const char *key, int64_t owner,
		 const struct slice *slice);

/* Both give NULL if there is none. The caller frees the result. */
struct waiter *waiting_take(struct waiting *waiting, const char *key);
struct waiter *waiting_take_oldest(struct waiting *waiting);

/* Takes NULL too. */
void waiter_free(struct waiter *waiter);
