/* The terminal as a device: opening it, reading it and polling it. */
#include "tty.h"

#include <kernel/device.h>
#include <kernel/init.h>
#include <kernel/poll.h>
#include <kernel/serial.h>
#include <kernel/tty.h>

#define CTRL(letter) ((letter)&0x1f)
#define VTIME_UNIT_NS (100 * NSEC_PER_MSEC)
#define CHUNK 256UL

static struct tty console = {
	.changed = WAIT_QUEUE_INIT(console.changed),
	.termios = {
		.c_iflag = ICRNL | IXON | IUTF8,
		.c_oflag = OPOST | ONLCR,
		.c_cflag = B115200 | CS8 | CREAD | HUPCL | CLOCAL,
		.c_lflag = ISIG | ICANON | ECHO | ECHOE | ECHOK | ECHOCTL | ECHOKE | IEXTEN,
		.c_cc = {
			[VINTR] = CTRL('C'),
			[VQUIT] = CTRL('\\'),
			[VERASE] = DELETE,
			[VKILL] = CTRL('U'),
			[VEOF] = CTRL('D'),
			[VMIN] = 1,
			[VSTART] = CTRL('Q'),
			[VSTOP] = CTRL('S'),
			[VSUSP] = CTRL('Z'),
			[VREPRINT] = CTRL('R'),
			[VWERASE] = CTRL('W'),
			[VLNEXT] = CTRL('V'),
		},
	},
};

static bool receive(char byte)
{
	unsigned long flags = spin_lock_irqsave(&console.lock);
	bool accepted = tty_receive(&console, byte);

	spin_unlock_irqrestore(&console.lock, flags);
	wake_up(&console.changed);
	return accepted;
}

static size_t ready_bytes(const struct tty *tty)
{
	size_t read = READ_ONCE(tty->read); /* first, so that it cannot be ahead */

	return READ_ONCE(tty->ready) - read;
}

/* Gives the reader some of what is ready. *line_ended says that the read must go no further. */
static long read_chunk(struct tty *tty, struct io *io, bool *line_ended)
{
	size_t count = 0, limit = min(io->size, CHUNK);
	char bytes[CHUNK];

	spin_lock_irq(&tty->lock);
	while (tty->read != tty->ready && !*line_ended) {
		struct tty_cell cell = *tty_cell(tty, tty->read);

		/* A Ctrl-D right behind the last byte goes too, or it would read as end of file. */
		if (cell.mark != MARK_EOF) {
			if (count == limit)
				break;
			bytes[count++] = (char)cell.byte;
		}
		WRITE_ONCE(tty->read, tty->read + 1);
		*line_ended = cell.mark != MARK_NONE;
	}
	spin_unlock_irq(&tty->lock);
	serial_resume_input();
	return io_copy_out(io, bytes, count) ? -EFAULT : (long)count;
}

/* When a read that has `done` bytes and finds no more should return, by VMIN and VTIME. */
static u64 read_deadline(const struct tty *tty, size_t done)
{
	u8 least = tty->termios.c_cc[VMIN], time = tty->termios.c_cc[VTIME];

	if (tty_has(tty, ICANON))
		return done ? 0 : NO_DEADLINE;
	if (done && done >= least)
		return 0;
	if (least && (!done || !time))
		return NO_DEADLINE;
	return time ? clock_ns() + time * VTIME_UNIT_NS : 0;
}

static long tty_read(struct file *file, struct io *io, s64 *pos __maybe_unused)
{
	struct tty *tty = file->private;
	bool line_ended = false;
	long done = 0, result = 0;

	while (io->size && !line_ended && result >= 0) {
		u64 deadline;

		/* On every round: the group may have left the foreground while it slept. */
		result = tty_check_foreground(tty, SIGTTIN);
		if (result)
			break;
		if (ready_bytes(tty)) {
			result = read_chunk(tty, io, &line_ended);
			done += max(result, 0L);
			continue;
		}
		deadline = read_deadline(tty, done);
		if (!deadline)
			break;
		if (file->f_flags & O_NONBLOCK)
			result = -EAGAIN;
		else
			result = wait_event_interruptible_until(&tty->changed, ready_bytes(tty),
								deadline);
	}
	return done || result == -ETIMEDOUT ? done : result;
}

static unsigned tty_poll(struct file *file, struct poll_table *table)
{
	struct tty *tty = file->private;
	size_t least = 1;

	poll_wait(table, &tty->changed);
	if (!tty_has(tty, ICANON) && !tty->termios.c_cc[VTIME])
		least = max_t(size_t, tty->termios.c_cc[VMIN], 1);
	return (ready_bytes(tty) >= least ? POLL_READABLE : 0) |
	       (READ_ONCE(tty->stopped) ? 0 : POLL_WRITABLE);
}

static int tty_open(struct file *file)
{
	unsigned number = dev_unpack(file->f_inode->i_rdev);

	if (number == TTY_DEVICE && !READ_ONCE(current->process->tty))
		return -ENXIO;
	/* A session leader gets a free terminal by opening it, except under the console's name. */
	if (number == SERIAL_DEVICE && file_readable(file) && !(file->f_flags & O_NOCTTY))
		tty_take_control(&console, false);
	file->private = &console;
	return 0;
}

static const struct file_ops tty_ops = {
	.open = tty_open,
	.read = tty_read,
	.write = tty_write,
	.poll = tty_poll,
	.ioctl = tty_ioctl,
	.is_stream = true,
};

void tty_session_exit(int session)
{
	tty_release_session(&console, session, true);
}

int tty_foreground_group(const struct tty *tty)
{
	return READ_ONCE(tty->foreground);
}

void tty_drain(void)
{
	/* A write that Ctrl-S has stopped would never end. */
	spin_lock_irq(&console.lock);
	console.stopped = false;
	spin_unlock_irq(&console.lock);
	wake_up(&console.changed);

	mutex_lock(&console.write_lock);
	mutex_unlock(&console.write_lock);
}

static const struct device terminals[] = {
	{ "console", CONSOLE_DEVICE, 0600, &tty_ops },
	{ "tty", TTY_DEVICE, 0666, &tty_ops },
	{ "ttyS0", SERIAL_DEVICE, 0600, &tty_ops },
};

static int tty_init(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(terminals); i++)
		device_register(&terminals[i]);
	serial_set_receiver(receive);
	return 0;
}
initcall(tty_init);
