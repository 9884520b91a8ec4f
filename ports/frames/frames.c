/*
 * The sender of frames; docs/serial.md specifies them.
 *
 * Nothing comes back, and the capture may start late or lose any line. So every message stands
 * alone: records come with their time and their ring's counts, from which the host works out what
 * it missed. Only what records refer to is described: when it is first met, and again in rounds.
 */
#include <trace/frames.h>
#include <trace/legend.h>
#include <trace/names.h>

#define OPENING "{tk1:"
#define CLOSING "}\r\n"
#define CHECK_SIZE 4
#define BODY_SIZE (TRACE_FRAME_SIZE - CHECK_SIZE)
#define CRC32_POLYNOMIAL 0xedb88320

/* A frame's first byte is its message's kind, with these. */
#define CONTINUED 0x40 /* the message began in an earlier frame */
#define UNFINISHED 0x80

enum kind {
	MACHINE = 1,
	RECORDS,
	TOTALS,
	FORMAT,
	TASK,
	SYMBOL,
	STRING,
	END,
	SYSCALL
};

/* A round is due after this many times its size in records, or this long if the line is idle. */
#define ROUND_RATIO 8
#define ROUND_IDLE_NS 2000000000

/* Room for what one message may refer to. A stack that is deeper still may lack some symbols. */
#define SUBJECTS_SPARE 64

_Static_assert(TRACE_FRAMES_SUBJECTS >= 2 * SUBJECTS_SPARE, "too few subjects to remember any");
_Static_assert(TRACE_FRAME_SIZE / 3 * 4 + sizeof(OPENING CLOSING) - 1 == TRACE_FRAME_LINE,
	       "a line holds an encoded frame");

static uint32_t checksum(const void *bytes, size_t length)
{
	uint32_t crc = UINT32_MAX;

	for (size_t i = 0; i < length; i++) {
		crc ^= ((const uint8_t *)bytes)[i];
		for (int bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1 ? CRC32_POLYNOMIAL : 0);
	}
	return ~crc;
}

static void put_base64(struct trace_text *line, const uint8_t *bytes, size_t length)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	uint32_t bits = 0;
	unsigned held = 0;

	for (size_t i = 0; i < length; i++) {
		bits = bits << 8 | bytes[i];
		for (held += 8; held >= 6; held -= 6)
			trace_putc(line, digits[bits >> (held - 6) & 63]);
	}
	if (held)
		trace_putc(line, digits[bits << (6 - held) & 63]);
}

static void end_frame(struct trace_frames *frames)
{
	struct trace_text line = trace_text_on(frames->line, sizeof(frames->line));
	uint32_t check = checksum(frames->frame, frames->length);

	__builtin_memcpy(frames->frame + frames->length, &check, CHECK_SIZE);
	trace_puts(&line, OPENING);
	put_base64(&line, frames->frame, frames->length + CHECK_SIZE);
	trace_puts(&line, CLOSING);
	frames->sent += line.length;
	frames->write(line.data, line.length);
}

/* Numbers are only put near the start of a frame, where they fit. */
static void put_number(struct trace_frames *frames, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		frames->frame[frames->length++] = (uint8_t)(number | 0x80);
	frames->frame[frames->length++] = (uint8_t)number;
}

/* The frame takes its number now, so that one which a panic cuts short shows as missing. */
static void begin_frame(struct trace_frames *frames, unsigned kind)
{
	frames->frame[0] = (uint8_t)kind;
	__builtin_memcpy(frames->frame + 1, &frames->stream, sizeof(frames->stream));
	frames->length = 1 + sizeof(frames->stream);
	put_number(frames, frames->sequence++);
}

static void put_bytes(struct trace_frames *frames, const char *bytes, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		if (frames->length == BODY_SIZE) {
			unsigned kind = frames->frame[0];

			frames->frame[0] |= UNFINISHED;
			end_frame(frames);
			begin_frame(frames, kind | CONTINUED);
		}
		frames->frame[frames->length++] = (uint8_t)bytes[i];
	}
}

static void put_string(struct trace_frames *frames, const char *string)
{
	put_bytes(frames, string, trace_strlen(string) + 1);
}

static void send_format(struct trace_frames *frames, const struct trace_event *event)
{
	if (!event || !event->format)
		return;
	begin_frame(frames, FORMAT);
	put_string(frames, event->system);
	put_string(frames, event->format);
	end_frame(frames);
}

