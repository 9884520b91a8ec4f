/* The kernel's tracepoints, system calls and functions, as probes. */
#include <dtrace/dtrace.h>
#include <lib/cli.h>
#include <lib/io.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uapi/unistd.h>

#define TRACEPOINTS "/sys/kernel/debug/tracepoints"
#define POSSIBLE_CPUS "/sys/devices/system/cpu/possible"
#define KPROBE_TYPE "/sys/bus/event_source/devices/kprobe/type"
#define KERNEL_BTF "/sys/kernel/btf/vmlinux"
#define SYSCALL_ENTRY "syscalls:sys_enter_"

#define SYSCALL_NAME(name, number) [number] = #name,
static const char *const syscall_names[D_SYSCALL_LIMIT] = { SYSCALL_NUMBERS(SYSCALL_NAME) };

/* The calls whose events have another name. */
static const struct {
	const char *call, *event;
} renamed[] = {
	{ "stat", "newstat" },	 { "fstat", "newfstat" },      { "lstat", "newlstat" },
	{ "uname", "newuname" }, { "sendfile", "sendfile64" }, { "umount2", "umount" },
};

static struct d_probe *probes;
static size_t probe_count, probe_capacity;
static uint32_t kprobe_type;

static char *read_or_die(const char *path)
{
	struct buffer text = { 0 };

	if (!read_file(path, &text))
		die("%s: %m", path);
	return buffer_take(&text);
}

static void add_probe(struct d_probe probe)
{
	if (probe_count == probe_capacity) {
		probe_capacity = 2 * probe_capacity + 512;
		probes = xrealloc(probes, probe_capacity * sizeof(*probes));
	}
	probes[probe_count++] = probe;
}

static void add_tracepoint(const char *name, int argument_count)
{
	add_probe((struct d_probe){ .kind = D_TRACEPOINT,
				    .parts = { "perf", "", "", name },
				    .argument_count = argument_count });
}

static void add_syscall(const char *name)
{
	struct d_probe probe = { .kind = D_SYSCALL_ENTRY, .syscall = -1 };

	for (int i = 0; i < D_SYSCALL_LIMIT && probe.syscall < 0; i++) {
		if (syscall_names[i] && *name == *syscall_names[i] &&
		    strcmp(name, syscall_names[i]) == 0)
			probe.syscall = i;
	}
	for (size_t i = 0; i < ARRAY_SIZE(renamed); i++) {
		if (strcmp(name, renamed[i].event) == 0)
			name = renamed[i].call;
	}
	probe.parts[D_PROVIDER] = "syscall";
	probe.parts[D_MODULE] = "";
	probe.parts[D_FUNCTION] = name;
	probe.parts[D_NAME] = "entry";
	add_probe(probe);
	probe.kind = D_SYSCALL_RETURN;
	probe.parts[D_NAME] = "return";
	add_probe(probe);
}

/* Each line is NAME ARGUMENT_COUNT PROTOTYPE. Linux lacks this file. */
static bool read_tracepoints(void)
{
	struct buffer contents = { 0 };
	char *text;

	if (!read_file(TRACEPOINTS, &contents))
		return false;
	text = buffer_take(&contents);
	for (char *line; (line = strsep(&text, "\n"));) {
		const char *name = strsep(&line, " ");

		if (line)
			add_tracepoint(name, (int)strtol(line, NULL, 10));
	}
	return true;
}

/* Each line is ADDRESS NAME, and perhaps [MODULE]. Only an address tells namesakes apart. */
static void read_functions(void)
{
	struct buffer type = { 0 }, contents = { 0 };
	char *text;

	if (!read_file(KPROBE_TYPE, &type) ||
	    !read_file(TRACING "/available_filter_functions_addrs", &contents))
		return;
	kprobe_type = strtoul(buffer_string(&type), NULL, 10);
	text = buffer_take(&contents);
	for (char *line; (line = strsep(&text, "\n")) && *line;) {
		struct d_probe probe = { .kind = D_FUNCTION_ENTRY,
					 .parts = { "fbt", "kernel", "", "entry" } };

		probe.address = strtoull(strsep(&line, " "), NULL, 16);
		probe.parts[D_FUNCTION] = strsep(&line, " ");
		if (line && *line++ == '[')
			probe.parts[D_MODULE] = strsep(&line, "]");
		add_probe(probe);
		probe.kind = D_FUNCTION_RETURN;
		probe.parts[D_NAME] = "return";
		add_probe(probe);
	}
}

static char *read_syscall_file(const struct d_probe *probe, bool all_syscalls, const char *file)
{
	const char *name = probe->base->parts[D_FUNCTION];
	const char *side = probe->kind == D_SYSCALL_ENTRY ? "enter" : "exit";
	char *path, *text;

	for (size_t i = 0; i < ARRAY_SIZE(renamed); i++) {
		if (strcmp(name, renamed[i].call) == 0)
			name = renamed[i].event;
	}
	path = all_syscalls ? xasprintf(TRACING "/events/raw_syscalls/sys_%s/%s", side, file)
			    : xasprintf(TRACING "/events/syscalls/sys_%s_%s/%s", side, name, file);
	text = read_or_die(path);
	free(path);
	return text;
}

/* The arguments are the fields after the call's number. */
static int count_syscall_arguments(const struct d_probe *probe)
{
	char *format = read_syscall_file(probe, false, "format");
	int count = 0;

	for (const char *at = strstr(format, "__syscall_nr"); at && (at = strstr(at, "field:"));
	     at++)
		count++;
	free(format);
	return count;
}

static const void *read_btf(void)
{
	struct buffer contents = { 0 };

	return read_file(KERNEL_BTF, &contents) ? buffer_take(&contents) : NULL;
}

void catalog_read(struct d_request *request)
{
	bool listed = read_tracepoints();
	char *text = read_or_die(TRACING "/available_events");

	for (char *line; (line = strsep(&text, "\n"));) {
		const char *colon = strchr(line, ':');

		if (starts_with(line, SYSCALL_ENTRY))
			add_syscall(line + strlen(SYSCALL_ENTRY));
		else if (!listed && colon && !starts_with(line, "syscalls:") &&
			 !starts_with(line, "ftrace:") && !starts_with(line, "synthetic:"))
			add_tracepoint(colon + 1, BPF_RAW_ARGUMENTS_MAX);
	}
	read_functions();
	request->probes = probes;
	request->probe_count = probe_count;
	request->syscall_argument_count = count_syscall_arguments;
	request->read_btf = read_btf;
}

long catalog_event_id(const struct d_program *program)
{
	char *text = read_syscall_file(program->probe, program->all_syscalls, "id");
	long id = strtol(text, NULL, 10);

	free(text);
	return id;
}

uint32_t catalog_kprobe_type(void)
{
	return kprobe_type;
}

/* The file holds "0", or a range from 0. */
int catalog_cpu_count(void)
{
	char *text = read_or_die(POSSIBLE_CPUS), *dash = strrchr(text, '-');
	int count = dash ? (int)strtol(dash + 1, NULL, 10) + 1 : 1;

	free(text);
	return count;
}
