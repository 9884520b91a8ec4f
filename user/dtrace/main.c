/* dtrace: compiles D to eBPF, runs it, and prints what it finds. */
#include <dtrace/dtrace.h>
#include <inttypes.h>
#include <lib/cli.h>
#include <lib/io.h>
#include <lib/script.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define READ_INTERVAL_MS 100
#define BUFFER_SIZE_MIN 8192
#define OPTION_VALUE_MAX (1L << 30)

const char synopsis[] =
	"[-lq] [-c COMMAND] [-x OPTION=VALUE]... {-n CLAUSES | -P PROVIDER | -s FILE}...";

static struct d_request request = {
	.buffer_size = 256 << 10,
	.aggregation_entries = 4096,
	.variable_entries = 1024,
};

static const struct {
	const char *prefix;
	uint32_t *value;
} tunables[] = {
	{ "bufsize=", &request.buffer_size },
	{ "aggentries=", &request.aggregation_entries },
	{ "dynvarentries=", &request.variable_entries },
};

static struct d_source *sources;
static const char **paths; /* of each source, or NULL if it was an argument */
static const char *command;
static bool quiet;
static struct session session;

static void add_source(const char *path, const char *text, size_t length, enum d_part last_part)
{
	paths[request.source_count] = path;
	sources[request.source_count++] = (struct d_source){ text, length, last_part };
}

static void add_file(const char *path)
{
	struct buffer text = { 0 };

	if (!read_file(path, &text))
		die("%s: %m", path);
	if (script_is_utf16(buffer_string(&text)))
		die("%s: " UTF16_COMPLAINT, path);
	script_normalise(&text, 0);
	add_source(path, buffer_string(&text), text.length, D_NAME);
}

static uint32_t parse_size(const char *setting, const char *text)
{
	char *end;
	long value = strtol(text, &end, 10);
	long unit = strcasecmp(end, "k") == 0 ? 1 << 10 : strcasecmp(end, "m") == 0 ? 1 << 20 : 1;

	if ((unit == 1 && *end) || value < 1 || value > OPTION_VALUE_MAX / unit)
		die("-x %s: expected a number from 1 to 1024m", setting);
	return value * unit;
}

static void set_tunable(const char *setting)
{
	for (size_t i = 0; i < ARRAY_SIZE(tunables); i++) {
		size_t length = strlen(tunables[i].prefix);

		if (strncmp(setting, tunables[i].prefix, length) == 0) {
			*tunables[i].value = parse_size(setting, setting + length);
			return;
		}
	}
	die("-x %s: the options are bufsize=, aggentries= and dynvarentries=", setting);
}

static void parse_options(int argc, char **argv)
{
	uint32_t buffer_size = BUFFER_SIZE_MIN;

	request.sources = sources = xzalloc(argc * sizeof(*sources));
	paths = xzalloc(argc * sizeof(*paths));
	for (int option; (option = next_option(argc, argv, "c:ln:P:qs:x:")) != -1;) {
		if (option == 'c' && command)
			die("there can be only one -c");
		else if (option == 'c')
			command = optarg;
		else if (option == 'l')
			request.match_only = true;
		else if (option == 'q')
			quiet = true;
		else if (option == 's')
			add_file(optarg);
		else if (option == 'x')
			set_tunable(optarg);
		else
			add_source(NULL, optarg, strlen(optarg),
				   option == 'P' ? D_PROVIDER : D_NAME);
	}
	if (optind < argc || (!request.source_count && !request.match_only))
		die_usage();
	while (buffer_size < request.buffer_size)
		buffer_size *= 2;
	request.buffer_size = buffer_size;
}

/* Shows the line, with a caret under the mistake. */
static _Noreturn void die_of(const struct d_diagnostic *diagnostic)
{
	const struct d_position *position = &diagnostic->position;
	const char *line, *path;

	if (!position->line)
		die("%s", diagnostic->cause);
	line = sources[position->source].text;
	path = paths[position->source];
	report("%s%sline %u, column %u: %s", path ? path : "", path ? ": " : "", position->line,
	       position->column, diagnostic->cause);
	for (uint32_t number = 1; number < position->line; line++)
		number += *line == '\n';
	fprintf(stderr, "  %.*s\n  ", (int)strcspn(line, "\n"), line);
	for (uint32_t i = 0; i + 1 < position->column; i++)
		fputc(line[i] == '\t' ? '\t' : ' ', stderr);
	fputs("^\n", stderr);
	exit(EXIT_FAILURE);
}

