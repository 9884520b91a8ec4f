/* The terminal's settings. */
#include "tty.h"

#include <kernel/serial.h>
#include <kernel/string.h>
#include <uapi/ioctl.h>

/* Ends a change that may have made room for input, or let readers or writers go on. */
static void unlock_and_announce(struct tty *tty)
{
	spin_unlock_irq(&tty->lock);
	wake_up(&tty->changed);
	serial_resume_input();
}

static int get_termios(struct tty *tty, void __user *destination)
{
	struct termios termios;

	spin_lock_irq(&tty->lock);
	termios = tty->termios;
	spin_unlock_irq(&tty->lock);
	return copy_to_user(destination, &termios, sizeof(termios));
}

static int set_termios(struct tty *tty, const void __user *source, bool flush)
{
	struct termios termios;

	if (copy_from_user(&termios, source, sizeof(termios)))
		return -EFAULT;
	spin_lock_irq(&tty->lock);
	termios.c_cflag = tty->termios.c_cflag; /* the port's speed and framing are fixed */
	if (flush)
		tty_flush_input(tty);
	tty_set_termios(tty, &termios);
	unlock_and_announce(tty);
	return 0;
}

static int get_size(struct tty *tty, void __user *destination)
{
	struct winsize size;

	spin_lock_irq(&tty->lock);
	size = tty->size;
	spin_unlock_irq(&tty->lock);
	return copy_to_user(destination, &size, sizeof(size));
}

static int set_size(struct tty *tty, const void __user *source)
{
	struct winsize size;

	if (copy_from_user(&size, source, sizeof(size)))
		return -EFAULT;
	spin_lock_irq(&tty->lock);
	if (memcmp(&size, &tty->size, sizeof(size)) != 0) {
		tty->size = size;
		tty_signal_foreground(tty, SIGWINCH);
	}
	spin_unlock_irq(&tty->lock);
	return 0;
}

static int control_flow(struct tty *tty, unsigned long action)
{
	if (action > TCION)
		return -EINVAL;
	spin_lock_irq(&tty->lock);
	if (action == TCOOFF || action == TCOON)
		tty->stopped = action == TCOOFF;
	else
		serial_write((char *)&tty->termios.c_cc[action == TCIOFF ? VSTOP : VSTART], 1);
	unlock_and_announce(tty);
	return 0;
}

static int flush(struct tty *tty, unsigned long queue)
{
	if (queue > TCIOFLUSH)
		return -EINVAL;
	spin_lock_irq(&tty->lock);
	if (queue != TCOFLUSH)
		tty_flush_input(tty);
	unlock_and_announce(tty);
	return 0;
}

static int count_input(struct tty *tty)
{
	int count = 0;

	spin_lock_irq(&tty->lock);
	for (size_t i = tty->read; i != tty->ready; i++)
		count += tty_cell(tty, i)->mark != MARK_EOF;
	spin_unlock_irq(&tty->lock);
	return count;
}

/* The commands that only the foreground may give. No output is ever queued, so none need wait. */
static int change(struct tty *tty, unsigned command, unsigned long arg)
{
	int err = tty_check_foreground(tty, SIGTTOU);

	if (err)
		return err;
	switch (command) {
	case TCXONC:
		return control_flow(tty, arg);
	case TCFLSH:
		return flush(tty, arg);
	case TCSBRK: /* with an argument, it is tcdrain(3) */
		return arg ? 0 : -EOPNOTSUPP;
	default:
		return set_termios(tty, (const void __user *)arg, command == TCSETSF);
	}
}

long tty_ioctl(struct file *file, unsigned command, unsigned long arg)
{
	struct tty *tty = file->private;

	switch (command) {
	case TCGETS:
		return get_termios(tty, (void __user *)arg);
	case TCSETS:
	case TCSETSW:
	case TCSETSF:
	case TCSBRK:
	case TCXONC:
	case TCFLSH:
		return change(tty, command, arg);
	case TIOCGWINSZ:
		return get_size(tty, (void __user *)arg);
	case TIOCSWINSZ:
		return set_size(tty, (const void __user *)arg);
	case FIONREAD:
		return put_user(count_input(tty), (int __user *)arg);
	case TIOCOUTQ:
		return put_user(0, (int __user *)arg);
	default:
		return tty_job_ioctl(tty, command, arg);
	}
}
