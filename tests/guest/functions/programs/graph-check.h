/* Reads an instance's graph from its raw pages, and matches each entry with its return. */
#ifndef GRAPH_CHECK_H
#define GRAPH_CHECK_H

#include "../../programs/tracefs.h"
#include "../modules/function-torture.h"

#include <stdbool.h>
#include <stdint.h>

#define PAGE 4096
#define PAGE_LOST_EVENTS (1u << 31)
#define TYPE_TIME_EXTEND 30
#define TYPE_TIME_STAMP 31
#define DELTA_BITS 27
#define IN_INTERRUPT 0x08
#define IN_NMI 0x40
#define PID_LIMIT 32768
#define DEPTH_MAX 160

struct __attribute__((packed)) record {
	uint16_t type;
	uint8_t flags, preempt_count;
	int32_t pid;
	uint64_t function;
	int32_t depth;
	uint32_t overrun; /* in a return */
};

struct stream {
	int fd;
	uint64_t time;
	const uint32_t *at, *end;
	const struct record *record; /* NULL after the last */
	uint64_t page[PAGE / sizeof(uint64_t)];
};

struct stack {
	int count;
	struct call {
		uint64_t function;
		int depth, cpu, context;
	} calls[DEPTH_MAX];
};

static struct {
	long matched, migrated, interrupts, nmis, exited;
} seen;

static const char *read_text(const char *path)
{
	static char text[1 << 19];
	int fd = must_open(path, O_RDONLY);
	size_t length = 0;
	ssize_t count;

	while ((count = read(fd, text + length, sizeof(text) - 1 - length)) > 0)
		length += count;
	if (count < 0 || length == sizeof(text) - 1)
		err(1, "reading %s", path);
	text[length] = '\0';
	close(fd);
	return text;
}

static bool next_page(struct stream *stream)
{
	if (read(stream->fd, stream->page, PAGE) <= 0)
		return false;
	if (stream->page[1] & PAGE_LOST_EVENTS)
		errx(1, "records were lost");
	stream->time = stream->page[0];
	stream->at = (const uint32_t *)&stream->page[2];
	stream->end = stream->at + stream->page[1] % PAGE / sizeof(uint32_t);
	return true;
}

/* Every record here is short enough to have its length in its header. */
static void advance(struct stream *stream)
{
	stream->record = NULL;
	while (!stream->record && (stream->at < stream->end || next_page(stream))) {
		uint32_t type = stream->at[0] % 32, delta = stream->at[0] / 32;

		if (type >= TYPE_TIME_EXTEND) {
			stream->time = (type == TYPE_TIME_STAMP ? 0 : stream->time) + delta +
				       ((uint64_t)stream->at[1] << DELTA_BITS);
			stream->at += 2;
		} else {
			stream->time += delta;
			stream->record = (const struct record *)(stream->at + 1);
			stream->at += 1 + type;
		}
	}
}

static void require(bool holds, const struct record *record, const struct stack *stack,
		    const char *complaint)
{
	if (holds)
		return;
	for (int i = 0; i < stack->count; i++)
		warnx("inside %lx at depth %d", stack->calls[i].function, stack->calls[i].depth);
	errx(1, "pid %d, %lx at depth %d, flags %x: %s", record->pid, record->function,
	     record->depth, record->flags, complaint);
}

/* An NMI may come in the middle of a context switch, and have the other task's depth. */
static void enter(struct stack *stack, const struct record *record, int cpu)
{
	struct call outer =
		stack->count ? stack->calls[stack->count - 1] : (struct call){ .depth = -1 };
	int context = record->flags & (IN_INTERRUPT | IN_NMI);

	if (context == outer.context || !(context & IN_NMI))
		require(record->depth == outer.depth + 1, record, stack, "the wrong depth");
	if (context != outer.context && stack->count)
		++*(context & IN_NMI ? &seen.nmis : &seen.interrupts);
	require(stack->count < DEPTH_MAX, record, stack, "too deep");
	stack->calls[stack->count++] =
		(struct call){ record->function, record->depth, cpu, context };
}

static void leave(struct stack *stack, const struct record *record, int cpu)
{
	const struct call *call;

	require(stack->count, record, stack, "a return with no entry");
	call = &stack->calls[stack->count - 1];
	require(call->function == record->function && call->depth == record->depth, record, stack,
		"another call should have returned");
	require(!record->overrun, record, stack, "calls were too deep to follow");
	seen.matched++;
	seen.migrated += call->cpu != cpu;
	stack->count--;
}

/* Only a task that has exited may be left inside calls. */
static void check_end(const struct stack *stack, int pid, uint64_t exit_function)
{
	bool exited = false;

	for (int i = 0; i < stack->count; i++)
		exited |= stack->calls[i].function == exit_function;
	require(exited || !stack->count, &(struct record){ .pid = pid }, stack, "never returned");
	seen.exited += exited;
}

/* Up to a marker. Counts the entries of each of `functions`. */
static void check_graph(const char *instance, uint64_t exit_function, const uint64_t *functions,
			long *calls, int count)
{
	static struct stream streams[TORTURE_CPUS];
	static struct stack *stacks[PID_LIMIT + TORTURE_CPUS]; /* and then the idle tasks' */
	int entry_id = atoi(read_text("events/ftrace/funcgraph_entry/id"));
	int exit_id = atoi(read_text("events/ftrace/funcgraph_exit/id"));
	char path[128];

	for (int cpu = 0; cpu < TORTURE_CPUS; cpu++) {
		sprintf(path, "%s/per_cpu/cpu%d/trace_pipe_raw", instance, cpu);
		streams[cpu] = (struct stream){ .fd = must_open(path, O_RDONLY | O_NONBLOCK) };
		advance(&streams[cpu]);
	}
	for (;;) {
		const struct record *record;
		struct stack **stack;
		int cpu = -1;

		for (int each = 0; each < TORTURE_CPUS; each++) {
			if (streams[each].record &&
			    (cpu < 0 || streams[each].time < streams[cpu].time))
				cpu = each;
		}
		if (cpu < 0)
			errx(1, "%s has no marker", instance);
		record = streams[cpu].record;
		if (record->type != entry_id && record->type != exit_id)
			break;
		stack = &stacks[record->pid ?: PID_LIMIT + cpu];
		if (!*stack && !(*stack = calloc(1, sizeof(**stack))))
			err(1, "calloc");
		(record->type == entry_id ? enter : leave)(*stack, record, cpu);
		for (int i = 0; i < count; i++)
			calls[i] += record->type == entry_id && record->function == functions[i];
		advance(&streams[cpu]);
	}
	for (int pid = 0; pid < PID_LIMIT + TORTURE_CPUS; pid++) {
		if (stacks[pid])
			check_end(stacks[pid], pid, exit_function);
		free(stacks[pid]);
		stacks[pid] = NULL;
	}
	for (int cpu = 0; cpu < TORTURE_CPUS; cpu++)
		close(streams[cpu].fd);
}

#endif
