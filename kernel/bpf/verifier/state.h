/* What is known of the registers and the stack at one instruction, on one path. */
#ifndef VERIFIER_STATE_H
#define VERIFIER_STATE_H

#include "number.h"
#include <bpf/code.h>

#define SLOT_SIZE 8
#define SLOTS_MAX (BPF_STACK_SIZE / SLOT_SIZE)
#define FIRST_SAVED 6 /* r6 to r9 */
#define SAVED_REGISTERS 4
#define VALUES_MAX (BPF_REGISTERS + (BPF_CALL_DEPTH_MAX - 1) * SAVED_REGISTERS + SLOTS_MAX)
#define HELD_MAX 8
#define ALL_BYTES 0xff

/* A bit for each index into a state's values. */
typedef unsigned __int128 value_set;

_Static_assert(VALUES_MAX <= 8 * sizeof(value_set), "a bit for each value");

enum kind {
	KIND_NUMBER,
	KIND_STALE, /* a number, once a pointer into a reservation or a frame that is gone */
	KIND_CONTEXT,
	KIND_STACK,
	KIND_MAP,
	KIND_MAP_VALUE,
	KIND_RESERVATION,
	KIND_KEY,      /* of a map's element, lent to a callback */
	KIND_FUNCTION, /* one of the program's */
	KIND_TYPED,    /* to a structure of the kernel; it may be NULL or wild at any time */
};

/* Which part of a linked number equals the same part of the link's original, plus the delta. */
enum link_part {
	LINK_WHOLE,
	LINK_LOW,
	LINK_HIGH, /* its high half equals the low half of that sum */
};

/* Values with the same id are copies, so what a branch proves of one holds for the others. */
struct link {
	uint32_t id; /* 0 for none */
	int32_t delta;
	enum link_part part;
};

/* A register, or a slot of the stack. Masks have a bit for each byte. */
struct value {
	struct number number; /* of a pointer: its offset */
	struct link link; /* of a pointer: only the id, of the helper's result that it is from */
	enum kind kind;
	/*
	 * A stack's frame, a map's index, a reservation's size, a function's start, a structure's
	 * id, or what key_object() gives.
	 */
	uint32_t object;
	bool maybe_null;
	uint8_t initialised;

	/* See prune.c. */
	uint8_t inherited; /* the bytes not written since the last checkpoint */
	uint8_t origin;	   /* its index there */
	uint8_t read;	   /* in a checkpoint: the bytes that some path on from it reads */
	value_set sources; /* the values of the last checkpoint that it was derived from */
};

struct frame {
	uint32_t function, call; /* where it starts, and the instruction that called it */
	uint8_t first, slots;	 /* its stack among the values, from r10 downwards */
	uint32_t turn;		 /* of a callback: the step at which it was called; otherwise 0 */
};

struct reservation {
	uint32_t id, made_at;
};

struct state {
	uint32_t pc;
	uint8_t depth; /* the index of the running frame */
	uint8_t count; /* of values */
	uint8_t held_count;
	bool forked; /* since the last checkpoint */
	struct frame frames[BPF_CALL_DEPTH_MAX];
	struct reservation held[HELD_MAX];
	struct state *parent; /* the last checkpoint on its path */
	struct state *next;   /* in the list that holds a copy */

	/* In a checkpoint. */
	uint32_t made_at_step;
	value_set needed;

	/* The registers, then for each frame any caller's r6 to r9, and its slots. */
	struct value values[];
};

static inline size_t state_size(unsigned int values)
{
	return sizeof(struct state) + values * sizeof(struct value);
}

static inline bool is_pointer(const struct value *value)
{
	return value->kind >= KIND_CONTEXT;
}

static inline uint32_t key_object(unsigned int frame, uint32_t map_index)
{
	return frame * BPF_MAPS_MAX + map_index;
}

/* Whether it points to something that lasts only as long as a frame beyond `depth`. */
static inline bool dies_above(const struct value *value, unsigned int depth)
{
	return (value->kind == KIND_STACK && value->object > depth) ||
	       (value->kind == KIND_KEY && value->object >= key_object(depth + 1, 0));
}

/* Nothing is known of a pointer as a number. */
static inline const struct number *number_of(const struct value *value)
{
	return is_pointer(value) ? &number_any : &value->number;
}

static inline struct value value_blank(void)
{
	return (struct value){ .number = number_any };
}

static inline struct value value_number(struct number number)
{
	return (struct value){ .number = number, .initialised = ALL_BYTES };
}

static inline struct value value_pointer(enum kind kind, uint32_t object, uint64_t offset)
{
	return (struct value){ .number = number_constant(offset),
			       .kind = kind,
			       .object = object,
			       .initialised = ALL_BYTES };
}

static inline void value_assign(struct value *place, const struct value *value)
{
	*place = *value;
	place->inherited = 0;
}

/* Keeps its history, and makes it a number of which nothing is known. */
static inline void value_forget(struct value *value, enum kind kind)
{
	value->number = number_any;
	value->link = (struct link){ 0 };
	value->kind = kind;
	value->object = 0;
	value->maybe_null = false;
}

/* Its place in `held`, or -1. */
static inline int state_find_held(const struct state *state, uint32_t id)
{
	int index = state->held_count - 1;

	while (index >= 0 && state->held[index].id != id)
		index--;
	return index;
}

#endif
