/* The first process: mounts the filesystems, runs the shell, and powers off when that ends. */
#include <errno.h>
#include <fcntl.h>
#include <lib/cli.h>
#include <lib/host.h>
#include <lib/io.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/wait.h>

/* The host command supplies these: a script to run in place of the prompt, and "ROWS COLUMNS". */
#define SESSION_SCRIPT "/etc/tracekern/session"
#define WINDOW_SIZE_FILE "/etc/tracekern/winsize"

#define HOME "/root"

static const char greeting[] = "Welcome to tracekern, a small kernel made to be traced.\n"
			       "Type `help` to take a first trace, and `poweroff` to leave.\n";

static const struct {
	const char *type;
	const char *path;
} filesystems[] = {
	{ "proc", "/proc" },	{ "sysfs", "/sys" },
	{ "devtmpfs", "/dev" }, { "debugfs", "/sys/kernel/debug" },
	{ "tracefs", TRACING },
};

static void mount_filesystems(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(filesystems); i++) {
		const char *type = filesystems[i].type, *path = filesystems[i].path;

		if (mount(type, path, type, 0, NULL) < 0)
			report("cannot mount %s on %s: %m", type, path);
	}
}

/* The node that the kernel opened now lies hidden under /dev, where ttyname(3) cannot find it. */
static void reopen_console(void)
{
	int console = open("/dev/console", O_RDWR);

	if (console < 0)
		return;
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(console, fd);
	close(console);
}

/* A serial line has no size of its own. */
static void set_window_size(void)
{
	struct buffer text = { 0 };
	struct winsize size = { 0 };
	char *rest;

	if (read_file(WINDOW_SIZE_FILE, &text)) {
		size.ws_row = strtoul(buffer_string(&text), &rest, 10);
		size.ws_col = strtoul(rest, NULL, 10);
		ioctl(STDIN_FILENO, TIOCSWINSZ, &size);
	}
	buffer_free(&text);
}

static _Noreturn void run_shell(void)
{
	char *argv[] = { "sh", SESSION_SCRIPT, NULL };

	if (setsid() < 0 || ioctl(STDIN_FILENO, TIOCSCTTY, 0) < 0)
		report("cannot take the console: %m");
	if (chdir(HOME) < 0)
		report(HOME ": %m");
	setenv("HOME", HOME, true);
	setenv("PATH", DEFAULT_PATH, true);
	setenv("SHELL", "/bin/sh", true);
	setenv("USER", "root", true);
	setenv("TERM", "vt100", false);
	if (access(SESSION_SCRIPT, F_OK) < 0) {
		argv[1] = NULL;
		write_all(STDOUT_FILENO, greeting, strlen(greeting));
	}
	exec_or_die(argv);
}

/* Orphans become this process's children, and are reaped on the way. */
static void wait_for_shell(pid_t shell)
{
	int status = 0;
	pid_t pid;

	do {
		pid = wait(&status);
	} while (pid != shell && (pid >= 0 || errno == EINTR));
	if (WIFSIGNALED(status))
		report("the shell was killed: %s", strsignal(WTERMSIG(status)));
}

int main(void)
{
	pid_t shell;

	if (getpid() != 1)
		die("only the kernel starts init");
	mount_filesystems();
	reopen_console();
	set_window_size();
	shell = fork();
	if (shell == 0)
		run_shell();
	if (shell < 0)
		report("fork: %m");
	else
		wait_for_shell(shell);
	host_send_fetched();
	reboot(RB_POWER_OFF);
	die("cannot power off: %m");
}
