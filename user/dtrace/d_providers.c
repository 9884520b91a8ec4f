/* The providers proc and sched: each probe is one of the kernel's, with a condition. */
#include <dtrace/d_tree.h>

#define THREAD(task)                 \
	{                            \
		"lwpsinfo_t *", task \
	}
#define PROCESS(task)              \
	{                          \
		"psinfo_t *", task \
	}
#define INT(value)           \
	{                    \
		"int", value \
	}
#define NONE                       \
	{                          \
		{                  \
			NULL, NULL \
		}                  \
	}

#define IS_LEADER(task) \
	"((struct task_struct *)" task ")->pid == ((struct task_struct *)" task ")->tgid"
/* The kernel's TRACE_SIGNAL_IGNORED, and waitid()'s CLD_KILLED and CLD_EXITED. */
#define IS_IGNORED "(int)arg4 == 1"
#define EXIT_REASON "curthread->exit_code & 0x7f ? 2 : 1"
#define IS_FIRST_RUN "arg0 != _task && !curthread->nvcsw && !curthread->nivcsw"
#define IS_SLEEPING "(!(char)arg0 && (int)arg3)"

/* Those on one base fire in this order. */
const struct d_derivation d_derivations[] = {
	{ "proc",
	  "create",
	  D_TRACEPOINT,
	  "sched_process_fork",
	  IS_LEADER("arg1"),
	  { PROCESS("arg1") } },
	{ "proc",
	  "lwp-create",
	  D_TRACEPOINT,
	  "sched_process_fork",
	  NULL,
	  { THREAD("arg1"), PROCESS("arg1") } },
	{ "proc",
	  "exec",
	  D_FUNCTION_ENTRY,
	  "do_execve",
	  NULL,
	  { { "string", "((struct filename *)arg0)->name" } } },
	{ "proc", "start", D_FUNCTION_ENTRY, "finish_task_switch", IS_FIRST_RUN " && tid == pid",
	  NONE },
	{ "proc", "lwp-start", D_FUNCTION_ENTRY, "finish_task_switch", IS_FIRST_RUN, NONE },
	{ "proc", "exec-success", D_TRACEPOINT, "sched_process_exec", NULL, NONE },
	{ "proc", "exec-failure", D_SYSCALL_RETURN, "execve", "errno", { INT("errno") } },
	{ "proc", "lwp-exit", D_TRACEPOINT, "sched_process_exit", NULL, NONE },
	{ "proc", "exit", D_TRACEPOINT, "sched_process_exit", "tid == pid", { INT(EXIT_REASON) } },
	{ "proc",
	  "signal-send",
	  D_TRACEPOINT,
	  "signal_generate",
	  NULL,
	  { THREAD("arg2"), PROCESS("arg2"), INT("(int)arg0") } },
	{ "proc",
	  "signal-discard",
	  D_TRACEPOINT,
	  "signal_generate",
	  IS_IGNORED,
	  { THREAD("arg2"), PROCESS("arg2"), INT("(int)arg0") } },
	{ "proc",
	  "signal-handle",
	  D_TRACEPOINT,
	  "signal_deliver",
	  NULL,
	  { INT("(int)arg0"), { "struct signal_info *", "arg1" } } },
	{ "sched", "sleep", D_TRACEPOINT, "sched_switch", IS_SLEEPING, NONE },
	{ "sched", "preempt", D_TRACEPOINT, "sched_switch", "!" IS_SLEEPING, NONE },
	{ "sched",
	  "off-cpu",
	  D_TRACEPOINT,
	  "sched_switch",
	  NULL,
	  { THREAD("arg2"), PROCESS("arg2") } },
	{ "sched", "on-cpu", D_FUNCTION_ENTRY, "finish_task_switch", "arg0 != _task", NONE },
	{ "sched", "remain-cpu", D_FUNCTION_ENTRY, "finish_task_switch", "arg0 == _task", NONE },
	{ "sched",
	  "wakeup",
	  D_TRACEPOINT,
	  "sched_waking",
	  NULL,
	  { THREAD("arg0"), PROCESS("arg0") } },
	{ "sched",
	  "tick",
	  D_FUNCTION_ENTRY,
	  "sched_tick",
	  NULL,
	  { THREAD("_task"), PROCESS("_task") } },
};

const size_t d_derivation_count = COUNT_OF(d_derivations);
