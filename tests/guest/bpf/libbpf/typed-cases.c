/* fentry, fexit and tp_btf programs, and the helpers that call back. */
#define _GNU_SOURCE
#include "../../programs/task-check.h"
#include "typed-cases.skel.h"

#include <bpf/bpf.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define ENTRIES 64
#define TURNS_MAX (1 << 23)

static struct typed_cases_bpf *bpf;
static struct typed_cases_bpf__bss *shared;
static char verifier_log[1 << 16];

/* Loads the programs that need no types, and those that are named. */
static int load(const char *first, const char *second)
{
	const char *names[] = { first, second };

	bpf = typed_cases_bpf__open();
	CHECK(bpf);
	for (size_t i = 0; i < COUNT(names) && names[i]; i++) {
		struct bpf_program *program = bpf_object__find_program_by_name(bpf->obj, names[i]);

		CHECK(bpf_program__set_autoload(program, true) == 0);
		CHECK(bpf_program__set_log_buf(program, verifier_log, sizeof(verifier_log)) == 0);
	}
	shared = bpf->bss;
	shared->watched = gettid();
	return typed_cases_bpf__load(bpf);
}

static long run(const struct bpf_program *program, __u32 count)
{
	LIBBPF_OPTS(bpf_test_run_opts, options);

	shared->count = count;
	CHECK(bpf_prog_test_run_opts(bpf_program__fd(program), &options) == 0);
	return shared->result;
}

/* libbpf's own would answer EINVAL by trying the older command. */
static int link_create(int program, enum bpf_attach_type type)
{
	union bpf_attr attr = { .link_create = { .prog_fd = program, .attach_type = type } };
	int fd = (int)syscall(SYS_bpf, BPF_LINK_CREATE, &attr, sizeof(attr.link_create));

	return fd < 0 ? -errno : fd;
}

static void functions_show_arguments_and_results(void)
{
	int version = open("/proc/version", O_RDONLY), entry, exit;
	char buffer[1000];
	long length;

	CHECK(load("entering", "leaving") == 0);
	entry = bpf_program__fd(bpf->progs.entering);
	exit = bpf_program__fd(bpf->progs.leaving);
	CHECK(link_create(entry, BPF_TRACE_RAW_TP) == -EINVAL);
	CHECK(link_create(entry, BPF_TRACE_FEXIT) == -EINVAL);
	CHECK(bpf_raw_tracepoint_open("task_rename", entry) == -EINVAL);
	CHECK(link_create(bpf_program__fd(bpf->progs.sums), BPF_TRACE_FEXIT) == -EINVAL);
	entry = bpf_raw_tracepoint_open(NULL, entry);
	exit = link_create(exit, BPF_TRACE_FEXIT);
	CHECK(entry >= 0 && exit >= 0);

	length = read(version, buffer, sizeof(buffer));
	CHECK(length > 0 && shared->result == length && shared->runs == 1);
	CHECK(shared->seen[0] == 1); /* it went through NULL twice, and read 0 */
	CHECK(shared->seen[1] == sizeof(buffer) && shared->seen[3] == sizeof(buffer));
	CHECK(shared->seen[2] == SYS_read);
	CHECK(close(entry) == 0 && close(exit) == 0 && read(version, buffer, 1) == 0);
	CHECK(shared->result == length && shared->runs == 1);
}

static void tracepoints_have_typed_arguments(void)
{
	CHECK(load("renaming", NULL) == 0 && prctl(PR_SET_NAME, "old") == 0);
	CHECK(bpf_program__attach(bpf->progs.renaming) && prctl(PR_SET_NAME, "new") == 0);
	CHECK(shared->runs == 1 && shared->seen[0] == shared->watched && shared->seen[1] == 'l');
}

static void misuse_is_refused_with_its_cause(void)
{
	static const char *const misuses[][2] = {
		{ "reads_result_early", "of a context that has [0, 32)" },
		{ "reads_a_buffer", "a number, not a pointer" },
		{ "writes", "struct task_struct, which is read-only" },
		{ "overruns", "at 30000 of struct task_struct: they are outside it" },
		{ "splits_a_pointer", "part of a pointer" },
	};
	static const struct bpf_insn insns[] = { { .code = BPF_ALU64 | BPF_MOV },
						 { .code = BPF_JMP | BPF_EXIT } };
	static const __u32 no_targets[] = { 0, 1, -1U };

	libbpf_set_print(NULL);
	for (size_t i = 0; i < COUNT(misuses); i++)
		CHECK(load(misuses[i][0], NULL) == -EACCES && strstr(verifier_log, misuses[i][1]));
	for (size_t i = 0; i < COUNT(no_targets); i++) {
		LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = BPF_TRACE_RAW_TP,
			    .attach_btf_id = no_targets[i], .log_buf = verifier_log,
			    .log_size = sizeof(verifier_log), .log_level = 1);

		CHECK(bpf_prog_load(BPF_PROG_TYPE_TRACING, NULL, "GPL", insns, COUNT(insns),
				    &options) == -EINVAL);
		CHECK(strstr(verifier_log, "attach_btf_id"));
	}
}

static void loops_count_stop_and_have_a_bound(void)
{
	CHECK(load(NULL, NULL) == 0);
	CHECK(run(bpf->progs.sums, 0) == 0 && shared->seen[0] == 0);
	CHECK(run(bpf->progs.sums, 10) == 10 && shared->seen[0] == 45);
	CHECK(run(bpf->progs.sums, TURNS_MAX + 1) == -E2BIG && run(bpf->progs.nests, 30) == 30);
	CHECK(run(bpf->progs.nests, TURNS_MAX) == -E2BIG);
	CHECK(run(bpf->progs.sums, TURNS_MAX) == 100 && shared->seen[0] == 4950);
}

static void a_walk_meets_each_element_once(void)
{
	CHECK(load(NULL, NULL) == 0);
	for (__u32 key = 0; key < ENTRIES; key++) {
		CHECK(bpf_map_update_elem(bpf_map__fd(bpf->maps.hash), &key, &key, BPF_ANY) == 0);
		CHECK(bpf_map_update_elem(bpf_map__fd(bpf->maps.array), &key, &key, BPF_ANY) == 0);
	}
	run(bpf->progs.walks, 0);
	CHECK(shared->seen[0] == 2016 && shared->seen[2] == ENTRIES);
	CHECK(shared->seen[1] == 2016 && shared->seen[3] == ENTRIES);
	run(bpf->progs.walks, 0);
	CHECK(shared->seen[0] == 1984 && shared->seen[2] == ENTRIES / 2);
	CHECK(shared->seen[1] == 3008 && shared->seen[3] == ENTRIES);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "functions-show-arguments-and-results", functions_show_arguments_and_results },
		{ "tracepoints-have-typed-arguments", tracepoints_have_typed_arguments },
		{ "misuse-is-refused-with-its-cause", misuse_is_refused_with_its_cause },
		{ "loops-count-stop-and-have-a-bound", loops_count_stop_and_have_a_bound },
		{ "a-walk-meets-each-element-once", a_walk_meets_each_element_once },
	};

	return run_case(argc, argv, cases, COUNT(cases));
}
