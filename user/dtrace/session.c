/* Loading a script's maps and programs, and attaching the programs to their probes. */
#include <dtrace/dtrace.h>
#include <errno.h>
#include <lib/cli.h>
#include <lib/memory.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <uapi/perf_event.h>

#define LOG_SIZE 65536
#define KPROBE_AT_RETURN 1 /* in a kprobe's `config` */
#define OTHER_FILES 1024

/* The kernel wants zeros after a command's attributes, which an initialiser does not promise. */
#define BPF(command, member, ...)                                       \
	({                                                              \
		union bpf_attr zeroed;                                  \
		memset(&zeroed, 0, sizeof(zeroed));                     \
		zeroed.member = (typeof(zeroed.member)){ __VA_ARGS__ }; \
		(int)bpf(command, &zeroed);                             \
	})

long bpf(enum bpf_command command, union bpf_attr *attr)
{
	return syscall(SYS_bpf, command, attr, sizeof(*attr));
}

static int create_map(const struct d_map *map)
{
	int fd = BPF(BPF_MAP_CREATE, map, .map_type = map->type, .key_size = map->key_size,
		     .value_size = map->value_size, .max_entries = map->max_entries,
		     .map_flags = map->flags, .map_name = "dtrace");

	if (fd < 0)
		die("cannot create a map of %u entries: %m", map->max_entries);
	for (uint32_t i = 0; map->rows && i < map->max_entries; i++) {
		if (*map->rows[i].function &&
		    BPF(BPF_MAP_UPDATE_ELEM, element, .map_fd = fd, .key = (uintptr_t)&i,
			.value = (uintptr_t)&map->rows[i]) < 0)
			die("cannot fill the table of system calls: %m");
	}
	return fd;
}

static int try_load(const struct session *session, const struct d_program *program, char *log)
{
	/* The kernel keeps the helpers that read memory for programs under such a licence. */
	return BPF(BPF_PROG_LOAD, load, .prog_type = program->type, .insn_cnt = program->count,
		   .insns = (uintptr_t)program->insns, .license = (uintptr_t) "Dual MIT/GPL",
		   .log_level = log != NULL, .log_size = log ? LOG_SIZE : 0,
		   .log_buf = (uintptr_t)log, .prog_name = "dtrace",
		   .fd_array = (uintptr_t)session->maps);
}

static int load_program(const struct session *session, const struct d_program *program)
{
	static char log[LOG_SIZE];
	int fd = try_load(session, program, NULL), error = errno;

	if (fd >= 0)
		return fd;
	try_load(session, program, log);
	fputs(log, stderr);
	die("cannot load the program for %s: %s", probe_full_name(program->probe), strerror(error));
}

void *session_map_memory(const struct session *session, int map, size_t offset, size_t size,
			 int protection)
{
	void *memory = mmap(NULL, size, protection, MAP_SHARED, session->maps[map], (off_t)offset);

	if (memory == MAP_FAILED)
		die("cannot share memory with the kernel: %m");
	return memory;
}

/* A wildcard takes two descriptors for each probe, which may be over even the hard limit. */
static void allow_descriptors(size_t program_count)
{
	rlim_t wanted = 2 * program_count + OTHER_FILES;
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files) < 0)
		return;
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
	if (wanted > files.rlim_max)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ wanted, wanted });
}

void session_load(struct session *session, const struct d_script *script)
{
	allow_descriptors(script->program_count);
	session->script = script;
	for (uint32_t i = 0; i < script->map_count; i++)
		session->maps[i] = create_map(&script->maps[i]);
	session->state = session_map_memory(session, D_MAP_STATE, 0, sizeof(*session->state),
					    PROT_READ | PROT_WRITE);
	session->programs = xzalloc(script->program_count * sizeof(*session->programs));
	for (size_t i = 0; i < script->program_count; i++)
		session->programs[i] = load_program(session, &script->programs[i]);
}

