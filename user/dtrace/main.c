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

#define SECOND 1000000000ULL

const char synopsis[] = "[-eFlqwZ] [-c COMMAND | -p PID] [-o FILE] [-x OPTION[=VALUE]]... "
			"{-n|-f|-m|-P CLAUSES | -s FILE}... [ARGUMENT]...";

/* The letters that stand for options, and those that say which part a description ends with. */
static const char flag_letters[] = "qFwZ", part_letters[] = "Pmfn";
static const char *const flag_options[] = { "quiet", "flowindent", "destructive", "zdefs" };

static struct d_request request;
static struct d_source *sources;
static const char **paths; /* of each source, or NULL if it was an argument */
static const char *command, *process, *output_path;
static bool quiet, compile_only;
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

/* All that follows the path in "#!/usr/sbin/dtrace -q -s" arrives as one argument. */
static void split_first_argument(int *argc, char ***argv)
{
	char *first = *argc > 2 ? (*argv)[1] : "", *last = strrchr(first, ' ');
	struct strings words = { 0 };

	if (*first != '-' || !last || last[1] != '-' || last[strlen(last) - 1] != 's')
		return;
	strings_add(&words, (*argv)[0]);
	for (char *word = strtok(first, " \t"); word; word = strtok(NULL, " \t"))
		strings_add(&words, word);
	for (int i = 2; i < *argc; i++)
		strings_add(&words, (*argv)[i]);
	*argc = (int)words.count;
	*argv = words.items;
}

static void parse_options(int argc, char **argv)
{
	struct strings settings = { 0 };

	split_first_argument(&argc, &argv);
	request.sources = sources = xzalloc(argc * sizeof(*sources));
	paths = xzalloc(argc * sizeof(*paths));
	for (int option; (option = next_option(argc, argv, "c:ef:Flm:n:o:p:P:qs:wx:Z")) != -1;) {
		const char *flag = strchr(flag_letters, option);

		if ((option == 'c' || option == 'p') && (command || process))
			die("there can be only one -c or -p");
		else if (option == 'c')
			command = optarg;
		else if (option == 'p')
			process = optarg;
		else if (option == 'o')
			output_path = optarg;
		else if (option == 'e')
			compile_only = true;
		else if (option == 'l')
			request.match_only = true;
		else if (option == 's')
			add_file(optarg);
		else if (option == 'x' || flag)
			strings_add(&settings,
				    xstrdup(flag ? flag_options[flag - flag_letters] : optarg));
		else
			add_source(NULL, optarg, strlen(optarg),
				   strchr(part_letters, option) - part_letters);
	}
	if (!request.source_count && (!request.match_only || optind < argc))
		die_usage();
	request.settings = (const char *const *)settings.items;
	request.setting_count = settings.count;
	argv[optind - 1] = xstrdup(paths[0] ? paths[0] : argv[0]);
	request.arguments = (const char *const *)argv + optind - 1;
	request.argument_count = argc - optind + 1;
}

static uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

static void describe_surroundings(void)
{
	request.own_pid = getpid();
	request.parent_pid = getppid();
	request.uid = getuid();
	request.gid = getgid();
	request.boot_time_ns = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_MONOTONIC);
	if (command || process)
		request.target_pid = command ? target_create(command) : target_watch(process);
	catalog_read(&request);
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
			poll(&output, 1, (int)session.script->options.read_interval_ms);
	}
}

static int run(const struct d_script *script)
{
	uint64_t starting = D_STARTING, misses;

	session_load(&session, script);
	records_open(&session);
	if (script->names_user_code)
		mappings_watch();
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
	describe_surroundings();
	script = d_compile(&request, &diagnostic);
	if (!script)
		die_of(&diagnostic);
	quiet = script->options.quiet;
	if (output_path && !freopen(output_path, "a", stdout))
		die("%s: %m", output_path);

	setvbuf(stdout, output_buffer, _IOFBF, sizeof(output_buffer));
	if (request.match_only)
		list_probes(script);
	else if (!compile_only)
		status = run(script);
	flush_output();
	d_free(script);
	return status;
}
