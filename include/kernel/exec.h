/* Replacing a task's program. */
#ifndef KERNEL_EXEC_H
#define KERNEL_EXEC_H

struct linux_binprm {
	const char *filename; /* as the caller gave it */
	struct file *file;    /* the program; for a script, in the end, its interpreter */
};

/*
 * execve() with arguments in kernel memory, which is how the first task becomes init. After a
 * result of 0 the task's user registers are those of the new program, and it only has to return to
 * user mode. Context: task; may sleep.
 */
int kernel_execve(const char *path, const char *const argv[], const char *const envp[]);

#endif
