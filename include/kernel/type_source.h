/* How probe definitions learn the kernel's types, if a layer knows them. Context: task; may sleep.
 */
#ifndef KERNEL_TYPE_SOURCE_H
#define KERNEL_TYPE_SOURCE_H

#include <kernel/table.h>
#include <kernel/types.h>
#include <trace/parse.h>

#define SIGNATURE_PARAMETERS_MAX 16
#define TYPED_READS_MAX 12

/* Of a function or a tracepoint. Its types are the source's own numbers, and 0 is void. */
struct signature {
	u32 result, count;
	bool variadic;
	struct {
		const char *name;
		u32 type;
		u32 word; /* the N of the $argN in which it starts */
	} parameters[SIGNATURE_PARAMETERS_MAX];
};

/* The way from a value to one of its members: reads, each at an offset from the last's result. */
struct typed_path {
	const char *type; /* the fetch type that suits what it leads to, as in "s32" */
	bool to_text_pointer, to_text_array;
	u8 bits, shift; /* of a bit field, or 0 */
	u8 reads;
	u32 offsets[TYPED_READS_MAX];
};

/* A table, of one entry at most. */
struct type_source {
	/* Gives -ENOENT if it is not described. */
	int (*signature)(const char *name, bool of_tracepoint, struct signature *signature);

	/* `members` is empty, or as in "->a.b->c". The type is one from a signature. */
	int (*follow)(u32 type, struct trace_span members, struct typed_path *path,
		      struct trace_error *error);
};

#endif
