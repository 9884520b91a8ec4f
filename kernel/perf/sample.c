/* The layout of records. */
#include "perf.h"
#include <kernel/string.h>
#include <kernel/symbols.h>

#define SAMPLE_FIXED_WORDS 9
#define CHAIN_WORDS (PERF_STACK_MAX + 3) /* with its length and two markers */
#define FRONT_PIECES 3 /* the fields up to the call chain, the raw data's size, and that data */
#define BACK_TYPES                                                               \
	(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_DATA_SRC | \
	 PERF_SAMPLE_REGS_INTR)

static bool in_user(const struct perf_hit *hit)
{
	return hit->regs && user_mode(hit->regs);
}

/* As on Linux, exclude_user means nothing to a tracepoint. */
bool perf_is_excluded(const struct perf_event *event, const struct perf_hit *hit)
{
	if (in_user(hit) ? event->attr.exclude_user : event->attr.exclude_kernel)
		return true;
	return event->attr.exclude_idle && !current->pid;
}

static u64 time_of(const struct perf_event *event)
{
	return event->attr.use_clockid && event->attr.clockid == CLOCK_REALTIME ? realtime_ns()
										: clock_ns();
}

static u64 pid_and_tid(void)
{
	return (u32)current->tgid | (u64)current->pid << 32;
}

size_t perf_identity(const struct perf_event *event, u64 words[PERF_IDENTITY_WORDS])
{
	u64 type = event->attr.sample_id_all ? event->attr.sample_type : 0, *word = words;

	if (type & PERF_SAMPLE_TID)
		*word++ = pid_and_tid();
	if (type & PERF_SAMPLE_TIME)
		*word++ = time_of(event);
	if (type & PERF_SAMPLE_ID)
		*word++ = event->id;
	if (type & PERF_SAMPLE_STREAM_ID)
		*word++ = event->id;
	if (type & PERF_SAMPLE_CPU)
		*word++ = cpu_id();
	if (type & PERF_SAMPLE_IDENTIFIER)
		*word++ = event->id;
	return (word - words) * sizeof(*word);
}

bool perf_write_note(struct perf_event *event, u32 type, u16 misc, struct perf_piece fields,
		     const char *name)
{
	size_t length = name ? strlen(name) : 0;
	u64 identity[PERF_IDENTITY_WORDS];
	const struct perf_piece pieces[] = {
		fields,
		{ name, length },
		{ NULL, name ? sizeof(u64) - length % sizeof(u64) : 0 },
		{ identity, perf_identity(event, identity) },
	};

	return perf_ring_write(event, (struct perf_event_header){ .type = type, .misc = misc },
			       pieces, ARRAY_SIZE(pieces));
}

static unsigned int kernel_frames(const struct perf_hit *hit, u64 *frames, unsigned int capacity)
{
	return hit->regs ? stack_trace_save(hit->regs, frames, capacity)
			 : stack_trace_save_probed(frames, NULL, capacity);
}

static u64 place_of(const struct perf_hit *hit)
{
	u64 ip = hit->regs ? hit->regs->ip : 0;

	if (!hit->regs)
		kernel_frames(hit, &ip, 1);
	return ip;
}

/* Gives the word after it. */
static u64 *put_chain(const struct perf_event *event, const struct perf_hit *hit, u64 *chain)
{
	unsigned int room = event->attr.sample_max_stack ?: PERF_STACK_MAX, count;
	u64 *word = chain + 1;

	if (!event->attr.exclude_callchain_kernel && !in_user(hit)) {
		*word++ = PERF_CONTEXT_KERNEL;
		count = kernel_frames(hit, word, room);
		word += count;
		room -= count;
	}
	count = event->attr.exclude_callchain_user ? 0 : stack_trace_save_user(word + 1, room);
	if (count) {
		*word++ = PERF_CONTEXT_USER;
		word += count;
	}
	*chain = word - chain - 1;
	return word;
}