static void send_task(struct trace_frames *frames, int32_t pid)
{
	const char *name = trace_name_of(pid);

	if (!trace_strcmp(name, TRACE_NAME_UNKNOWN))
		return;
	begin_frame(frames, TASK);
	put_number(frames, (uint32_t)pid);
	put_number(frames, (uint32_t)trace_process_of(pid));
	put_string(frames, name);
	end_frame(frames);
}

static void send_symbol(struct trace_frames *frames, uintptr_t address)
{
	struct trace_symbol symbol;

	if (!trace_port_symbol_at(address, &symbol))
		return;
	begin_frame(frames, SYMBOL);
	put_number(frames, symbol.start);
	put_number(frames, symbol.size);
	put_string(frames, symbol.name);
	put_string(frames, symbol.module ? symbol.module : "");
	end_frame(frames);
}

static void send_text(struct trace_frames *frames, enum kind kind, uintptr_t key, const char *text)
{
	begin_frame(frames, kind);
	put_number(frames, key);
	put_string(frames, text);
	end_frame(frames);
}

static void describe(struct trace_frames *frames, unsigned index)
{
	uintptr_t subject = frames->subjects[index];

	switch (frames->kinds[index]) {
	case FORMAT:
		send_format(frames, trace_event_by_id(subject));
		break;
	case TASK:
		send_task(frames, (int32_t)subject);
		break;
	case SYMBOL:
		send_symbol(frames, subject);
		break;
	case STRING:
		send_text(frames, STRING, subject, (const char *)subject);
		break;
	case SYSCALL:
		send_text(frames, SYSCALL, subject, trace_legend.syscalls[subject]);
		break;
	}
}

static void note(struct trace_frames *frames, enum kind kind, uintptr_t subject)
{
	for (unsigned i = 0; i < frames->count; i++) {
		if (frames->subjects[i] == subject && frames->kinds[i] == kind)
			return;
	}
	if (frames->count == TRACE_FRAMES_SUBJECTS)
		return;
	frames->subjects[frames->count] = subject;
	frames->kinds[frames->count] = (uint8_t)kind;
	frames->count++;
}

static bool is_printk_format(uintptr_t address)
{
	uint32_t size = trace_acquire(trace_legend.formats_size);

	return size && address - (uintptr_t)trace_legend.formats < size;
}

/* Both events of raw_syscalls start with the call's number. */
static void note_syscall(struct trace_frames *frames, const struct trace_entry *entry)
{
	const struct trace_event *event = trace_event_by_id(entry->type);
	uint32_t number;

	if (!event || trace_strcmp(event->system, "raw_syscalls"))
		return;
	__builtin_memcpy(&number, entry + 1, sizeof(number));
	if (number < trace_acquire(trace_legend.syscall_count) && trace_legend.syscalls[number])
		note(frames, SYSCALL, number);
}

/* No field says what it points to, so any word that points into a symbol or a format counts. */
static void note_subjects(struct trace_frames *frames, const struct ring_record *record)
{
	const struct trace_entry *entry = record->data;
	struct trace_symbol symbol;
	uintptr_t word;

	note(frames, FORMAT, entry->type);
	if (entry->pid > 0)
		note(frames, TASK, (uintptr_t)entry->pid);
	if (record->size > sizeof(*entry))
		note_syscall(frames, entry);
	for (size_t at = sizeof(*entry); at + sizeof(word) <= record->size; at += RING_WORD) {
		__builtin_memcpy(&word, (const char *)record->data + at, sizeof(word));
		if (is_printk_format(word))
			note(frames, STRING, word);
		else if (word && trace_port_symbol_at(word, &symbol))
			note(frames, SYMBOL, symbol.start);
	}
}

/* A snapshot swaps a CPU's two rings, so records may be in either. */
static unsigned ring_total(void)
{
	return 2 * trace_port_cpu_count();
}

static struct ring *ring_at(const struct trace_frames *frames, unsigned index)
{
	return &frames->instance->buffers[index / 2].rings[index % 2];
}

