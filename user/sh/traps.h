/* Signals. A handler only notes the signal; its trap runs between two commands. */
#ifndef SH_TRAPS_H
#define SH_TRAPS_H

#include <signal.h>
#include <stdbool.h>

/* Shields an interactive shell from the signals that are meant for its jobs. */
void traps_start_interactive(void);
/* In a child: drops the traps, and gives back the default actions. */
void traps_reset(void);
bool traps_exist(void);

void signal_note(int number);
bool signal_is_pending(int number);
/* Returns whether it was pending. */
bool signal_take(int number);
/* The lowest signal that awaits its trap, or 0. */
int signal_first_pending(void);
void signals_block_all(sigset_t *previous);

/* Starts to unwind if Ctrl-C was pressed and has no trap. */
void traps_check_interrupt(void);
void traps_run_pending(void);
void traps_run_exit(void);

#endif