static u64 *put_fields(const struct perf_event *event, const struct perf_hit *hit, u64 period,
		       u64 *word)
{
	u64 type = event->attr.sample_type;

	if (type & PERF_SAMPLE_IDENTIFIER)
		*word++ = event->id;
	if (type & PERF_SAMPLE_IP)
		*word++ = place_of(hit);
	if (type & PERF_SAMPLE_TID)
		*word++ = pid_and_tid();
	if (type & PERF_SAMPLE_TIME)
		*word++ = time_of(event);
	if (type & PERF_SAMPLE_ADDR)
		*word++ = hit->address;
	if (type & PERF_SAMPLE_ID)
		*word++ = event->id;
	if (type & PERF_SAMPLE_STREAM_ID)
		*word++ = event->id;
	if (type & PERF_SAMPLE_CPU)
		*word++ = cpu_id();
	if (type & PERF_SAMPLE_PERIOD)
		*word++ = period;
	return type & PERF_SAMPLE_CALLCHAIN ? put_chain(event, hit, word) : word;
}

static struct perf_piece piece_between(const u64 *start, const u64 *end)
{
	return (struct perf_piece){ start, (end - start) * sizeof(u64) };
}

/* Writes `front`, then the fields that follow the raw data. Other samples save its stack frame. */
static __noinline bool write_with_back(struct perf_event *event, const struct perf_hit *hit,
				       struct perf_event_header header,
				       const struct perf_piece *front, size_t count)
{
	const struct perf_event_attr *attr = &event->attr;
	const struct pt_regs *user = current->mm ? task_regs(current) : NULL;
	u64 words[2 * PERF_REGS_WORDS + 1], *word = words, *after_stack, stack_sizes[2];
	struct perf_piece pieces[FRONT_PIECES + PERF_STACK_PIECES + 3];
	size_t size = sizeof(header);

	for (size_t i = 0; i < count; i++) {
		pieces[i] = front[i];
		size += front[i].size;
	}
	pieces[count++] = (struct perf_piece){ NULL, -size % sizeof(u64) };

	if (attr->sample_type & PERF_SAMPLE_REGS_USER)
		word = perf_put_regs(user, attr->sample_regs_user, word);
	pieces[count++] = piece_between(words, word);
	after_stack = word;
	if (attr->sample_type & PERF_SAMPLE_DATA_SRC)
		*word++ = PERF_MEM_NA; /* only hardware could tell */
	if (attr->sample_type & PERF_SAMPLE_REGS_INTR)
		word = perf_put_regs(hit->regs, attr->sample_regs_intr, word);

	/* The stack gets what room the rest leaves. */
	if (attr->sample_type & PERF_SAMPLE_STACK_USER) {
		size = ALIGN_UP(size, sizeof(u64)) + piece_between(words, word).size;
		perf_describe_stack(user, attr->sample_stack_user,
				    PERF_RECORD_SIZE_MAX -
					    min_t(size_t, size, PERF_RECORD_SIZE_MAX),
				    stack_sizes, pieces + count);
		count += PERF_STACK_PIECES;
	}
	pieces[count++] = piece_between(after_stack, word);
	return perf_ring_write(event, header, pieces, count);
}

bool perf_write_sample(struct perf_event *event, const struct perf_hit *hit, u64 period)
{
	struct perf_event_header header = {
		.type = PERF_RECORD_SAMPLE,
		.misc = in_user(hit) ? PERF_RECORD_MISC_USER : PERF_RECORD_MISC_KERNEL,
	};
	u64 words[SAMPLE_FIXED_WORDS + CHAIN_WORDS];
	u32 raw_size = ALIGN_UP(sizeof(raw_size) + hit->raw_size, sizeof(u64)) - sizeof(raw_size);
	size_t count = event->attr.sample_type & PERF_SAMPLE_RAW ? FRONT_PIECES : 1;
	struct perf_piece pieces[FRONT_PIECES] = { { words, 0 },
						   { &raw_size, sizeof(raw_size) },
						   { hit->raw, hit->raw_size } };

	if (!READ_ONCE(event->ring))
		return false;
	pieces[0].size = (put_fields(event, hit, period, words) - words) * sizeof(u64);
	if (event->attr.sample_type & BACK_TYPES)
		return write_with_back(event, hit, header, pieces, count);
	return perf_ring_write(event, header, pieces, count);
}
