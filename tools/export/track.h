/*
 * A track holds its open slices in a stack and closes only from the top, so they nest as long as
 * the times given never go back.
 */
#pragma once

#include "json.h"

/* What the end of a slice is recognised by. */
struct key {
	const char *kind; /* compared by address; NULL for a task or a marked span */
	bool has_number;
	int64_t number;
};

struct open_slice {
	struct slice slice;
	struct key key;
	unsigned sources; /* of a system call: the systems whose events began it */
};

struct track {
	int64_t pid, tid;
	struct open_slice *open;
	int depth, room;
	bool used;
};

static inline bool key_equal(const struct key *a, const struct key *b)
{
	return a->kind == b->kind && a->has_number == b->has_number && a->number == b->number;
}

void track_name(const struct track *track, const char *name);
void track_instant(struct track *track, const struct slice *instant);
void track_add(struct track *track, const struct slice *slice, int64_t end, const char *more);

/* Returns the new top, which has no key yet. */
struct open_slice *track_begin(struct track *track, const struct slice *slice);
void track_end(struct track *track, int64_t end, const char *more);
