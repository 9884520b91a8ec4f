/*
 * Perf events.
 *
 * An event is what one descriptor names. It watches a CPU, or a task and those that inherit it: a
 * member for each. While an enabled member runs on a CPU it occupies the event's slot for that CPU,
 * and only that CPU, with interrupts off, fills or empties the slot. So a hit (a tracepoint firing,
 * or a counter's increment) looks at one slot and takes no lock. Whoever changes a member calls
 * perf_event_sync(), which makes the CPUs update their slots.
 *
 * perf_lock serialises all else. It comes before the trace lock, and is never taken under the lock
 * of an address space or the namespace.
 */
#ifndef KERNEL_PERF_PERF_H
#define KERNEL_PERF_PERF_H

#include <kernel/event_sources.h>
#include <kernel/file.h>
#include <kernel/mutex.h>
#include <kernel/perf.h>
#include <kernel/task_hooks.h>
#include <trace/filter.h>
#include <uapi/perf_event.h>

#define PERF_ANY_CPU (-1)
#define PERF_SAMPLE_RATE_MAX 10000  /* of a clock, in a second */
#define PERF_RECORD_SIZE_MAX 0xfff8 /* the most whole words that a header can count */

/* A task's part. */
struct perf_task {
	struct perf_member *members;	   /* write: perf_lock; read: the task's context switches */
	bool exited;			   /* atomic: no event can be opened on it */
	unsigned int left_cpu, left_epoch; /* its context switches: where it last ran, and when */
};

extern struct perf_task perf_task;    /* for task_local() */
extern unsigned int perf_events_open; /* atomic */

static inline bool perf_in_use(void)
{
	return unlikely(__atomic_load_n(&perf_events_open, __ATOMIC_SEQ_CST));
}

/* The task hooks that are not in side_band.c, which lists them all. */
int perf_task_inherit(struct task_struct *child, bool is_thread);
void perf_task_discard(struct task_struct *child);
void perf_page_fault(const struct pt_regs *regs, unsigned long address);
void perf_switch_out(void);
void perf_switch_in(void);

struct perf_member {
	struct perf_event *event; /* immutable */
	struct task_struct *task; /* immutable; NULL if the event watches a CPU */

	/* Write: perf_lock; read: any. */
	bool enabled;
	struct perf_member *leader; /* the same task's member of the group's leader, or NULL */
	struct perf_member *next;   /* of the same task */

	bool enable_on_exec;   /* perf_lock */
	struct list_head link; /* perf_lock: of the same event */

	/* The CPU whose slot it occupies. */
	u64 unsampled;	/* hits, or a clock's nanoseconds, since its last sample */
	u64 sampled_at; /* for an event that has a frequency */
};

/* Only its own CPU writes it. */
struct perf_slot {
	struct perf_event *event; /* immutable */
	struct perf_member *member;
	bool counting; /* it has a member, and the event accepts this CPU */
	u64 hits;
	u64 time, since; /* how long it has had members, up to `since` */
	struct timer timer;
};

/* What hits events: a tracepoint's records, or one of the software counters. */
struct perf_source {
	struct trace_binding tap;    /* of a tracepoint */
	const struct probe_pmu *pmu; /* immutable: of a probe that has registers, or NULL */
	size_t weight_offset; /* immutable: of the u64 in a record that a hit counts as, or 0 */
	struct perf_event *events; /* write: perf_lock; read: probe context */
	struct perf_source *next;  /* perf_lock */
};

struct perf_event {
	/* Immutable. */
	struct perf_event_attr attr;
	u64 id;
	int cpu;
	u64 owner;		    /* identifies the task that it was opened on; or 0 */
	int tgid;		    /* of that task */
	struct perf_source *source; /* NULL only while it is being made */

	/* Write: perf_lock; read: any. */
	u64 period; /* 0 if it does not sample; for a frequency, in nanoseconds */
	struct trace_filter *filter;
	struct perf_ring *ring;
	struct perf_event *next_of_source;
	struct perf_event *next_for_switches;

	u64 lost;		     /* atomic */
	struct perf_runner *program; /* write: perf_lock; read: any. Held, unless by a link. */
	struct perf_attachment attachment; /* written before `program` */

	/* perf_lock. */
	struct list_head link; /* in perf_events */
	struct list_head members;
	struct perf_event *leader, *next_sibling; /* a leader is its own */
	u64 mapped;				  /* how many times */
	bool made_ring;				  /* rather than being given another's */
	u64 count_at_reset;

	struct perf_slot slots[]; /* one for each CPU */
};

extern struct mutex perf_lock;
extern struct list_head perf_events; /* perf_lock */
extern unsigned int perf_epoch;	     /* write: perf_lock. Counts the times that use has begun. */

#define for_each_in_group(each, first) \
	for (struct perf_event *each = (first); each; each = each->next_sibling)

static inline bool perf_is_software(const struct perf_event *event, enum perf_software_id id)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == id;
}

/* Whether its hits are a trace event's records. */
static inline bool perf_has_records(const struct perf_event *event)
{
	return event->attr.type != PERF_TYPE_SOFTWARE;
}

static inline const struct probe_pmu *perf_pmu_of(u32 type)
{
	table_for_each(pmu, probe_pmu) {
		if (pmu->type == type)
			return pmu;
	}
	return NULL;
}

/* Of tasks and mappings. Such events come first in perf_events, so thousands of probes cost
 * nothing. */
