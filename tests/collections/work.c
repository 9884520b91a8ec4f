/* usage: work JOB... : things for tools to report. It uses glibc, whose functions some of them
 * probe. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <netdb.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* A job goes on after a failure, which the tool's silence then shows. */
#pragma GCC diagnostic ignored "-Wunused-result"

static char block[4096] __attribute__((aligned(4096)));

static void calls(void)
{
	for (int i = 0; i < 5000; i++)
		getppid();
}

static void files(void)
{
	int fd = open("/tmp/worked", O_RDWR | O_CREAT, 0600);

	syscall(SYS_stat, "/tmp/worked", block);
	for (int i = 0; i < 300; i++) {
		write(fd, block, 100);
		pread(fd, block, 100, 0);
	}
	fsync(fd);
	close(fd);
	unlink("/tmp/worked");
	mknod("/tmp/worked", S_IFREG | 0600, 0);
	unlink("/tmp/worked");
}

static void signals(void)
{
	signal(SIGUSR1, SIG_IGN);
	kill(getpid(), SIGUSR1);
}

static void forks(void)
{
	for (int i = 0; i < 20; i++) {
		if (!fork())
			_exit(7);
		wait(NULL);
	}
}

static void naps(void)
{
	for (int i = 0; i < 10; i++)
		syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = 30000000 }, NULL);
}

/* More tasks than CPUs, for a second. */
static void crowd(void)
{
	for (int i = 0; i < 6; i++) {
		if (!fork()) {
			alarm(1);
			for (;;)
				continue;
		}
	}
	while (wait(NULL) > 0)
		continue;
}

static void ids(void)
{
	_exit(setuid(1234));
}

static void *thread_main(void *unused)
{
	return unused;
}

static void threads(void)
{
	pthread_t thread;

	if (!pthread_create(&thread, NULL, thread_main, NULL))
		pthread_join(thread, NULL);
}

static void names(void)
{
	struct addrinfo *found;

	if (!getaddrinfo("127.0.0.1", NULL, &(struct addrinfo){ .ai_flags = AI_NUMERICHOST },
			 &found))
		freeaddrinfo(found);
}

/* With no peer, so the handshake fails at once. */
static void tls(void)
{
	void *library = dlopen("libssl.so.3", RTLD_NOW), *value = NULL;
	static const char *const steps[] = { "TLS_client_method", "SSL_CTX_new", "SSL_new",
					     "SSL_do_handshake" };

	for (size_t i = 0; library && i < sizeof(steps) / sizeof(*steps); i++)
		value = ((void *(*)(void *))dlsym(library, steps[i]))(value);
}

static void hog(void)
{
	while (mmap(NULL, 1 << 26, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) != MAP_FAILED)
		continue;
}

static void disk(void)
{
	int fd = open("/dev/vda", O_RDWR | O_DIRECT);

	for (int i = 0; i < 50; i++)
		write(fd, block, sizeof(block));
}

static void talk(int from, int to)
{
	for (int i = 0; i < 10 && write(from, block, sizeof(block)) > 0; i++)
		read(to, block, sizeof(block));
	close(from);
	close(to);
}

static void local(void)
{
	int ends[2];

	if (!socketpair(AF_UNIX, SOCK_STREAM, 0, ends))
		talk(ends[0], ends[1]);
}

static void tcp(void)
{
	struct sockaddr_in address = { AF_INET, htons(4321), { htonl(INADDR_LOOPBACK) }, { 0 } };
	int server = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);

	setsockopt(server, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	if (!bind(server, (struct sockaddr *)&address, sizeof(address)) && !listen(server, 4) &&
	    !connect(client, (struct sockaddr *)&address, sizeof(address)))
		talk(client, accept(server, NULL, NULL));
}

#define JOB(name)           \
	{                   \
#name, name \
	}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} jobs[] = { JOB(calls), JOB(files), JOB(signals), JOB(forks), JOB(naps),
		     JOB(crowd), JOB(ids),   JOB(threads), JOB(names), JOB(tls),
		     JOB(hog),	 JOB(disk),  JOB(local),   JOB(tcp) };

	for (int i = 1; i < argc; i++) {
		for (size_t j = 0; j < sizeof(jobs) / sizeof(*jobs); j++) {
			if (!strcmp(argv[i], jobs[j].name))
				jobs[j].run();
		}
	}
	return 0;
}