static void list_probes(const struct d_script *script)
{
	printf("%5s %10s %17s %33s %s\n", "ID", "PROVIDER", "MODULE", "FUNCTION", "NAME");
	for (size_t i = 0; i < script->probe_count; i++) {
		const char *const *parts = script->probes[i].parts;

		if (script->probes[i].matched || !request.source_count)
			printf("%5zu %10s %17s %33s %s\n", i + 1, parts[D_PROVIDER],
			       parts[D_MODULE], parts[D_FUNCTION], parts[D_NAME]);
	}
}

static void report_matches(const struct d_script *script)
{
	for (size_t i = 0; i < request.source_count; i++) {
		const struct d_summary *summary = &script->summaries[i];
		const char *plural = summary->matches == 1 ? "" : "s";

		if (paths[i])
			report("script '%s' matched %zu probe%s", paths[i], summary->matches,
			       plural);
		else
			report("description '%.*s' matched %zu probe%s",
			       (int)summary->description_length, sources[i].text, summary->matches,
			       plural);
	}
}

static void stop(void)
{
	__atomic_store_n(&session.state->phase, D_STOPPED, __ATOMIC_SEQ_CST);
}

static bool is_running(void)
{
	return __atomic_load_n(&session.state->phase, __ATOMIC_SEQ_CST) == D_RUNNING;
}

/* SIGCHLD only cuts the wait for records short. */
static void on_signal(int number)
{
	if (number != SIGCHLD)
		stop();
}

/* A second Ctrl-C ends the program, however much is left to print. */
static void catch_signals(void)
{
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART };

	sigaction(SIGCHLD, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	action.sa_flags |= SA_RESETHAND;
	sigaction(SIGINT, &action, NULL);
}

static void follow(void)
{
	struct pollfd output = { .fd = session.maps[D_MAP_OUTPUT], .events = POLLIN };

	while (is_running()) {
		bool busy = records_drain();

		if (target_has_ended(quiet))
			break;
		if (!busy && is_running())
			poll(&output, 1, READ_INTERVAL_MS);
	}
}

static int run(const struct d_script *script)
{
	uint64_t starting = D_STARTING, misses;

	session_load(&session, script);
	records_open(&session, quiet);
	catch_signals();
	session_attach(&session);
	session_fire(&session, D_BEGIN);
	__atomic_compare_exchange_n(&session.state->phase, &starting, D_RUNNING, false,
				    __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
	/* Only now, so that whoever waits for this line misses no event. */
	if (!quiet)
		report_matches(script);
	if (is_running())
		target_release();
	follow();

	stop();
	session_detach(&session);
	records_drain();
	session_fire(&session, D_END);
	records_drain();
	misses = session_misses(&session);
	if (misses)
		report("%" PRIu64 " nested firing%s dropped", misses, misses == 1 ? "" : "s");
	if (!quiet)
		putchar('\n');
	aggregations_print(&session);
	return (int)session.state->exit_status;
}

int main(int argc, char **argv)
{
	static char output_buffer[IO_BLOCK_SIZE];
	struct d_diagnostic diagnostic;
	struct d_script *script;
	int status = EXIT_SUCCESS;

	parse_options(argc, argv);
	request.own_pid = getpid();
	if (command)
		request.target_pid = target_create(command);
	catalog_read(&request);
	script = d_compile(&request, &diagnostic);
	if (!script)
		die_of(&diagnostic);
	quiet |= script->quiet;

	setvbuf(stdout, output_buffer, _IOFBF, sizeof(output_buffer));
	if (request.match_only)
		list_probes(script);
	else
		status = run(script);
	flush_output();
	d_free(script);
	return status;
}
