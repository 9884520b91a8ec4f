/* Perf events and BPF: a program on an event, and an event as a program's output. */
#include "perf.h"
#include <kernel/string.h>

/* Programs relocate against these members' types. */
struct bpf_perf_event_data {
	struct pt_regs regs;
	u64 sample_period, addr;
};

_Static_assert(sizeof(struct pt_regs) == BPF_REGS_SIZE &&
		       sizeof(struct bpf_perf_event_data) == BPF_PERF_EVENT_DATA_SIZE,
	       "a program's context");

const struct perf_programs *perf_programs;

__notrace u32 perf_run_nested(const void *context, const struct perf_attachment *attachment)
{
	struct perf_attachment here = *attachment;
	u32 result;

	here.outer = probe_word();
	for (const struct perf_attachment *each = here.outer; each; each = each->outer) {
		if (each->runner == here.runner) {
			__atomic_add_fetch(&here.runner->skipped, 1, __ATOMIC_RELAXED);
			return 0;
		}
	}
	probe_word_set(&here);
	result = here.runner->entry(context);
	probe_word_set(here.outer);
	return result;
}

/* A program reads the fixed fields in place, and anything beyond them through a helper. */
static size_t fixed_size(const struct trace_event_class *class)
{
	size_t size = sizeof(struct trace_entry);

	for (size_t i = 0; i < class->field_count; i++)
		size = max(size, (size_t) class->fields[i].offset + class->fields[i].size);
	return size;
}

struct program_kind {
	enum bpf_prog_type type;
	size_t context_size;
};

/* An output event takes no type, since a program could then hold itself through a map. */
static struct program_kind kind_for(const struct perf_event *event)
{
	if (event->source->pmu)
		return (struct program_kind){ BPF_PROG_TYPE_KPROBE, sizeof(struct pt_regs) };
	if (perf_has_records(event))
		return (struct program_kind){ BPF_PROG_TYPE_TRACEPOINT,
					      fixed_size(event->source->tap.event->class) };
	if (perf_is_software(event, PERF_COUNT_SW_BPF_OUTPUT))
		return (struct program_kind){ 0 };
	return (struct program_kind){ BPF_PROG_TYPE_PERF_EVENT,
				      sizeof(struct bpf_perf_event_data) };
}

static int install(struct perf_event *event, struct perf_runner *program, u64 cookie)
{
	int err = -EEXIST;

	mutex_lock(&perf_lock);
	if (!event->program) {
		event->attachment.runner = program;
		event->attachment.cookie = cookie;
		trace_publish(event->program, program);
		err = 0;
	}
	mutex_unlock(&perf_lock);
	return err;
}

int perf_event_set_program(struct perf_event *event, int fd)
{
	struct program_kind kind = kind_for(event);
	struct perf_runner *program;
	int err;

	if (!perf_programs)
		return -EOPNOTSUPP;
	program = perf_programs->get(fd, kind.type, kind.context_size);
	if (IS_ERR(program))
		return (int)PTR_ERR(program);
	err = install(event, program, 0);
	if (err)
		perf_programs->put(program);
	return err;
}

struct file *perf_attach(int fd, struct perf_runner *program, u64 cookie)
{
	struct file *file = perf_file_get(fd);
	struct program_kind kind;
	int err;

	if (!file)
		return ERR_PTR(-EBADF);
	kind = kind_for(file->private);
	err = perf_programs->check(program, kind.type, kind.context_size);
	if (!err)
		err = install(file->private, program, cookie);
	if (!err)
		return file;
	file_put(file);
	return ERR_PTR(err);
}

/* The lock keeps the next program's cookie from a run of this one. */
void perf_detach(struct file *file)
{
	struct perf_event *event = file->private;

	mutex_lock(&perf_lock);
	trace_publish(event->program, NULL);
	synchronize_rcu();
	mutex_unlock(&perf_lock);
	file_put(file);
}

static __noinline bool program_wants(const struct perf_event *event, const struct perf_hit *hit,
				     u64 period)
{
	struct bpf_perf_event_data context = { .sample_period = period, .addr = hit->address };
	const struct pt_regs here = { .ip = RETURN_ADDRESS(),
				      .bp = *(unsigned long *)__builtin_frame_address(0),
				      .cs = KERNEL_CS };

	memcpy(&context.regs, hit->regs ?: &here, sizeof(context.regs));
	return perf_run(&event->attachment, &context);
}

void perf_take_sample(struct perf_event *event, const struct perf_hit *hit, u64 period)
{
	if (!trace_acquire(event->program) || perf_has_records(event) ||
	    program_wants(event, hit, period))
		perf_write_sample(event, hit, period);
}

struct file *perf_output_get(int fd)
{
	struct file *file = perf_file_get(fd);
	const struct perf_event *event = file ? file->private : NULL;

	if (!file)
		return ERR_PTR(-EBADF);
	if (perf_is_software(event, PERF_COUNT_SW_BPF_OUTPUT) &&
	    (event->attr.sample_type & PERF_SAMPLE_RAW))
		return file;
	file_put(file);
	return ERR_PTR(-EINVAL);
}

int perf_output(const struct file *file, const struct pt_regs *regs, const void *data, size_t size)
{
	struct perf_event *event = file->private;

	if (!READ_ONCE(event->slots[cpu_id()].counting))
		return -EOPNOTSUPP;
	return perf_write_sample(event, &(struct perf_hit){ regs, 0, data, size }, 0) ? 0 : -ENOSPC;
}
