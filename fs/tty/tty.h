/*
 * The terminal. There is one, on the serial port.
 *
 * Input is edited and echoed in the port's interrupt, so Ctrl-C works whether or not anything is
 * reading. Output is not queued: a write returns once the port has its bytes.
 *
 * Lock order: write_lock, lock, then the port's lock or tasks_lock.
 */
#ifndef FS_TTY_H
#define FS_TTY_H

#include <kernel/file.h>
#include <kernel/task.h>
#include <uapi/termios.h>

#define TTY_INPUT_SIZE 4096

enum tty_mark {
	MARK_NONE,
	MARK_LINE_END,
	MARK_EOF, /* ends a line without being part of it */
};

struct tty_cell {
	u8 byte;
	u8 mark;
};

struct tty {
	struct mutex write_lock; /* keeps each write in one piece */
	struct wait_queue changed;
	struct spinlock lock; /* all below; taken in interrupts. Waiters peek at single words. */

	struct termios termios;
	struct winsize size;
	int session, foreground; /* 0 while it controls no session */
	bool stopped;		 /* output waits for Ctrl-Q */
	unsigned column;	 /* of the cursor */

	/*
	 * A ring with counters that only wrap: read <= ready <= head. From ready to head is the
	 * line being edited, which is always empty outside canonical mode.
	 */
	struct tty_cell input[TTY_INPUT_SIZE];
	size_t read, ready, head;
	unsigned line_column; /* where that line's echo began */
	bool literal_next;    /* Ctrl-V was typed */
};

static inline struct tty_cell *tty_cell(struct tty *tty, size_t position)
{
	return &tty->input[position % TTY_INPUT_SIZE];
}

static inline bool tty_has(const struct tty *tty, u32 local_flags)
{
	return (tty->termios.c_lflag & local_flags) == local_flags;
}

#define TAB_WIDTH 8
#define DELETE 0x7f

static inline bool is_control(u8 byte)
{
	return byte < ' ' || byte == DELETE;
}

static inline bool is_continuation(const struct tty *tty, u8 byte)
{
	return tty->termios.c_iflag & IUTF8 && (byte & 0xc0) == 0x80;
}

/* input.c. Context: tty->lock. */

/* Returns false, having done nothing, if there is no room for the byte. */
bool tty_receive(struct tty *tty, u8 byte);
void tty_flush_input(struct tty *tty);
void tty_set_termios(struct tty *tty, const struct termios *termios);

/* output.c */

/* Context: tty->lock. */
void tty_echo(struct tty *tty, const char *bytes, size_t length);
long tty_write(struct file *file, struct io *io, s64 *pos);

/* job.c */

/* Context: tty->lock. */
void tty_signal_foreground(struct tty *tty, int sig);
/* Returns 0, or stops a caller in the background with sig, which is SIGTTIN or SIGTTOU. */
int tty_check_foreground(struct tty *tty, int sig);
int tty_take_control(struct tty *tty, bool steal);
void tty_release_session(struct tty *tty, int session, bool exiting);
long tty_job_ioctl(struct tty *tty, unsigned command, unsigned long arg);

/* ioctl.c */

long tty_ioctl(struct file *file, unsigned command, unsigned long arg);

#endif
