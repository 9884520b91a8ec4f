/*
 * trace-opens [-f] COMMAND...
 *
 * Runs a command, and lists the files that it and its descendants open; with -f, only the failures.
 * An ordinary libbpf program: it runs on Linux too.
 */
#include "trace-opens.h"
#include "trace-opens.skel.h"
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define POLL_MS 50

static int print_record(void *unused __attribute__((unused)), void *data, size_t size)
{
	const struct open_record *record = data;

	if (size < sizeof(*record))
		return -EINVAL;
	printf("%6d %-16s %8llu us  %s: %s\n", record->pid, record->comm,
	       record->nanoseconds / 1000, record->path,
	       record->result < 0 ? strerror(-record->result) : "ok");
	return 0;
}

/* The child stops itself, so that it is in the map before it opens anything. */
static pid_t start_followed(char **command, const struct bpf_map *tasks)
{
	const __u64 call[2] = { 0 };
	pid_t child = fork();

	if (child < 0)
		err(1, "fork");
	if (!child) {
		raise(SIGSTOP);
		execvp(command[0], command);
		err(127, "%s", command[0]);
	}
	waitpid(child, NULL, WUNTRACED);
	if (bpf_map__update_elem(tasks, &child, sizeof(child), call, sizeof(call), BPF_ANY)) {
		kill(child, SIGKILL);
		err(1, "cannot follow the command");
	}
	kill(child, SIGCONT);
	return child;
}

int main(int argc, char **argv)
{
	bool failures_only = argc > 1 && !strcmp(argv[1], "-f");
	char **command = argv + 1 + failures_only;
	struct trace_opens_bpf *bpf;
	struct ring_buffer *ring;
	pid_t child;
	int status;

	if (!*command)
		errx(2, "usage: trace-opens [-f] COMMAND...");
	bpf = trace_opens_bpf__open();
	if (!bpf)
		err(1, "cannot open the BPF object");
	bpf->rodata->failures_only = failures_only;
	if (trace_opens_bpf__load(bpf) || trace_opens_bpf__attach(bpf))
		err(1, "cannot load and attach the BPF programs");
	ring = ring_buffer__new(bpf_map__fd(bpf->maps.records), print_record, NULL, NULL);
	if (!ring)
		err(1, "cannot map the ring buffer");

	child = start_followed(command, bpf->maps.tasks);
	while (!waitpid(child, &status, WNOHANG))
		ring_buffer__poll(ring, POLL_MS);
	ring_buffer__consume(ring);
	printf("%llu system calls, %llu lost\n", bpf->bss->system_calls, bpf->bss->lost);

	ring_buffer__free(ring);
	trace_opens_bpf__destroy(bpf);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
