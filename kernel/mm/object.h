/* The inside of an object. */
#ifndef MM_OBJECT_H
#define MM_OBJECT_H

#include "space.h"

#define SEALED (-1)

struct vm_object {
	unsigned int refs;	/* atomic */
	unsigned int mappings;	/* atomic: regions that map it */
	int writers;		/* atomic: those of them that could write to it, or SEALED */
	loff_t size;		/* atomic */
	bool anonymous;		/* immutable: a program's memory rather than a file's */
	bool stored;		/* immutable: a file in RAM */
	bool filled;		/* immutable */
	unsigned long repeated; /* immutable once mapped: entries that show a page again */
	struct mutex lock;
	void *root;		/* lock */
	unsigned int height;	/* lock */
	unsigned long resident; /* write: lock */
};

/* These return NULL without memory. Context: the object's lock, once others can reach it. */
void **vm_object_make_slot(struct vm_object *object, unsigned long index);
struct page *vm_object_fill_hole(struct vm_object *object, unsigned long index);

static inline bool change_writers(struct vm_object *object, int from, int to)
{
	return __atomic_compare_exchange_n(&object->writers, &from, to, false, __ATOMIC_SEQ_CST,
					   __ATOMIC_RELAXED);
}

#endif
