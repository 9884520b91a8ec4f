#include <lib/cli.h>
#include <lib/signals.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>

const char synopsis[] = "[-s SIGNAL] SECONDS COMMAND [ARGUMENT...]";

#define STATUS_TIMED_OUT 124

static void start_timer(const struct timespec *duration)
{
	struct itimerval timer = { .it_value = { duration->tv_sec, duration->tv_nsec / 1000 } };

	if (setitimer(ITIMER_REAL, &timer, NULL) < 0)
		die("cannot set a timer: %m");
}

/* The command has its own process group, so that its children end with it. */
static pid_t start_command(char **argv, const sigset_t *mask)
{
	pid_t child = fork();

	if (child < 0)
		die("fork: %m");
	setpgid(child, 0);
	if (child == 0) {
		sigprocmask(SIG_SETMASK, mask, NULL);
		exec_or_die(argv);
	}
	return child;
}

int main(int argc, char **argv)
{
	static const int awaited_signals[] = { SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	int ending = SIGTERM, received = 0, wait_status = 0;
	struct timespec duration;
	sigset_t awaited, mask;
	pid_t child;

	while (next_option(argc, argv, "+s:") != -1) {
		ending = signal_parse(optarg);
		if (ending < 0)
			die("%s: no such signal", optarg);
	}
	if (argc - optind < 2 || !parse_duration(argv[optind], &duration))
		die_usage();
	sigemptyset(&awaited);
	for (size_t i = 0; i < ARRAY_SIZE(awaited_signals); i++)
		sigaddset(&awaited, awaited_signals[i]);
	sigprocmask(SIG_BLOCK, &awaited, &mask);
	start_timer(&duration);
	child = start_command(argv + optind + 1, &mask);

	while (waitpid(child, &wait_status, WNOHANG) == 0) {
		int number = sigwaitinfo(&awaited, NULL);

		if (number < 0 || number == SIGCHLD)
			continue;
		received = number;
		kill(-child, number == SIGALRM ? ending : number);
		kill(-child, SIGCONT);
	}
	if (received == SIGALRM)
		return STATUS_TIMED_OUT;
	/* Ends by the signal that it passed on, so that the shell sees a Ctrl-C as one. */
	if (received && raise(received) == 0)
		sigprocmask(SIG_SETMASK, &mask, NULL);
	return status_from_wait(wait_status);
}
