/* eventfd and epoll. */
#define _GNU_SOURCE
#include "../../programs/check.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#define ROUNDS (getenv("TRACEKERN_TORTURE") ? 3000 : 400)
#define CHAIN_MAX 5

static int control(int set, int op, int fd, uint32_t events)
{
	return epoll_ctl(set, op, fd, &(struct epoll_event){ events, { .fd = fd } });
}

static int watching(int fd, uint32_t events)
{
	int set = epoll_create1(0);

	CHECK(!control(set, EPOLL_CTL_ADD, fd, events));
	return set;
}

/* The events of the one file that is ready, or 0 if none is. */
static uint32_t ready(int set)
{
	struct epoll_event events[2] = { 0 };
	int count = epoll_wait(set, events, 2, 0);

	CHECK(count == 0 || count == 1);
	return events[0].events;
}

static int state(int fd)
{
	struct pollfd entry = { fd, POLLIN | POLLOUT, 0 };

	CHECK(poll(&entry, 1, 0) >= 0);
	return entry.revents;
}

static eventfd_t take(int fd)
{
	eventfd_t value;

	CHECK(!eventfd_read(fd, &value));
	return value;
}

static void eventfd_counts(void)
{
	int fd = eventfd(2, EFD_NONBLOCK | EFD_CLOEXEC), semaphore = eventfd(2, EFD_SEMAPHORE);
	eventfd_t value = 0;

	CHECK(fcntl(fd, F_GETFD) == FD_CLOEXEC && fcntl(semaphore, F_GETFD) == 0);
	CHECK(!eventfd_write(fd, 3) && take(fd) == 5 && state(fd) == POLLOUT);
	CHECK_FAILS(eventfd_read(fd, &value), EAGAIN);
	CHECK(!eventfd_write(fd, UINT64_MAX - 1) && state(fd) == POLLIN);
	CHECK_FAILS(eventfd_write(fd, 1), EAGAIN);
	CHECK_FAILS(eventfd_write(fd, UINT64_MAX), EINVAL);
	CHECK_FAILS(read(fd, &value, 7), EINVAL);
	CHECK_FAILS(write(fd, &value, 7), EINVAL);
	CHECK_FAILS(eventfd(0, 2), EINVAL);
	CHECK(take(semaphore) == 1 && state(semaphore) == (POLLIN | POLLOUT));
	CHECK(take(semaphore) == 1 && state(semaphore) == POLLOUT);
}

static void level_edge_and_one_shot(void)
{
	int fd = eventfd(0, 0), level = watching(fd, EPOLLIN);
	int edge = watching(fd, EPOLLIN | EPOLLET), once = watching(fd, EPOLLIN | EPOLLONESHOT);

	CHECK(!ready(level) && !ready(edge) && !ready(once));
	eventfd_write(fd, 1);
	CHECK(ready(level) == EPOLLIN && ready(edge) == EPOLLIN && ready(once) == EPOLLIN);
	CHECK(ready(level) == EPOLLIN && !ready(edge) && !ready(once));
	eventfd_write(fd, 1);
	CHECK(ready(edge) == EPOLLIN && !ready(once));
	CHECK(!control(once, EPOLL_CTL_MOD, fd, EPOLLOUT) && ready(once) == EPOLLOUT);
	eventfd_write(fd, 1);
	take(fd);
	CHECK(!ready(level) && !ready(edge));
}

static void ready_files_take_turns(void)
{
	int first = eventfd(1, 0), second = eventfd(1, 0), set = watching(first, EPOLLIN);
	struct epoll_event event;

	CHECK(!control(set, EPOLL_CTL_ADD, second, EPOLLIN));
	for (int i = 0; i < 4; i++)
		CHECK(epoll_wait(set, &event, 1, -1) == 1 &&
		      event.data.fd == (i % 2 ? second : first));
}

static void watch_ends_with_its_file(void)
{
	int ends[2], set, copy;

	CHECK(!pipe(ends));
	set = watching(ends[0], 0);
	copy = dup(ends[0]);
	close(ends[1]);
	close(ends[0]);
	CHECK(ready(set) == EPOLLHUP);
	close(copy);
	CHECK(!ready(set));
}

static void refusals(void)
{
	int fd = eventfd(1, 0), set = watching(fd, EPOLLIN | EPOLLET);
	struct epoll_event event;

	CHECK_FAILS(control(set, EPOLL_CTL_ADD, fd, EPOLLIN), EEXIST);
	CHECK_FAILS(control(set, EPOLL_CTL_MOD, dup(fd), EPOLLIN), ENOENT);
	CHECK_FAILS(control(set, EPOLL_CTL_MOD, fd, EPOLLEXCLUSIVE), EINVAL);
	CHECK_FAILS(control(set, EPOLL_CTL_ADD, set, EPOLLIN), EINVAL);
	CHECK_FAILS(control(fd, EPOLL_CTL_ADD, set, EPOLLIN), EINVAL);
	CHECK_FAILS(control(set, EPOLL_CTL_ADD, 99, EPOLLIN), EBADF);
	CHECK_FAILS(control(set, EPOLL_CTL_ADD, open("/init", O_RDONLY), EPOLLIN), EPERM);
	CHECK_FAILS(control(set, 4, fd, EPOLLIN), EINVAL);
	CHECK_FAILS(epoll_create1(1), EINVAL);
	CHECK_FAILS(epoll_wait(set, &event, 0, 0), EINVAL);
	CHECK_FAILS(epoll_wait(fd, &event, 1, 0), EINVAL);
	CHECK_FAILS(epoll_wait(set, (void *)8, 1, 0), EFAULT);
	CHECK(ready(set) == EPOLLIN); /* the failed copy did not lose the edge */
	CHECK(!epoll_ctl(set, EPOLL_CTL_DEL, fd, NULL) && !eventfd_write(fd, 1) && !ready(set));
}

