#include "recording.h"

#include "process.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#define MOST_RESIDENT (4 << 20) /* bytes of records */

struct recording recording;
static GHashTable *symbols;
static char *real_path;
static int file;

static void add_instance(const char *name, struct tracecmd_input *handle)
{
	if (!handle)
		fail(DAMAGED, "libtracecmd cannot open one of its instances");

	struct instance *instance = g_new0(struct instance, 1);
	const char *clock = text_intern(tracecmd_get_trace_clock(handle));

	if (equal(clock, "x86-tsc") && (tracecmd_get_flags(handle) & GIVES_TIME))
		clock = "tsc2nsec"; /* The file has the rate, and the library applies it. */
	instance->index = recording.instances->len;
	instance->name = text_intern(name);
	instance->clock = *clock ? clock : "local";
	instance->handle = handle;
	g_ptr_array_add(recording.instances, instance);
}

static void set_clock(const char *name, const char *clock)
{
	for (unsigned i = 0; i < recording.instances->len; i++) {
		struct instance *instance = recording.instances->pdata[i];

		if (equal(instance->name, name))
			instance->clock = g_intern_string(clock);
	}
}

static void read_note(const char *line)
{
	g_auto(GStrv) words = g_strsplit(line, " ", 3);

	if (!words[0] || !words[1])
		return;

	uint64_t number = g_ascii_strtoull(words[1], NULL, 10);

	if (equal(words[0], "tsc_hz"))
		recording.tsc_hz = number;
	if (!words[2] || !*words[2])
		return;
	if (equal(words[0], "tgid"))
		g_hash_table_insert(recording.processes, GINT_TO_POINTER((int)number),
				    GINT_TO_POINTER((int)g_ascii_strtoull(words[2], NULL, 10)));
	else if (equal(words[0], "syscall"))
		g_hash_table_insert(recording.syscall_names, GINT_TO_POINTER((int)number),
				    g_strdup(words[2]));
	else if (equal(words[0], "clock"))
		set_clock(words[2], words[1]);
}

struct tracecmd_input *recording_reopen(void)
{
	/* Through the descriptor, since the name may have come to mean another file. */
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);

	process_check_progress();
	return tracecmd_open(path, TRACECMD_FL_LOAD_NO_PLUGINS);
}

void recording_open(const char *path)
{
	const char *compression = NULL, *version;

	tracecmd_set_loglevel(TEP_LOG_WARNING);
	/* It warns of print formats that it cannot parse, which Linux has and we do not use. */
	tep_set_loglevel(TEP_LOG_NONE);
	process_check_progress();

	struct tracecmd_input *handle = tracecmd_open(path, TRACECMD_FL_LOAD_NO_PLUGINS);

	if (!handle)
		fail(DAMAGED, "libtracecmd cannot open it");
	file = open(path, O_RDONLY);
	real_path = realpath(path, NULL);
	tracecmd_get_file_compress_proto(handle, &compression, &version);
	recording.is_compressed = compression && !equal(compression, "none");
	recording.tep = tracecmd_get_tep(handle);
	recording.is_big_endian = tep_is_file_bigendian(recording.tep);
	recording.cpus = MAX(tep_get_cpus(recording.tep), 0);
	recording.uname = text_intern(tracecmd_get_uname(handle));
	recording.instances = g_ptr_array_new();
	recording.processes = g_hash_table_new(NULL, NULL);
	recording.syscall_names = g_hash_table_new(NULL, NULL);
	symbols = g_hash_table_new(g_int64_hash, g_int64_equal);

	add_instance("", handle);
	for (int i = 0; i < tracecmd_buffer_instances(handle); i++)
		add_instance(tracecmd_buffer_instance_name(handle, i),
			     tracecmd_buffer_instance_handle(handle, i));

	g_auto(GStrv) lines = g_strsplit(text_intern(tracecmd_get_version(handle)), "\n", 0);

	for (char **line = lines; line[0] && line[1]; line++)
		read_note(line[1]);
}

/*
 * libtracecmd maps a CPU's data in one piece, and does not say where. Dropping the pages of a
 * read-only mapping is harmless: those that are still in use are faulted in again.
 */
static void drop_mapped_pages(void)
{
	g_autofree char *maps = NULL;

	if (!real_path || !g_file_get_contents("/proc/self/maps", &maps, NULL, NULL))
		return;
	for (char *rest = maps, *line; (line = strsep(&rest, "\n"));) {
		void *start, *end;
		char mode[5];

		if (g_str_has_suffix(line, real_path) &&
		    sscanf(line, "%p-%p %4s", &start, &end, mode) == 3 && !strchr(mode, 'w'))
			madvise(start, (char *)end - (char *)start, MADV_DONTNEED);
	}
}

void recording_note_read(int size)
{
	static int unreleased;

	unreleased += size;
	if (unreleased >= MOST_RESIDENT) {
		drop_mapped_pages();
		unreleased = 0;
	}
}

const char *symbol_find(uint64_t address)
{
	const char *name = g_hash_table_lookup(symbols, &address);

	if (name)
		return name;
	name = tep_find_function(recording.tep, address);
	if (!name || !*name)
		return NULL;
	name = text_intern(name);
	g_hash_table_insert(symbols, g_memdup2(&address, sizeof(address)), (char *)name);
	return name;
}

const char *symbol_name(uint64_t address)
{
	static GString *scratch;
	const char *name = symbol_find(address);

	if (name)
		return name;
	append_hex(text_reset(&scratch), address, false);
	return g_intern_string(scratch->str);
}
