#!/usr/sbin/dtrace -qs
/* The kernel's own structures. */
perf:::sched_process_exec
{
	this->parent = curthread->real_parent;
	printf("%s of %s: %d %d %d\n", args[0]->comm, this->parent->comm,
	    ((struct task_struct *)arg0)->tgid == pid, this->parent->tgid == ppid,
	    (uintptr_t)&curthread->pid - arg0 == offsetof(struct task_struct, pid));
}
