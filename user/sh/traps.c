#include "traps.h"
#include "builtins.h"
#include "execute.h"
#include "jobs.h"
#include "shell.h"

#include <lib/cli.h>
#include <lib/signals.h>
#include <stdlib.h>
#include <string.h>

#define TRAP_EXIT 0

static char *traps[NSIG]; /* NULL for the default action, "" to ignore the signal */
static volatile sig_atomic_t pending[NSIG];

static bool is_shielded(int number)
{
	return shell.interactive &&
	       (number == SIGINT || number == SIGQUIT || number == SIGTERM || number == SIGPIPE ||
		number == SIGTSTP || number == SIGTTIN || number == SIGTTOU);
}

void signal_note(int number)
{
	pending[number] = true;
}

/* Without SA_RESTART, so that Ctrl-C gets a builtin out of a read or write. */
static void set_action(int number, void (*handler)(int))
{
	struct sigaction action = { .sa_handler = handler };

	sigaction(number, &action, NULL);
}

static void update_action(int number)
{
	if (traps[number] && *traps[number])
		set_action(number, signal_note);
	else if (traps[number]) /* ignoring SIGCHLD would lose the jobs' statuses */
		set_action(number, number == SIGCHLD ? SIG_DFL : SIG_IGN);
	else if (is_shielded(number))
		set_action(number, number == SIGINT ? signal_note : SIG_IGN);
	else
		set_action(number, SIG_DFL);
}

void traps_start_interactive(void)
{
	for (int number = 1; number < NSIG; number++) {
		if (is_shielded(number))
			update_action(number);
	}
}

void traps_reset(void)
{
	for (int number = TRAP_EXIT; number < NSIG; number++) {
		pending[number] = false;
		if (traps[number] ? !*traps[number] : !is_shielded(number))
			continue;
		free(traps[number]);
		traps[number] = NULL;
		if (number != TRAP_EXIT)
			set_action(number, SIG_DFL);
	}
}

bool traps_exist(void)
{
	for (int number = TRAP_EXIT; number < NSIG; number++) {
		if (traps[number] && *traps[number])
			return true;
	}
	return false;
}

bool signal_is_pending(int number)
{
	return pending[number];
}

bool signal_take(int number)
{
	if (!pending[number])
		return false;
	pending[number] = false;
	return true;
}

int signal_first_pending(void)
{
	for (int number = 1; number < NSIG; number++) {
		if (pending[number])
			return number;
	}
	return 0;
}

void signals_block_all(sigset_t *previous)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, previous);
}

void traps_check_interrupt(void)
{
	if (shell.unwind || traps[SIGINT] || !signal_take(SIGINT))
		return;
	terminal_print("\n");
	shell.status = STATUS_SIGNALED + SIGINT;
	shell.unwind = UNWIND_INTERRUPT;
}

void traps_run_pending(void)
{
	static bool running;

	traps_check_interrupt();
	if (running)
		return;
	running = true;
	for (int number = 1; number < NSIG && !shell.unwind; number++) {
		int status = shell.status;

		if (!traps[number] || !signal_take(number))
			continue;
		execute_text(traps[number], false);
		if (!shell.unwind)
			shell.status = status;
	}
	running = false;
}

void traps_run_exit(void)
{
	char *action = traps[TRAP_EXIT];

	traps[TRAP_EXIT] = NULL;
	if (action)
		execute_text(action, false);
	free(action);
}

static void list_traps(struct buffer *out)
{
	for (int number = TRAP_EXIT; number < NSIG; number++) {
		const char *name = number == TRAP_EXIT ? "EXIT" : signal_name(number);

		if (!traps[number])
			continue;
		buffer_add_string(out, "trap -- ");
		quote_word(out, traps[number]);
		if (name)
			buffer_printf(out, " %s\n", name);
		else
			buffer_printf(out, " %d\n", number);
	}
}

int builtin_trap(char **arguments)
{
	const char *action = "-";
	int status = EXIT_SUCCESS;

	if (*arguments && strcmp(*arguments, "--") == 0)
		arguments++;
	if (!*arguments)
		list_traps(&builtin_output);
	else if (arguments[1])
		action = *arguments++;
	for (; *arguments; arguments++) {
		int number =
			strcasecmp(*arguments, "EXIT") == 0 ? TRAP_EXIT : signal_parse(*arguments);

		if (number < 0 || number == SIGKILL || number == SIGSTOP) {
			shell_error("%s: not a signal that can be trapped", *arguments);
			status = EXIT_FAILURE;
			continue;
		}
		free(traps[number]);
		traps[number] = strcmp(action, "-") == 0 ? NULL : xstrdup(action);
		if (number != TRAP_EXIT)
			update_action(number);
		signal_take(number);
	}
	return status;
}