static void keep_attachment(struct session *session, const struct d_program *program, int fd)
{
	int error = errno;

	if (fd < 0)
		die("cannot enable %s: %s", probe_full_name(program->probe), strerror(error));
	session->attachments =
		xrealloc(session->attachments, (session->attachment_count + 1) * sizeof(fd));
	session->attachments[session->attachment_count++] = fd;
}

static int open_event(const struct d_program *program, int program_fd, int cpu)
{
	const struct d_probe *probe = program->probe;
	struct perf_event_attr attr = { .size = sizeof(attr),
					.sample_period = 1,
					.disabled = true };
	int fd;

	if (program->type == BPF_PROG_TYPE_PERF_EVENT) {
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = PERF_COUNT_SW_CPU_CLOCK;
		attr.sample_period = probe->period_ns;
	} else if (program->type == BPF_PROG_TYPE_KPROBE) {
		attr.type = catalog_kprobe_type();
		attr.config = probe->kind == D_FUNCTION_RETURN ? KPROBE_AT_RETURN : 0;
		attr.config2 = probe->address;
	} else {
		attr.type = PERF_TYPE_TRACEPOINT;
		attr.config = catalog_event_id(program);
	}
	fd = (int)syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_BPF, program_fd) < 0 ||
	    ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) < 0)
		return -1;
	return fd;
}

static void attach(struct session *session, const struct d_program *program, int fd)
{
	const struct d_probe *probe = program->probe;
	int cpus = probe->kind == D_PROFILE ? catalog_cpu_count() : 1;

	if (probe->kind == D_TRACEPOINT) {
		keep_attachment(session, program,
				BPF(BPF_RAW_TRACEPOINT_OPEN, raw_tracepoint,
				    .name = (uintptr_t)probe->base->parts[D_NAME], .prog_fd = fd));
		return;
	}
	/* A program on one CPU's tracepoint or kprobe fires on all, but a timer only on its own. */
	for (int cpu = 0; cpu < cpus; cpu++) {
		int event = open_event(program, fd, cpu);
		bool offline = event < 0 && errno == ENODEV && cpu > 0;

		if (!offline)
			keep_attachment(session, program, event);
	}
}

void session_attach(struct session *session)
{
	for (size_t i = 0; i < session->script->program_count; i++) {
		const struct d_program *program = &session->script->programs[i];

		if (program->probe->kind != D_BEGIN && program->probe->kind != D_END)
			attach(session, program, session->programs[i]);
	}
}

void session_detach(struct session *session)
{
	while (session->attachment_count)
		close(session->attachments[--session->attachment_count]);
}

/* A program cannot be preempted, so none is halfway on a CPU while this process runs there. */
void session_wait_for_programs(const struct session *session)
{
	int cpus = session->attachment_count ? catalog_cpu_count() : 0;
	cpu_set_t allowed, one;

	if (cpus < 2 || sched_getaffinity(0, sizeof(allowed), &allowed) < 0)
		return;
	for (int cpu = 0; cpu < cpus; cpu++) {
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		sched_setaffinity(0, sizeof(one), &one); /* fails for one that is offline */
	}
	sched_setaffinity(0, sizeof(allowed), &allowed);
}

void session_fire(const struct session *session, enum d_probe_kind kind)
{
	for (size_t i = 0; i < session->script->program_count; i++) {
		const struct d_probe *probe = session->script->programs[i].probe;

		if (probe->kind == kind &&
		    BPF(BPF_PROG_TEST_RUN, test, .prog_fd = session->programs[i]) < 0)
			die("cannot run %s: %m", probe->parts[D_NAME]);
	}
}

uint64_t session_misses(const struct session *session)
{
	uint64_t misses = 0;

	for (size_t i = 0; i < session->script->program_count; i++) {
		struct bpf_prog_info info = { 0 };

		if (BPF(BPF_OBJ_GET_INFO_BY_FD, info, .bpf_fd = session->programs[i],
			.info_len = sizeof(info), .info = (uintptr_t)&info) < 0)
			die("cannot ask about a program: %m");
		misses += info.recursion_misses;
	}
	return misses;
}
