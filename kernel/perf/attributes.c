/* What a program may ask of an event. perf drops its newest features, one by one, on EINVAL. */
#include "perf.h"
#include <kernel/printk.h>
#include <kernel/syscall.h>

#define SAMPLE_TYPES                                                                     \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR |        \
	 PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | \
	 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_RAW | PERF_SAMPLE_IDENTIFIER |              \
	 PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_DATA_SRC |         \
	 PERF_SAMPLE_REGS_INTR)
#define READ_FORMATS                                                                        \
	(PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID | \
	 PERF_FORMAT_GROUP | PERF_FORMAT_LOST)

#define REFUSE_IF(condition, err, what)                                \
	do {                                                           \
		if (condition) {                                       \
			syscall_unsupported("perf_event_open: " what); \
			return err;                                    \
		}                                                      \
	} while (0)

#define REFUSE_FIELD(field) REFUSE_IF(attr->field, -EINVAL, #field)

/* A newer program's are accepted if it uses nothing that is unknown here. */
static int copy_attributes(struct perf_event_attr *attr, struct perf_event_attr __user *source)
{
	u32 size;
	int err;

	if (get_user(size, &source->size))
		return -EFAULT;
	size = size ?: PERF_ATTR_SIZE_VER0;
	err = size < PERF_ATTR_SIZE_VER0 ? -E2BIG
					 : copy_struct_from_user(attr, sizeof(*attr), source, size);
	if (err == -E2BIG)
		put_user((u32)sizeof(*attr), &source->size);
	REFUSE_IF(err == -E2BIG, err, "attributes of an unknown size");
	return err;
}

static bool is_known_clock(int clock)
{
	return clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC ||
	       clock == CLOCK_MONOTONIC_RAW || clock == CLOCK_BOOTTIME;
}

static int check_machine_state(const struct perf_event_attr *attr)
{
	u64 type = attr->sample_type;

	if ((type & PERF_SAMPLE_REGS_USER) && !perf_regs_are_known(attr->sample_regs_user))
		return -EINVAL;
	if ((type & PERF_SAMPLE_REGS_INTR) && !perf_regs_are_known(attr->sample_regs_intr))
		return -EINVAL;
	if ((type & PERF_SAMPLE_STACK_USER) && (attr->sample_stack_user > PERF_RECORD_SIZE_MAX ||
						attr->sample_stack_user % sizeof(u64)))
		return -EINVAL;
	return 0;
}

static int check_samples(const struct perf_event_attr *attr)
{
	u64 unknown = attr->sample_type & ~SAMPLE_TYPES;

	REFUSE_IF(unknown & PERF_SAMPLE_BRANCH_STACK, -EOPNOTSUPP, "PERF_SAMPLE_BRANCH_STACK");
	REFUSE_IF(unknown & PERF_SAMPLE_READ, -EINVAL, "PERF_SAMPLE_READ");
	REFUSE_IF(unknown, -EINVAL, "PERF_SAMPLE_WEIGHT, or a later sample_type");
	REFUSE_IF(attr->read_format & ~READ_FORMATS, -EINVAL, "an unknown read_format");
	REFUSE_IF(attr->use_clockid && !is_known_clock(attr->clockid), -EINVAL, "that clockid");
	REFUSE_IF(attr->sample_max_stack > PERF_STACK_MAX, -EOVERFLOW,
		  "so large a sample_max_stack");
	REFUSE_IF(attr->freq && attr->sample_freq > PERF_SAMPLE_RATE_MAX, -EINVAL,
		  "a sample_freq above perf_event_max_sample_rate");
	return attr->sample_period > LONG_MAX ? -EINVAL : check_machine_state(attr);
}

/*
 * Some are met without any work: software events never compete (pinned, exclusive) and have no skid
 * (precise_ip), and there is no hypervisor or guest to exclude.
 */
static int check_features(const struct perf_event_attr *attr)
{
	REFUSE_FIELD(inherit_stat);
	REFUSE_FIELD(exclude_host);
	REFUSE_FIELD(namespaces);
	REFUSE_FIELD(aux_output);
	REFUSE_FIELD(aux_sample_size);
	REFUSE_FIELD(cgroup);
	REFUSE_FIELD(text_poke);
	REFUSE_FIELD(build_id);
	REFUSE_FIELD(remove_on_exec);
	REFUSE_FIELD(sigtrap);
	REFUSE_IF(attr->reserved_flags || attr->reserved2 || attr->reserved3, -EINVAL,
		  "a reserved attribute");
	return attr->inherit_thread && !attr->inherit ? -EINVAL : 0;
}

int perf_attributes_import(struct perf_event_attr *attr, struct perf_event_attr __user *source)
{
	int err = copy_attributes(attr, source);

	if (err)
		return err;
	REFUSE_IF(attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT &&
			  !perf_pmu_of(attr->type),
		  -ENOENT, "hardware events, breakpoints and other types that /sys does not list");
	REFUSE_IF(attr->type == PERF_TYPE_SOFTWARE && attr->config >= PERF_COUNT_SW_MAX, -ENOENT,
		  "that software event");
	return check_features(attr) ?: check_samples(attr);
}

u64 perf_period_of(const struct perf_event *event, u64 value)
{
	if (!value || value > (event->attr.freq ? PERF_SAMPLE_RATE_MAX : LONG_MAX))
		return 0;
	if (event->attr.freq)
		return NSEC_PER_SEC / value;
	return perf_is_clock(event) ? max(value, NSEC_PER_SEC / PERF_SAMPLE_RATE_MAX) : value;
}
