/* What programs write to the terminal, and what it echoes. */
#include "tty.h"

#include <kernel/serial.h>

/* Bytes for one visit to the port, which keeps interrupts off. */
#define CHUNK 64UL
#define MAX_EXPANSION 2 /* a newline may become two bytes */

static void move_cursor(struct tty *tty, u8 byte)
{
	if (byte == '\r')
		tty->column = 0;
	else if (byte == '\t')
		tty->column = ALIGN_DOWN(tty->column, TAB_WIDTH) + TAB_WIDTH;
	else if (byte == '\b' && tty->column)
		tty->column--;
	else if (!is_control(byte) && !is_continuation(tty, byte))
		tty->column++;
}

/* Returns the length of the translation. Context: tty->lock. */
static size_t translate(struct tty *tty, const char *bytes, size_t length, char *out)
{
	u32 flags = tty->termios.c_oflag & OPOST ? tty->termios.c_oflag : 0;
	size_t count = 0;

	for (size_t i = 0; i < length; i++) {
		if (bytes[i] == '\n' && flags & ONLCR)
			out[count++] = '\r';
		out[count++] = bytes[i] == '\r' && flags & OCRNL ? '\n' : bytes[i];
	}
	for (size_t i = 0; i < count; i++)
		move_cursor(tty, out[i]);
	return count;
}

void tty_echo(struct tty *tty, const char *bytes, size_t length)
{
	char out[MAX_EXPANSION];

	for (size_t i = 0; i < length; i++)
		serial_write(out, translate(tty, bytes + i, 1, out));
}

static long write_chunk(struct tty *tty, struct file *file, struct io *io)
{
	char bytes[CHUNK], out[CHUNK * MAX_EXPANSION];
	size_t size = min(io->size, CHUNK), length;
	int err;

	if (READ_ONCE(tty->stopped) && file->f_flags & O_NONBLOCK)
		return -EAGAIN;
	err = wait_event_interruptible(&tty->changed, !READ_ONCE(tty->stopped));
	if (!err)
		err = io_copy_in(io, bytes, size);
	if (err)
		return err;
	spin_lock_irq(&tty->lock);
	length = translate(tty, bytes, size, out);
	spin_unlock_irq(&tty->lock);
	serial_write(out, length);
	return (long)size;
}

long tty_write(struct file *file, struct io *io, s64 *pos __maybe_unused)
{
	struct tty *tty = file->private;
	long done = 0, result = tty_has(tty, TOSTOP) ? tty_check_foreground(tty, SIGTTOU) : 0;

	if (!result)
		result = mutex_lock_interruptible(&tty->write_lock);
	if (result)
		return result;
	/* The port is slow, so Ctrl-C must be able to end a long write. */
	while (io->size && result >= 0 && !(done && signal_pending())) {
		result = write_chunk(tty, file, io);
		done += max(result, 0L);
	}
	mutex_unlock(&tty->write_lock);
	return done ? done : result;
}
