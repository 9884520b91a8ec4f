/*
 * execve. The new address space is built whole, stack and all, beside the old one. So any failure
 * returns to the old program, and nothing can fail after the point of no return.
 */
#include "exec.h"

#include <kernel/exec.h>
#include <kernel/path.h>
#include <kernel/string.h>
#include <kernel/syscall.h>
#include <kernel/task.h>
#include <kernel/task_hooks.h>
#include <trace/events/sched.h>
#include <uapi/elf.h>

/* Linux's limits: on the #! line, and on scripts whose interpreters are scripts. */
#define SCRIPT_LINE_MAX 256
#define SCRIPT_DEPTH_MAX 5

#define BLANKS " \t"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct script_line {
	const char *interpreter;
	const char *argument; /* all the rest of the line, or NULL */
};

/*
 * Cuts up "#!INTERPRETER [ARGUMENT]" in place. @head is the start of the file, terminated. Unlike
 * Linux, this takes the byte order mark and the carriage return that some editors add.
 */
static int parse_script_line(char *head, struct script_line *line)
{
	char *end = head + strcspn(head, "\r\n");
	char *name = head, *name_end, *argument;

	if (!memcmp(name, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		name += strlen(BYTE_ORDER_MARK);
	/* Not worth a message: a shell tries this on every script that has no #! line. */
	if (name[0] != '#' || name[1] != '!')
		return -ENOEXEC;
	*end = '\0';
	name += strlen("#!");
	name += strspn(name, BLANKS);
	name_end = name + strcspn(name, BLANKS);
	if (name == name_end || name_end == head + SCRIPT_LINE_MAX)
		return -ENOEXEC; /* missing, or cut short */
	while (strchr(BLANKS, end[-1]))
		*--end = '\0';
	argument = name_end + strspn(name_end, BLANKS);
	*line = (struct script_line){ name, *argument ? argument : NULL };
	*name_end = '\0';
	return 0;
}

/* Makes the script an argument of its interpreter, whose path then starts exec->args. */
static int switch_to_interpreter(struct exec *exec, char *head, const char *script)
{
	struct script_line line;
	struct file *interpreter;
	int err = parse_script_line(head, &line);

	if (err)
		return err;
	err = file_open_exec(line.interpreter, &interpreter);
	if (err)
		return err;
	file_put(exec->bprm.file);
	exec->bprm.file = interpreter;
	if (line.argument)
		return exec_replace_first_arg(
			exec, (const char *[]){ line.interpreter, line.argument, script }, 3);
	return exec_replace_first_arg(exec, (const char *[]){ line.interpreter, script }, 2);
}

static int load_program(struct exec *exec)
{
	const char *name = exec->bprm.filename;

	for (int depth = 0; depth <= SCRIPT_DEPTH_MAX; depth++) {
		char head[SCRIPT_LINE_MAX + 1] = "";
		long result = file_read_kernel(exec->bprm.file, head, SCRIPT_LINE_MAX, 0);

		if (result < 0)
			return (int)result;
		if (!memcmp(head, ELF_MAGIC, ELF_MAGIC_SIZE))
			return exec_load_elf(exec, name);
		result = switch_to_interpreter(exec, head, name);
		if (result)
			return (int)result;
		name = exec->args.text;
	}
	return -ELOOP;
}

static struct mm_struct *swap_mm(struct mm_struct *mm)
{
	struct task_struct *task = current;
	unsigned long flags = spin_lock_irqsave(&task->alloc_lock);
	struct mm_struct *old = task->mm;

	task->mm = mm;
	mm_activate(mm);
	spin_unlock_irqrestore(&task->alloc_lock, flags);
	return old;
}

static int commit(struct exec *exec)
{
	const char *slash = strrchr(exec->bprm.filename, '/');
	int old_pid = current->pid;
	int err = task_begin_exec();

	if (err)
		return err;
	exec->mm = swap_mm(exec->mm);
	fd_table_close_on_exec();
	task_set_comm(current, slash ? slash + 1 : exec->bprm.filename);
	arch_start_program(exec->start, exec->stack_pointer);
	task_hooks_call(execed);
	trace_sched_process_exec(current, old_pid, &exec->bprm);
	return 0;
}

/* For an exec with its file and strings in place. */
static int run(struct exec *exec)
{
	/* Programs take argv[0] for granted, and would read the environment as arguments. */
	int err = exec->args.count ? 0 : exec_add_string(exec, &exec->args, "");

	if (err)
		return err;
	exec->mm = mm_create();
	if (!exec->mm)
		return -ENOMEM;
	err = load_program(exec);
	if (!err)
		err = exec_build_stack(exec);
	if (!err)
		err = fd_table_unshare();
	if (err)
		return err;
	exec->mm->exe_file = file_get(exec->bprm.file);
	return commit(exec);
}

/* exec->mm is now the old address space after success, and the new one after failure. */
static void release(struct exec *exec)
{
	mm_put(exec->mm);
	kfree(exec->env.text);
	kfree(exec->args.text);
	file_put(exec->bprm.file);
}

int kernel_execve(const char *path, const char *const argv[], const char *const envp[])
{
	struct exec exec = { .bprm.filename = path };
	int err = file_open_exec(path, &exec.bprm.file);

	if (err)
		return err;
	for (; *argv && !err; argv++)
		err = exec_add_string(&exec, &exec.args, *argv);
	for (; *envp && !err; envp++)
		err = exec_add_string(&exec, &exec.env, *envp);
	if (!err)
		err = run(&exec);
	release(&exec);
	return err;
}

static __linux_name int do_execve(struct filename *filename, const char __user *const __user *argv,
				  const char __user *const __user *envp)
{
	struct exec exec = { .bprm.filename = filename->name };
	int err = file_open_exec(exec.bprm.filename, &exec.bprm.file);

	if (err)
		return err;
	oom_make_room();
	err = exec_add_user_strings(&exec, &exec.args, argv);
	if (!err)
		err = exec_add_user_strings(&exec, &exec.env, envp);
	if (!err)
		err = run(&exec);
	release(&exec);
	return err;
}

SYSCALL_DEFINE3(execve, const char __user *, filename, const char __user *const __user *, argv,
		const char __user *const __user *, envp)
{
	struct filename *name = getname(filename);
	int err;

	if (IS_ERR(name))
		return PTR_ERR(name);
	err = do_execve(name, argv, envp);
	putname(name);
	return err;
}
