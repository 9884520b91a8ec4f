/* /proc/PID/status. */
#include "proc.h"

static const char *state_name(char state)
{
	switch (state) {
	case 'R':
		return "running";
	case 'S':
		return "sleeping";
	case 'D':
		return "disk sleep";
	case 'T':
		return "stopped";
	case 't':
		return "tracing stop";
	default:
		return "zombie";
	}
}

/* A name that held a newline could pose as further lines of the file. */
void show_escaped(struct text *text, const char *name, const char *newline)
{
	for (; *name; name++) {
		if (*name == '\n')
			text_puts(text, newline);
		else
			text_append(text, name, 1);
	}
}

static int show_status(const struct subject *subject, struct text *text)
{
	const struct task_info *info = &subject->info;
	const struct cred *cred = &info->cred;
	struct mm_usage usage = usage_of(subject);

	text_puts(text, "Name:\t");
	show_escaped(text, info->comm, "\\n");
	text_printf(text, "\nState:\t%c (%s)\nTgid:\t%d\nPid:\t%d\nPPid:\t%d\nTracerPid:\t%d\n",
		    info->state, state_name(info->state), info->tgid, info->pid, info->ppid,
		    info->traced ? info->ppid : 0);
	text_printf(text, "Uid:\t%u\t%u\t%u\t%u\n", cred->uid.val, cred->euid.val, cred->suid.val,
		    cred->fsuid.val);
	text_printf(text, "Gid:\t%u\t%u\t%u\t%u\n", cred->gid.val, cred->egid.val, cred->sgid.val,
		    cred->fsgid.val);
	text_puts(text, "Groups:\t");
	for (u32 i = 0; i < cred->group_count; i++)
		text_printf(text, "%u ", cred->groups[i]);
	text_printf(text, "\nKthread:\t%d\n", !!(info->flags & PF_KTHREAD));
	if (subject->mm) /* perf takes a task without VmPeak for a kernel thread */
		text_printf(text, "VmPeak:\t%8lu kB\nVmSize:\t%8lu kB\nVmRSS:\t%8lu kB\n",
			    pages_to_kib(usage.peak_mapped_pages), pages_to_kib(usage.mapped_pages),
			    pages_to_kib(usage.resident_pages));
	text_printf(text, "Threads:\t%u\nSigPnd:\t%016lx\nShdPnd:\t%016lx\n", info->threads,
		    info->pending, info->shared_pending);
	text_printf(text, "SigBlk:\t%016lx\nSigIgn:\t%016lx\nSigCgt:\t%016lx\n", info->blocked,
		    info->ignored, info->caught);
	text_printf(text, "Cpus_allowed:\t%x\nCpus_allowed_list:\t",
		    info->affinity & cpus_online());
	text_put_cpus(text, info->affinity & cpus_online());
	text_printf(text, "\nvoluntary_ctxt_switches:\t%lu\nnonvoluntary_ctxt_switches:\t%lu\n",
		    info->usage.voluntary_switches, info->usage.involuntary_switches);
	return 0;
}

static int task_status_show(struct file *file, struct text *text)
{
	return show_subject(file, text, show_status);
}

TASK_NODE_ADD("status", S_IFREG | 0444, .show = task_status_show);