static inline bool perf_takes_notes(const struct perf_event_attr *attr)
{
	return attr->task || attr->comm || attr->mmap || attr->mmap2 || attr->mmap_data;
}

static inline bool perf_is_clock(const struct perf_event *event)
{
	return perf_is_software(event, PERF_COUNT_SW_CPU_CLOCK) ||
	       perf_is_software(event, PERF_COUNT_SW_TASK_CLOCK);
}

static inline bool perf_accepts_cpu(const struct perf_event *event, unsigned int cpu)
{
	return event->cpu == PERF_ANY_CPU || event->cpu == (int)cpu;
}

static inline bool perf_member_is_on(const struct perf_member *member)
{
	const struct perf_member *leader = READ_ONCE(member->leader);

	return READ_ONCE(member->enabled) && (!leader || READ_ONCE(leader->enabled));
}

/* attributes.c. Copies and checks them, and logs what it refuses as unsupported. */
int perf_attributes_import(struct perf_event_attr *attr, struct perf_event_attr __user *source);

/* What event->period is for a sample_period or sample_freq; 0 if that is out of range. */
u64 perf_period_of(const struct perf_event *event, u64 value);

/* event.c. Context: perf_lock. */
void perf_event_destroy(struct perf_event *event);
void perf_event_enable(struct perf_event *event, bool on);

/* member.c. Context: perf_lock. */
struct perf_member *perf_member_create(struct perf_event *event, struct task_struct *task);
void perf_member_unlink(struct perf_member *member);
void perf_members_exec(void);

/* Context: perf_lock, or the task's own CPU with interrupts off. */
struct perf_member *perf_member_of(const struct perf_event *event, const struct task_struct *task);

/* slot.c. Context: perf_lock. Also brings the slots' times up to date. */
void perf_event_sync(struct perf_event *event);
void perf_slots_init(struct perf_event *event);
void perf_slots_refresh(void); /* those of all the current task's members */

struct perf_totals {
	u64 count, enabled_ns, running_ns;
};

struct perf_totals perf_event_totals(struct perf_event *event);

/* source.c. Context: perf_lock. After leaving, no CPU is using the event for a hit. */
int perf_source_join(struct perf_event *event);
void perf_source_leave(struct perf_event *event);

struct perf_hit {
	const struct pt_regs
		*regs; /* NULL below a TRACE_ENTRANCE, whose caller is then the place */
	unsigned long address;
	const void *raw;
	size_t raw_size;
};

/* Context: probe. */
void perf_software_hit(enum perf_software_id id, const struct perf_hit *hit);

/* sample.c. Context: probe. These give false if there is no ring, or no room in it. */
bool perf_is_excluded(const struct perf_event *event, const struct perf_hit *hit);
bool perf_write_sample(struct perf_event *event, const struct perf_hit *hit, u64 period);

/* Part of a record. It is zeros for NULL, and for an address in the program that cannot be read. */
struct perf_piece {
	const void *bytes;
	size_t size;
};

/* Any other record: its fixed fields, then `name` unless that is NULL, then who and when. */
bool perf_write_note(struct perf_event *event, u32 type, u16 misc, struct perf_piece fields,
		     const char *name);

#define PERF_IDENTITY_WORDS 6

/* What attr.sample_id_all appends to a record. Gives its size. */
size_t perf_identity(const struct perf_event *event, u64 words[PERF_IDENTITY_WORDS]);

/* machine_state.c: the registers and the stack in a sample. */
#define PERF_REGS_WORDS (1 + PERF_REG_X86_64_MAX)
#define PERF_STACK_PIECES 4

bool perf_regs_are_known(u64 mask);

/* `regs` may be NULL. Gives the word after them. Context: probe. */
u64 *perf_put_regs(const struct pt_regs *regs, u64 mask, u64 *word);

/*
 * Describes up to `wanted` bytes of the stack at `regs`, which may be NULL, in at most `room` bytes
 * of a record. The pieces point into `sizes`. Context: probe.
 */
void perf_describe_stack(const struct pt_regs *regs, size_t wanted, size_t room, u64 sizes[2],
			 struct perf_piece pieces[PERF_STACK_PIECES]);

/* switches.c. Context: perf_lock. After leaving, no CPU is using the event for a switch. */
void perf_switches_join(struct perf_event *event);
void perf_switches_leave(struct perf_event *event);

/* Context: the scheduler, while the current task's members are in their slots. */
void perf_note_switch_out(void);
void perf_note_switch_in(void);

/* ring.c. Context: perf_lock. */
extern struct wait_queue perf_readers;

struct vm_object *perf_ring_map(struct perf_event *event, const struct map_request *request);
void perf_ring_map_failed(struct perf_event *event);
int perf_ring_redirect(struct perf_event *event, const struct perf_event *target);
void perf_ring_put(struct perf_ring *ring);
void perf_ring_pause(struct perf_ring *ring, bool paused);
bool perf_ring_has_news(struct perf_ring *ring);

/* The pieces are padded to whole words together. Context: probe. */
bool perf_ring_write(struct perf_event *event, struct perf_event_header header,
		     const struct perf_piece *pieces, size_t count);

/* program.c */
int perf_event_set_program(struct perf_event *event, int fd);

/* Writes a sample that is due, unless a software event's program gives 0. Context: probe. */
void perf_take_sample(struct perf_event *event, const struct perf_hit *hit, u64 period);

/* file.c */
extern const struct file_ops perf_file_ops;

/* Gives a reference to a descriptor's file if that is an event's, or NULL. */
struct file *perf_file_get(int fd);

#endif
