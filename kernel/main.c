/* The order in which the kernel starts, and the first task, which becomes init. */
#include <arch/machine.h>
#include <kernel/exec.h>
#include <kernel/file_space.h>
#include <kernel/fs.h>
#include <kernel/init.h>
#include <kernel/mm.h>
#include <kernel/printk.h>
#include <kernel/process.h>
#include <kernel/random.h>
#include <kernel/symbols.h>
#include <kernel/tracing.h>
#include <kernel/uts.h>
#include <trace/version.h>

#define INIT_PATH "/init"
#define INIT_ENVIRONMENT_MAX 32

static void run_initcalls(void)
{
	table_for_each(call, initcall) {
		int err = call->function();

		if (err)
			panic("%s failed with error %d", call->name, err);
	}
}

static const char *exec_failure(int err)
{
	switch (err) {
	case -ENOENT:
		return "it, or its interpreter, is not in the initramfs";
	case -EACCES:
		return "it is not executable";
	case -ENOEXEC:
		return "it is not a valid x86_64 program or script (#! must come first, and not in UTF-16)";
	case -ENOMEM:
		return "out of memory";
	default:
		return "execve failed";
	}
}

static void exec_init(void)
{
	const char *const arguments[] = { INIT_PATH, NULL };
	const char *environment[INIT_ENVIRONMENT_MAX + 1] = { "HOME=/", "TERM=linux" };
	const size_t preset = 2;
	int err;

	cmdline_unclaimed(environment + preset, INIT_ENVIRONMENT_MAX - preset);
	pr_info("Running " INIT_PATH);
	err = kernel_execve(INIT_PATH, arguments, environment);
	if (err)
		panic("cannot run " INIT_PATH ": %s (error %d)", exec_failure(err), err);
}

/* The rest of the start-up may sleep, so a kernel thread, task 1, does it. It returns to /init. */
static void become_init(void)
{
	const struct phys_range *initrd = &boot_info.initrd;
	int err;

	fs_init();
	run_initcalls();
	if (initrd->start == initrd->end)
		panic("cannot run " INIT_PATH ": the boot loader passed no initramfs");
	err = initramfs_unpack(initrd->start, initrd->end - initrd->start);
	if (err)
		panic("cannot unpack the initramfs (error %d)", err);
	file_space_set_limits();
	err = fs_open_console();
	if (err)
		panic("cannot open the console (error %d)", err);
	exec_init();
}

void kernel_main(void)
{
	struct task_struct *init;

	symbols_init();
	sched_init_boot_cpu();
	cmdline_init();
	if (cmdline_get("quiet"))
		console_set_quiet();
	pr_info("tracekern " TRACE_VERSION " (" UTS_RELEASE " " UTS_VERSION ")");
	pr_info("Command line: %s", boot_info.cmdline);

	mm_init(boot_info.memory, boot_info.memory_count, boot_info.initrd);
	arch_init();
	random_init();
	tracing_init();
	sched_init();
	init = task_create_kernel(become_init, current->comm);
	if (IS_ERR(init))
		panic("no memory for the first task");
	arch_start_other_cpus();
	wake_up_process(init);
	arch_enter_idle();
}
