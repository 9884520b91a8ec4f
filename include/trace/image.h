/*
 * Images: loaded code that has tracepoints, events and sites. The kernel is the first, and each
 * module is another.
 *
 * A module's image is added, then revealed once the module has started; it is retired before the
 * module is stopped, and then removed. Only between revealing and retiring can its events be found,
 * so nothing else comes to depend on them, and removal cannot fail.
 */
#ifndef TRACE_IMAGE_H
#define TRACE_IMAGE_H

#include <trace/unit.h>
TRACE_BEGIN_C

struct trace_image {
	struct trace_unit sections; /* immutable */
	bool hidden;		    /* control: not yet revealed, or retired */
	struct trace_image *next;   /* control */
};

extern struct trace_image *trace_images; /* control */

struct tracepoint *tracepoint_find(struct trace_span name);

/*
 * Attaches the probes that were waiting for its tracepoints, and patches its sites. A name that is
 * taken gives -TRACE_EEXIST, and is put in *culprit. On failure nothing changes.
 */
int trace_image_add(struct trace_image *image, const char **culprit);
void trace_image_reveal(struct trace_image *image);

/*
 * Hides its events and removes their triggers. If something else depends on one, such as another
 * event's trigger, it changes nothing, and gives -TRACE_EBUSY with that event's name in *culprit.
 */
int trace_image_retire(struct trace_image *image, const char **culprit);

/* Removes its events. Others' probes of its tracepoints go back to waiting for that name. */
void trace_image_remove(struct trace_image *image);

TRACE_END_C
#endif
