/*
 * trace-exits COMMAND...
 *
 * Runs a command, and prints what the kernel's task_struct said of it as it ended. The same binary
 * runs on Linux, whose structure is laid out differently.
 */
#include "trace-exits.skel.h"
#include <err.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct trace_exits_bpf *bpf;
	pid_t child;

	if (argc < 2)
		errx(2, "usage: trace-exits COMMAND...");
	bpf = trace_exits_bpf__open();
	if (!bpf)
		err(1, "cannot open the BPF object");
	bpf->rodata->parent = getpid();
	if (trace_exits_bpf__load(bpf) || trace_exits_bpf__attach(bpf))
		err(1, "cannot load and attach the BPF program");

	child = fork();
	if (child < 0)
		err(1, "fork");
	if (!child) {
		execvp(argv[1], argv + 1);
		err(127, "%s", argv[1]);
	}
	waitpid(child, NULL, 0);
	printf("status %d, signal %d, after %llu us\n", WEXITSTATUS(bpf->bss->exit_code),
	       WTERMSIG(bpf->bss->exit_code), bpf->bss->lifetime_ns / 1000);
	if (bpf->data->major_faults >= 0)
		printf("%ld major faults\n", bpf->data->major_faults);

	trace_exits_bpf__destroy(bpf);
	return 0;
}
