/* clone3: clone, with its arguments in a structure. */
#include <kernel/process.h>
#include <kernel/syscall.h>
#include <kernel/uaccess.h>

#define CLONE_ARGS_SIZE_VER0 64 /* up to tls */

struct clone_args {
	uint64_t flags, pidfd, child_tid, parent_tid, exit_signal, stack, stack_size, tls;
	uint64_t set_tid, set_tid_size, cgroup;
};
_Static_assert(sizeof(struct clone_args) == 88, "struct clone_args is ABI");

SYSCALL_DEFINE2(clone3, struct clone_args __user *, uargs, size_t, size)
{
	struct clone_args args;
	int err = size < CLONE_ARGS_SIZE_VER0
			  ? -EINVAL
			  : copy_struct_from_user(&args, sizeof(args), uargs, size);

	if (err)
		return err;
	if (args.set_tid || args.set_tid_size) {
		syscall_unsupported("clone3: set_tid");
		return -EINVAL;
	}
	if ((args.flags & (CSIGNAL | CLONE_DETACHED)) || args.exit_signal > NSIG ||
	    ((args.flags & CLONE_THREAD) && args.exit_signal))
		return -EINVAL;
	if (!args.stack != !args.stack_size || args.stack > USER_END ||
	    args.stack_size > USER_END - args.stack)
		return -EINVAL;
	return kernel_clone(&(struct kernel_clone_args){
		.flags = args.flags,
		.exit_signal = (int)args.exit_signal,
		.stack = args.stack + args.stack_size,
		.tls = args.tls,
		.parent_tid = (int __user *)args.parent_tid,
		.child_tid = (int __user *)args.child_tid,
	});
}
