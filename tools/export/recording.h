/* The one trace.dat that this process reads, and what its headers say. */
#pragma once

#include "libtracecmd.h"
#include "text.h"

struct instance {
	unsigned index;
	const char *name; /* empty for the main buffer */
	const char *clock;
	struct tracecmd_input *handle;
	int losing; /* how many CPUs' next records follow a loss; those gaps have begun already */
};

struct recording {
	struct tep_handle *tep;
	bool is_big_endian, is_compressed;
	int cpus;
	const char *uname;
	GPtrArray *instances; /* the main buffer is first */

	/* From the notes that tracedat.py adds to the name of the file's writer. */
	uint64_t tsc_hz;
	GHashTable *processes;	   /* by pid */
	GHashTable *syscall_names; /* by number */
};

extern struct recording recording;

void recording_open(const char *path);

/* A further handle for the main buffer, which the caller closes. */
struct tracecmd_input *recording_reopen(void);

/* To be told of each record's size, so that what has been read does not stay resident. */
void recording_note_read(int size);

/* The interned name of the function at an address, or NULL. */
const char *symbol_find(uint64_t address);

/* The same, with the address in hexadecimal for want of a name. */
const char *symbol_name(uint64_t address);
