/*
 * Sends an instance's records, and what describes them, as lines of text through one callback, such
 * as a UART's. `tracekern decode` turns a capture of them into a trace.dat. Compile frames/frames.c
 * to use it; docs/serial.md specifies the frames.
 */
#ifndef TRACE_FRAMES_H
#define TRACE_FRAMES_H

#include <trace/instance.h>
TRACE_BEGIN_C

/* How many formats, names and symbols are remembered as sent. With more, they are sent more often.
 */
#ifndef TRACE_FRAMES_SUBJECTS
#define TRACE_FRAMES_SUBJECTS 512
#endif

#define TRACE_FRAME_SIZE 192				/* before it is encoded */
#define TRACE_FRAME_LINE (TRACE_FRAME_SIZE / 3 * 4 + 8) /* the most that one `write` is given */

/* Takes one whole line. It may wait, and may fire events. */
typedef void trace_frames_writer(const char *bytes, size_t length);

/* Control, and private to frames.c. */
struct trace_frames {
	struct trace_instance *instance;
	trace_frames_writer *write;
	uint16_t stream;   /* tells one boot from another */
	uint64_t sequence; /* of the next frame */
	uint64_t sent;	   /* bytes */
	unsigned turn;	   /* the ring that is asked first */

	/* What records have referred to. Those from `described` on are yet to be sent. */
	uintptr_t subjects[TRACE_FRAMES_SUBJECTS];
	uint8_t kinds[TRACE_FRAMES_SUBJECTS];
	unsigned count, described;

	/* A round repeats the totals and the subjects, for a capture that missed them. */
	bool in_round;
	unsigned round_step;
	uint64_t round_time;		    /* when the last one ended */
	uint64_t round_bytes, record_bytes; /* its size, and that of the records since */

	unsigned length;
	uint8_t frame[TRACE_FRAME_SIZE];
	char line[TRACE_FRAME_LINE];
};

/* Sends nothing yet. `frames` becomes the instance's reader, and consumes what it sends. */
void trace_frames_start(struct trace_frames *frames, struct trace_instance *instance,
			trace_frames_writer *write);

/*
 * Sends what is waiting, until `budget` bytes have gone. It may go over by one message: a line, or
 * an event's format or a long record. Returns true if it stopped for the budget.
 */
bool trace_frames_send(struct trace_frames *frames, size_t budget);

/*
 * For a panic or a shutdown: stops recording, and sends all that is left, with the final counts.
 * It does nothing to a `frames` that is still all zeros.
 * Context: control; or any, even within trace_frames_send(), once no other CPU can be in control.
 */
void trace_frames_finish(struct trace_frames *frames);

TRACE_END_C
#endif