/* Sends a ring's oldest record, and those after it in its page that fit the frame. */
static bool send_records(struct trace_frames *frames, unsigned index)
{
	struct ring *ring = ring_at(frames, index);
	uint64_t before = frames->sent, page;
	struct ring_record record;

	if (!ring_peek(ring, &record))
		return false;
	page = ring->reader.sequence;
	begin_frame(frames, RECORDS);
	put_number(frames, index);
	put_number(frames, ring->reader.number);
	put_number(frames, ring->read);
	put_number(frames, ring->reader.time);
	do {
		size_t length = record.end - ring->reader.offset; /* with its header */

		note_subjects(frames, &record);
		put_bytes(frames, (const char *)record.data + record.size - length, length);
		ring_consume(ring, &record);
	} while (frames->sent == before && ring_peek(ring, &record) &&
		 ring->reader.sequence == page &&
		 frames->length + record.end - ring->reader.offset <= BODY_SIZE);
	end_frame(frames);
	frames->record_bytes += frames->sent - before;
	return true;
}

static void send_totals(struct trace_frames *frames, unsigned index)
{
	struct ring_counts counts = ring_count(ring_at(frames, index));

	if (!counts.written)
		return;
	begin_frame(frames, TOTALS);
	put_number(frames, index);
	put_number(frames, counts.written);
	put_number(frames, counts.read);
	end_frame(frames);
}

static void send_machine(struct trace_frames *frames, enum kind kind)
{
	send_text(frames, kind, trace_port_cpu_count(), frames->instance->clock->name);
}

static bool is_crowded(const struct trace_frames *frames)
{
	return frames->count > TRACE_FRAMES_SUBJECTS - SUBJECTS_SPARE;
}

static void begin_round(struct trace_frames *frames)
{
	frames->in_round = true;
	frames->round_step = 0;
	frames->round_bytes = frames->record_bytes = 0;
}

/* Subjects are only forgotten here, when each has been repeated since the last record. */
static void continue_round(struct trace_frames *frames)
{
	unsigned step = frames->round_step++;
	uint64_t before = frames->sent;

	if (!step) {
		send_machine(frames, MACHINE);
	} else if (step - 1 < ring_total()) {
		send_totals(frames, step - 1);
	} else if (step - 1 - ring_total() < frames->count) {
		describe(frames, step - 1 - ring_total());
	} else {
		frames->in_round = false;
		frames->round_time = trace_port_clock();
		if (is_crowded(frames))
			frames->count = frames->described = 0;
	}
	frames->round_bytes += frames->sent - before;
}

/* The rings take turns, so that a busy CPU cannot starve the others. */
static bool send_any_records(struct trace_frames *frames)
{
	for (unsigned i = 0; i < ring_total(); i++) {
		frames->turn = (frames->turn + 1) % ring_total();
		if (send_records(frames, frames->turn))
			return true;
	}
	return false;
}

/* Sends at most one message. Returns false if there is nothing to do. */
static bool step(struct trace_frames *frames)
{
	if (frames->described < frames->count) {
		describe(frames, frames->described++);
	} else if (frames->in_round) {
		continue_round(frames);
	} else if (is_crowded(frames) || frames->record_bytes > ROUND_RATIO * frames->round_bytes) {
		begin_round(frames);
	} else if (!send_any_records(frames)) {
		if (!frames->record_bytes ||
		    trace_port_clock() - frames->round_time < ROUND_IDLE_NS)
			return false;
		begin_round(frames);
	}
	return true;
}

void trace_frames_start(struct trace_frames *frames, struct trace_instance *instance,
			trace_frames_writer *write)
{
	uint64_t now = trace_port_clock();

	__builtin_memset(frames, 0, sizeof(*frames));
	frames->instance = instance;
	frames->stream = (uint16_t)checksum(&now, sizeof(now));
	instance->users++;
	begin_round(frames);
	trace_barrier();
	frames->write = write;
}

bool trace_frames_send(struct trace_frames *frames, size_t budget)
{
	uint64_t before = frames->sent;

	while (frames->write && step(frames)) {
		if (frames->sent - before >= budget)
			return true;
	}
	return false;
}

void trace_frames_finish(struct trace_frames *frames)
{
	if (!frames->write)
		return;
	trace_set_recording(frames->instance, false);
	while (step(frames))
		;
	for (begin_round(frames); frames->in_round;)
		continue_round(frames);
	/* Once more, since no later frame can make up for the last counts. */
	for (unsigned index = 0; index < ring_total(); index++)
		send_totals(frames, index);
	send_machine(frames, END);
}
