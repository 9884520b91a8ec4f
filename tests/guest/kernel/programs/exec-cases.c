/* execve, from both sides: most cases run this program again as another case. */
#define _GNU_SOURCE
#include "../../programs/task-check.h"
#include "memory-check.h"

#include <elf.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define SELF "/proc/self/exe"
#define STRING_MAX (128 * 1024L)
#define KEPT_FD 10
#define CLOSED_FD 11

extern const Elf64_Ehdr __ehdr_start; /* NOLINT(bugprone-reserved-identifier): the linker's name */

static char **arguments;

/* Prints how execve fails. */
static void try_program(void)
{
	execv(arguments[2], arguments + 2);
	printf("errno %d\n", errno);
	exit(0);
}

static void try_as_nobody(void)
{
	become_nobody();
	try_program();
}

static void print_arguments(void)
{
	for (char **next = arguments; *next; next++)
		printf("[%s]", *next);
}

static void auxiliary_vector(void)
{
	static const char no_bytes[16];

	CHECK(getauxval(AT_PAGESZ) == PAGE && getauxval(AT_CLKTCK) == 100);
	CHECK(getauxval(AT_PHDR) == (size_t)&__ehdr_start + __ehdr_start.e_phoff);
	CHECK(getauxval(AT_PHNUM) == __ehdr_start.e_phnum);
	CHECK(getauxval(AT_PHENT) == sizeof(Elf64_Phdr));
	CHECK(getauxval(AT_ENTRY) == __ehdr_start.e_entry);
	CHECK(getauxval(AT_HWCAP) != 0 && getauxval(AT_SECURE) == 0);
	CHECK(!strcmp((char *)getauxval(AT_PLATFORM), "x86_64"));
	CHECK(strstr((char *)getauxval(AT_EXECFN), "/exec-cases") != NULL);
	CHECK(memcmp((char *)getauxval(AT_RANDOM), no_bytes, sizeof(no_bytes)) != 0);
	CHECK((size_t)(arguments - 1) % 16 == 0);
}

static void argument_limits(void)
{
	char *longest = map_anonymous(STRING_MAX + PAGE, MAP_PRIVATE);
	char *list[32] = { "exec-cases", "long-arguments" };

	memset(longest, 'x', STRING_MAX);
	list[2] = longest;
	CHECK_FAILS(execv(SELF, list), E2BIG);
	longest[STRING_MAX - 1] = '\0';
	for (size_t i = 2; i < COUNT(list) - 1; i++)
		list[i] = longest;
	CHECK_FAILS(execv(SELF, list), E2BIG);
	list[10] = NULL;
	CHECK(execve(SELF, list, (char *[]){ "A=1", "", "B=2", NULL }) == 0);
}

static void long_arguments(void)
{
	for (int i = 2; i < 10; i++)
		CHECK(strspn(arguments[i], "x") == STRING_MAX - 1 && !arguments[i][STRING_MAX - 1]);
	CHECK(!arguments[10] && !*environ[1] && !strcmp(environ[2], "B=2") && !environ[3]);
}

static void inheritance(void)
{
	CHECK(dup2(1, KEPT_FD) == KEPT_FD && dup3(1, CLOSED_FD, O_CLOEXEC) == CLOSED_FD);
	CHECK(signal(SIGUSR1, _exit) != SIG_ERR && signal(SIGUSR2, SIG_IGN) != SIG_ERR);
	CHECK_FAILS(execl("/tmp", "tmp", NULL), EACCES);
	CHECK(fcntl(CLOSED_FD, F_GETFD) == FD_CLOEXEC);
	CHECK(execl(SELF, "other-name", "inherited", NULL) == 0);
}

static void inherited(void)
{
	char name[16];

	CHECK(fcntl(KEPT_FD, F_GETFD) == 0);
	CHECK_FAILS(fcntl(CLOSED_FD, F_GETFD), EBADF);
	CHECK(signal(SIGUSR1, SIG_DFL) == SIG_DFL && signal(SIGUSR2, SIG_DFL) == SIG_IGN);
	CHECK(prctl(PR_GET_NAME, name) == 0 && !strcmp(name, "exe"));
}

static void *spin(void *unused)
{
	while (getpid())
		continue;
	return unused;
}

static void *exec_again(void *unused)
{
	char pid[16];

	snprintf(pid, sizeof(pid), "%d", getpid());
	CHECK(execl(SELF, "exec-cases", "alone", pid, NULL) == 0);
	return unused;
}

/* Two threads race to exec, and neither is the first. */
static void from_threads(void)
{
	pthread_t thread;

	CHECK(pthread_create(&thread, NULL, spin, NULL) == 0);
	CHECK(pthread_create(&thread, NULL, exec_again, NULL) == 0);
	pthread_create(&thread, NULL, exec_again, NULL);
	for (;;)
		pause();
}

static void alone(void)
{
	char status[2048] = "";

	CHECK(getpid() == strtol(arguments[2], NULL, 10) && syscall(SYS_gettid) == getpid());
	CHECK(read(open("/proc/self/status", O_RDONLY), status, sizeof(status) - 1) > 0);
	CHECK(strstr(status, "Threads:\t1\n") != NULL);
}

static void no_arguments(void)
{
	CHECK(syscall(SYS_execve, SELF, NULL, NULL) == 0);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "try", try_program },
		{ "try-as-nobody", try_as_nobody },
		{ "print", print_arguments },
		{ "auxiliary-vector", auxiliary_vector },
		{ "argument-limits", argument_limits },
		{ "long-arguments", long_arguments },
		{ "inheritance", inheritance },
		{ "inherited", inherited },
		{ "from-threads", from_threads },
		{ "alone", alone },
		{ "no-arguments", no_arguments },
	};

	arguments = argv;
	if (argc == 1 && !*argv[0] && !*environ)
		return puts("ok") < 0;
	return run_case(argc, argv, cases, COUNT(cases));
}
