/* What modules may use of the kernel, besides its tracepoints. docs/modules.md lists it too. */
#include "loader.h"
#include <arch/traps.h>
#include <kernel/kthread.h>
#include <kernel/proc.h>
#include <kernel/random.h>
#include <kernel/slab.h>
#include <kernel/string.h>
#include <kernel/task.h>
#include <kernel/tracing.h>
#include <kernel/uaccess.h>
#include <kernel/vmalloc.h>
#include <linux/proc_fs.h>
#include <linux/rwsem.h>
#include <linux/seq_file.h>
#include <linux/timer.h>
#include <linux/tracepoint.h>

/* GCC calls this for __builtin_popcount(), since not every x86_64 has the instruction. */
static int __popcountdi2(u64 bits)
{
	int count = 0;

	for (; bits; bits >>= 1)
		count += (int)(bits & 1);
	return count;
}

/* clang-format off */

#define EXPORT(name) { #name, (const void *)&name, false }
#define EXPORT_AS(name, function) { #name, (const void *)&function, false }

static const struct exported_symbol exports[] = {
	/* Probes */
	EXPORT(tracepoint_register), EXPORT(tracepoint_unregister),
	EXPORT(tracepoint_synchronize_unregister), EXPORT(trace_printk),

	/* The log */
	EXPORT(panic),

	/* Memory */
	EXPORT(kmalloc), EXPORT(kzalloc), EXPORT(kcalloc), EXPORT(kstrdup), EXPORT(kstrndup),
	EXPORT_AS(kfree, module_kfree), EXPORT(vmalloc), EXPORT_AS(vfree, module_vfree),

	/* Strings */
	EXPORT(memcpy), EXPORT(memmove), EXPORT(memset), EXPORT(memcmp), EXPORT(memchr),
	EXPORT(strlen), EXPORT(strnlen), EXPORT(strcmp), EXPORT(strncmp), EXPORT(strchr),
	EXPORT(strrchr), EXPORT(strspn), EXPORT(strcspn), EXPORT(strlcpy), EXPORT(trace_snprintf),
	EXPORT(trace_vsnprintf),

	/* Memory that may not be there */
	EXPORT(copy_from_user), EXPORT(copy_to_user), EXPORT(strncpy_from_user),
	EXPORT(copy_from_user_nofault), EXPORT(strncpy_from_user_nofault),
	EXPORT(copy_from_kernel_nofault), EXPORT(strncpy_from_kernel_nofault),

	/* Locks and waiting */
	EXPORT(mutex_lock), EXPORT(mutex_lock_interruptible),
	EXPORT(mutex_lock_killable), EXPORT(mutex_trylock), EXPORT(mutex_unlock),
	EXPORT(init_rwsem), EXPORT(down_read), EXPORT(down_read_interruptible),
	EXPORT(down_read_killable), EXPORT(down_read_trylock), EXPORT(up_read), EXPORT(down_write),
	EXPORT(down_write_killable), EXPORT(down_write_trylock), EXPORT(up_write),
	EXPORT(set_current_state), EXPORT(schedule), EXPORT(sched_sleep), EXPORT(wait_queue_init),
	EXPORT(wait_queue_add), EXPORT(wait_queue_remove), EXPORT(wake_up_events),

	/* Threads */
	EXPORT(kthread_create), EXPORT(kthread_bind), EXPORT(kthread_stop),
	EXPORT(kthread_should_stop), EXPORT(wake_up_process),

	/* Time and CPUs */
	EXPORT(realtime_ns), EXPORT(timer_init), EXPORT(timer_start), EXPORT(timer_stop),
	EXPORT(timer_cancel), EXPORT(cpu_count), EXPORT(smp_call_others), EXPORT(random_bytes),
	EXPORT(mod_timer), EXPORT(timer_delete_sync),

	/* NMIs */
	EXPORT(nmi_register), EXPORT(nmi_unregister), EXPORT(nmi_send),

	/* Symbols and stacks */
	EXPORT(stack_trace_save),

	/* Files in /proc */
	EXPORT(proc_create), EXPORT(proc_remove), EXPORT(file_llseek), EXPORT(io_gather),
	EXPORT(text_read), EXPORT(text_append), EXPORT(text_puts), EXPORT(text_printf),
	EXPORT(proc_create_data), EXPORT(proc_create_single_data), EXPORT(remove_proc_entry),
	EXPORT(pde_data), EXPORT(single_open), EXPORT(single_release), EXPORT(seq_read),

	/* Modules */
	EXPORT(try_module_get), EXPORT(module_put),

	/* Internal: what macros, inline functions and the compiler call. The manual omits these. */
	EXPORT(timer_list_init), EXPORT(timer_list_run),
	EXPORT(trace_probe_enter), EXPORT(trace_probe_leave), EXPORT(trace_record_begin_slowly),
	EXPORT(trace_scratch_pop), EXPORT(ring_reserve_slowly),
	EXPORT(ring_commit_slowly), EXPORT(trace_printf), EXPORT(__print_flags),
	EXPORT(__print_symbolic), EXPORT(tsc_clock), EXPORT(sched_preempt), EXPORT(return_address_at),
	EXPORT(__print_hex), EXPORT(__print_hex_str), EXPORT(__print_array),
	EXPORT(tracepoint_hooks_start), EXPORT(tracepoint_hooks_stop), EXPORT(tracepoint_hooks_apply),
	EXPORT(__popcountdi2), EXPORT(_raw_spin_lock),
	EXPORT(trace_printk_at), EXPORT(log_printf), EXPORT(spin_lock_contended), EXPORT(wait_entry_init),
};

/* clang-format on */

const struct exported_symbol *kernel_export_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(exports); i++) {
		if (!strcmp(exports[i].name, name))
			return &exports[i];
	}
	table_for_each(export, exported_symbol) {
		if (!strcmp(export->name, name))
			return export;
	}
	return NULL;
}
