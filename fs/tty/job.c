/* Job control: which session the terminal belongs to, and which of its groups may use it. */
#include "tty.h"

#include <uapi/ioctl.h>

static bool is_controlling(const struct tty *tty)
{
	return READ_ONCE(current->process->tty) == tty;
}

static bool leads_session(const struct process *process)
{
	return READ_ONCE(process->sid) == process->pid;
}

void tty_signal_foreground(struct tty *tty, int sig)
{
	if (tty->foreground)
		signal_send_group(tty->foreground, sig, SI_KERNEL);
}

int tty_check_foreground(struct tty *tty, int sig)
{
	int group = READ_ONCE(current->process->pgid), foreground = READ_ONCE(tty->foreground);

	if (!is_controlling(tty) || !foreground || group == foreground)
		return 0;
	if (signal_is_blocked_or_ignored(sig))
		return sig == SIGTTIN ? -EIO : 0;
	/* No shell is left to continue an orphaned group. */
	if (process_group_is_orphaned(group))
		return -EIO;
	signal_send_group(group, sig, SI_KERNEL);
	return -ERESTARTSYS;
}

int tty_take_control(struct tty *tty, bool steal)
{
	struct process *process = current->process;
	int err = 0;

	if (!leads_session(process))
		return -EPERM;
	spin_lock_irq(&tty->lock);
	if (tty->session && tty->session != process->pid && !steal) {
		err = -EPERM;
	} else if (tty->session != process->pid) {
		if (tty->session)
			session_clear_tty(tty->session);
		tty->session = process->pid;
		tty->foreground = process->pgid;
		process_set_tty(process, tty);
	}
	spin_unlock_irq(&tty->lock);
	return err;
}

void tty_release_session(struct tty *tty, int session, bool exiting)
{
	spin_lock_irq(&tty->lock);
	if (session && tty->session == session) {
		if (exiting) {
			tty_signal_foreground(tty, SIGHUP);
		} else if (tty->foreground) {
			signal_send_group(tty->foreground, SIGHUP, SI_USER);
			signal_send_group(tty->foreground, SIGCONT, SI_USER);
		}
		session_clear_tty(session);
		tty->session = 0;
		tty->foreground = 0;
	}
	spin_unlock_irq(&tty->lock);
}

static int set_foreground(struct tty *tty, const int __user *source)
{
	int err = tty_check_foreground(tty, SIGTTOU);
	int group, session;

	if (err)
		return err == -EIO ? -ENOTTY : err;
	if (get_user(group, source))
		return -EFAULT;
	if (group < 0)
		return -EINVAL;
	session = process_group_session(group);
	if (session < 0)
		return session;
	spin_lock_irq(&tty->lock);
	if (session == tty->session)
		tty->foreground = group;
	else
		err = -EPERM;
	spin_unlock_irq(&tty->lock);
	return err;
}

static void give_up_control(struct tty *tty)
{
	if (leads_session(current->process))
		tty_release_session(tty, current->process->pid, false);
	else
		process_set_tty(current->process, NULL);
}

long tty_job_ioctl(struct tty *tty, unsigned command, unsigned long arg)
{
	if (command == TIOCSCTTY)
		return tty_take_control(tty, arg == 1 && capable(CAP_SYS_ADMIN));
	if (!is_controlling(tty))
		return -ENOTTY;
	switch (command) {
	case TIOCGPGRP:
		return put_user(READ_ONCE(tty->foreground), (int __user *)arg);
	case TIOCSPGRP:
		return set_foreground(tty, (const int __user *)arg);
	case TIOCGSID:
		return put_user(READ_ONCE(tty->session), (int __user *)arg);
	case TIOCNOTTY:
		give_up_control(tty);
		return 0;
	default:
		return -ENOTTY;
	}
}
