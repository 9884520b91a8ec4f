/* The terminal on the serial console, as the rest of the kernel sees it. */
#ifndef KERNEL_TTY_H
#define KERNEL_TTY_H

struct tty;

int tty_foreground_group(const struct tty *tty);

/*
 * The leader of a session is exiting. If the terminal controls that session, it hangs up the
 * foreground group and becomes free. Context: task, with no lock held.
 */
void tty_session_exit(int session);

/* Waits until the writes that are under way have reached the port. Context: task; may sleep. */
void tty_drain(void);

#endif