static void nesting(void)
{
	int fd = eventfd(0, 0), inner = watching(fd, EPOLLIN), outer = watching(inner, EPOLLIN);

	CHECK_FAILS(control(inner, EPOLL_CTL_ADD, outer, EPOLLIN), ELOOP);
	for (int length = 2; length < CHAIN_MAX; length++)
		outer = watching(outer, EPOLLIN);
	CHECK_FAILS(control(epoll_create1(0), EPOLL_CTL_ADD, outer, EPOLLIN), ELOOP);
	CHECK(!state(outer) && !eventfd_write(fd, 1));
	CHECK(state(outer) == POLLIN && ready(outer) == EPOLLIN);
	CHECK(take(fd) && !state(outer) && !ready(outer));
}

static void outer_set_gets_each_edge(void)
{
	int fd = eventfd(0, 0), inner = watching(fd, EPOLLIN);
	int outer = watching(inner, EPOLLIN | EPOLLET);

	for (int edge = 0; edge < 3; edge++)
		CHECK(!eventfd_write(fd, 1) && ready(outer) == EPOLLIN && !ready(outer));
	CHECK(ready(inner) == EPOLLIN && !ready(outer));
}

static volatile sig_atomic_t handled;

static void handle(int number)
{
	handled = number;
}

static void signals_and_time_limits(void)
{
	int set = epoll_create1(0);
	struct epoll_event event;
	sigset_t none, mask;

	sigemptyset(&none);
	sigfillset(&mask);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handle, .sa_flags = SA_RESTART },
		  NULL);
	sigprocmask(SIG_SETMASK, &mask, NULL);
	CHECK(epoll_pwait(set, &event, 1, 1, &none) == 0);
	raise(SIGUSR1);
	CHECK(epoll_wait(set, &event, 1, 1) == 0 && !handled);
	CHECK_FAILS(epoll_pwait(set, &event, 1, -1, &none), EINTR);
	CHECK(handled && !sigprocmask(SIG_BLOCK, NULL, &mask) && sigismember(&mask, SIGUSR1));
}

/* A lost wake-up, of epoll or of a blocked read, hangs this. */
static void ping_pong(void)
{
	int ping = eventfd(0, 0), pong = eventfd(0, 0);
	int inner = watching(ping, EPOLLIN | EPOLLET), outer = watching(inner, EPOLLIN);
	struct epoll_event event;
	pid_t child = fork();

	for (eventfd_t i = 1; i <= (eventfd_t)ROUNDS; i++) {
		if (child) {
			CHECK(!eventfd_write(ping, i) && take(pong) == i);
			continue;
		}
		CHECK(i % 2 || epoll_wait(outer, &event, 1, -1) == 1);
		CHECK(epoll_wait(inner, &event, 1, -1) == 1 && !eventfd_write(pong, take(ping)));
	}
	if (!child)
		_exit(0);
	CHECK(status_of(child) == 0);
}

static void *churn(void *shared)
{
	int set = *(int *)shared;
	struct epoll_event events[8];

	for (int i = 0; i < ROUNDS; i++) {
		int fd = eventfd(1, 0), own = watching(fd, EPOLLIN);

		CHECK(!control(set, EPOLL_CTL_ADD, fd, EPOLLIN));
		CHECK(!control(set, EPOLL_CTL_ADD, own, EPOLLIN));
		CHECK(epoll_wait(set, events, COUNT(events), -1) >= 2);
		close(i % 2 ? fd : own);
		close(i % 2 ? own : fd);
	}
	return NULL;
}

static void closing_races_with_waiting(void)
{
	int set = epoll_create1(0);
	pthread_t threads[3];

	for (size_t i = 0; i < COUNT(threads); i++)
		CHECK(!pthread_create(&threads[i], NULL, churn, &set));
	for (size_t i = 0; i < COUNT(threads); i++)
		CHECK(!pthread_join(threads[i], NULL));
	CHECK(!ready(set));
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "eventfd-counts", eventfd_counts },
		{ "level-edge-and-one-shot", level_edge_and_one_shot },
		{ "ready-files-take-turns", ready_files_take_turns },
		{ "watch-ends-with-its-file", watch_ends_with_its_file },
		{ "refusals", refusals },
		{ "nesting", nesting },
		{ "outer-set-gets-each-edge", outer_set_gets_each_edge },
		{ "signals-and-time-limits", signals_and_time_limits },
		{ "ping-pong", ping_pong },
		{ "closing-races-with-waiting", closing_races_with_waiting },
	};

	return run_case(argc, argv, cases, COUNT(cases));
}
