/* Reading the ring buffer: a line for each record, and messages for faults and drops. */
#include <dtrace/dtrace.h>
#include <inttypes.h>
#include <lib/cli.h>
#include <lib/io.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define TRACED_STRING_WIDTH 33
#define FLOW_WIDTH 40
#define FLOW_STEP 2

static const char *const drop_names[D_DROP_KINDS][2] = {
	[D_DROP_RECORD] = { "drop", "bufsize" },
	[D_DROP_AGGREGATION] = { "aggregation drop", "aggentries" },
	[D_DROP_VARIABLE] = { "dynamic variable drop", "dynvarentries" },
};

static struct {
	const struct session *session;
	uint64_t *consumed;
	const uint64_t *produced;
	const char *data; /* mapped twice in a row, so no record wraps */
	size_t size;
	bool quiet, headed;
	int indent; /* for flowindent */
	uint64_t reported[D_DROP_KINDS];
} reader;

void records_open(const struct session *session)
{
	size_t page = getpagesize();

	reader.session = session;
	reader.quiet = session->script->options.quiet;
	reader.size = session->script->maps[D_MAP_OUTPUT].max_entries;
	reader.consumed =
		session_map_memory(session, D_MAP_OUTPUT, 0, page, PROT_READ | PROT_WRITE);
	reader.produced =
		session_map_memory(session, D_MAP_OUTPUT, page, page + 2 * reader.size, PROT_READ);
	reader.data = (const char *)reader.produced + page;
}

static void report_fault(const struct d_record *record, const struct d_probe *probe)
{
	static const char *const causes[] = {
		[D_DIVISION_BY_ZERO] = "divide-by-zero",
		[D_COPY_TOO_LARGE] = "out of scratch space",
		[D_TOO_MANY_ANCESTORS] = "progenyof() met more than 32 ancestors",
	};
	const struct d_fault *fault = (const struct d_fault *)(record + 1);
	char *name = probe_full_name(probe);
	char *cause = record->fault == D_BAD_ADDRESS
			      ? xasprintf("invalid address (0x%" PRIx64 ")", fault->address)
			      : xstrdup(causes[record->fault]);

	flush_output();
	report("error on probe ID %u (%s): %s at line %u, column %u", record->probe + 1, name,
	       cause, fault->line, fault->column);
	free(cause);
	free(name);
}

static void print_traced(const struct d_field *field, const char *data)
{
	bool is_integer = field->type.kind == D_INTEGER;
	int width = is_integer ? 2 * (int)field->type.size : TRACED_STRING_WIDTH;

	if (!reader.quiet && field->type.kind != D_STACK)
		fputs(is_integer ? " " : "  ", stdout);
	print_field(field, data, reader.quiet ? 0 : width);
}

static void run_command(const struct d_output *output, const char *data)
{
	char *command;
	size_t length;
	FILE *stream = open_memstream(&command, &length);

	if (!stream)
		die("out of memory");
	print_formatted(stream, output, data);
	fclose(stream);
	flush_output();
	if (system(command) < 0)
		report("cannot run %s: %m", command);
	free(command);
}

static void print_flow(const struct d_record *record, const struct d_probe *probe)
{
	bool enters = strcmp(probe->parts[D_NAME], "entry") == 0;
	bool returns = strcmp(probe->parts[D_NAME], "return") == 0;
	bool is_syscall = probe->kind == D_SYSCALL_ENTRY || probe->kind == D_SYSCALL_RETURN;
	const char *arrow = is_syscall ? (enters ? "=>" : "<=") : (enters ? "->" : "<-");
	char name[2 * D_NAME_SIZE + 4];

	if (!reader.headed)
		printf("%3s %s\n", "CPU", "FUNCTION");
	reader.headed = true;
	reader.indent -= returns && reader.indent ? FLOW_STEP : 0;
	if (enters || returns)
		snprintf(name, sizeof(name), "%s %s", arrow, probe->parts[D_FUNCTION]);
	else
		snprintf(name, sizeof(name), " | %s:%s", probe->parts[D_FUNCTION],
			 probe->parts[D_NAME]);
	printf("%3u  %*s%-*s ", record->cpu, reader.indent, "",
	       reader.indent < FLOW_WIDTH ? FLOW_WIDTH - reader.indent : 0, name);
	reader.indent += enters ? FLOW_STEP : 0;
}

static void print_probe(const struct d_record *record, const struct d_probe *probe)
{
	char name[2 * D_NAME_SIZE];

	if (!reader.headed)
		printf("%3s %6s %32s\n", "CPU", "ID", "FUNCTION:NAME");
	reader.headed = true;
	snprintf(name, sizeof(name), "%s:%s", probe->parts[D_FUNCTION], probe->parts[D_NAME]);
	printf("%3u %6u %32s ", record->cpu, record->probe + 1, name);
}

static void print_record(const char *data)
{
	const struct d_script *script = reader.session->script;
	const struct d_record *record = (const struct d_record *)data;
	const struct d_probe *probe = &script->probes[record->probe];

	if (record->fault) {
		report_fault(record, probe);
		return;
	}
	if (!reader.quiet && script->options.flow_indent)
		print_flow(record, probe);
	else if (!reader.quiet)
		print_probe(record, probe);
	for (const struct d_output *output = script->outputs[record->clause]; output;
	     output = output->next) {
		if (output->guard && !*(const uint64_t *)(data + output->guard))
			continue;
		if (output->action == D_TRACE)
			print_traced(output->fields, data);
		else if (output->action == D_PRINTF)
			print_formatted(stdout, output, data);
		else if (output->action == D_SYSTEM)
			run_command(output, data);
		else
			aggregations_act(reader.session, output, data);
	}
	if (!reader.quiet)
		putchar('\n');
}

static void report_drops(void)
{
	for (int kind = 0; kind < D_DROP_KINDS; kind++) {
		uint64_t total =
			__atomic_load_n(&reader.session->state->drops[kind], __ATOMIC_RELAXED);
		uint64_t count = total - reader.reported[kind];

		if (count)
			report("%" PRIu64 " %s%s (see -x %s)", count, drop_names[kind][0],
			       count == 1 ? "" : "s", drop_names[kind][1]);
		reader.reported[kind] = total;
	}
}

bool records_drain(void)
{
	uint64_t start = *reader.consumed, end = __atomic_load_n(reader.produced, __ATOMIC_ACQUIRE);

	mappings_update();
	for (uint64_t at = start; at < end;) {
		const char *header = reader.data + at % reader.size;
		uint32_t length = __atomic_load_n((const uint32_t *)header, __ATOMIC_ACQUIRE);

		if (length & BPF_RINGBUF_BUSY_BIT)
			break;
		print_record(header + BPF_RINGBUF_HDR_SZ);
		at += BPF_RINGBUF_HDR_SZ + length; /* ours are all multiples of 8 */
		__atomic_store_n(reader.consumed, at, __ATOMIC_RELEASE);
	}
	flush_output();
	report_drops();
	return end - start > reader.size / 8;
}
