/* What a dynamically linked glibc program relies on. */
#define _GNU_SOURCE
#include "../../programs/check.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>

#define THREADS 8
#define ROUNDS 2000
#define PAGE 4096L

int library_count(void);
extern const char _start[];
extern const Elf64_Ehdr __ehdr_start;

static void auxiliary_vector(void)
{
	Dl_info info;

	CHECK(getauxval(AT_ENTRY) == (unsigned long)_start);
	CHECK(getauxval(AT_PHDR) == (unsigned long)&__ehdr_start + __ehdr_start.e_phoff);
	CHECK(getauxval(AT_PHNUM) == __ehdr_start.e_phnum);
	CHECK(dladdr((void *)getauxval(AT_BASE), &info) && strstr(info.dli_fname, "ld-linux"));
	CHECK(info.dli_fbase == (void *)getauxval(AT_BASE));
}

static __thread int own_counter = 7;
static int (*opened_count)(void);
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;
static long total;

static void *count(void *unused)
{
	pthread_barrier_wait(&barrier);
	for (int i = 1; i <= ROUNDS; i++) {
		CHECK(++own_counter == 7 + i);
		CHECK(library_count() == 100 + i && opened_count() == 100 + i);
		pthread_mutex_lock(&mutex);
		total++;
		pthread_mutex_unlock(&mutex);
	}
	return unused;
}

/* The library arrives once the threads exist, so their storage for it is made on first use. */
static void thread_local_storage(void)
{
	pthread_t threads[THREADS];
	void *library;

	pthread_barrier_init(&barrier, NULL, THREADS + 1);
	for (int i = 0; i < THREADS; i++)
		CHECK(!pthread_create(&threads[i], NULL, count, NULL));
	library = dlopen("/root/opened.so", RTLD_NOW);
	CHECK(library);
	opened_count = dlsym(library, "library_count");
	CHECK(opened_count && opened_count != library_count);
	count(NULL);
	for (int i = 0; i < THREADS; i++)
		CHECK(!pthread_join(threads[i], NULL));
	CHECK(total == (THREADS + 1L) * ROUNDS);
	CHECK(!dlclose(library));
}

static void *block(void *unused)
{
	pthread_barrier_wait(&barrier);
	pause();
	return unused;
}

static void cancellation(void)
{
	pthread_t thread;
	void *result;

	pthread_barrier_init(&barrier, NULL, 2);
	CHECK(!pthread_create(&thread, NULL, block, NULL));
	pthread_barrier_wait(&barrier);
	CHECK(!pthread_cancel(thread) && !pthread_join(thread, &result));
	CHECK(result == PTHREAD_CANCELED);
}

/* glibc finds the first thread's stack in /proc/self/maps, and its size from the limit. */
static void thread_attributes(void)
{
	struct sched_param param = { 0 };
	pthread_attr_t attributes;
	size_t size;
	char *stack;

	CHECK(!pthread_getattr_np(pthread_self(), &attributes));
	CHECK(!pthread_attr_getstack(&attributes, (void **)&stack, &size));
	CHECK(stack < (char *)&size && (char *)&size < stack + size);
	CHECK(!pthread_setschedparam(pthread_self(), SCHED_OTHER, &param));
	param.sched_priority = 1;
	CHECK(pthread_setschedparam(pthread_self(), SCHED_OTHER, &param) == EINVAL);
	CHECK(sched_get_priority_min(SCHED_FIFO) == 1 && sched_get_priority_max(SCHED_RR) == 99);
	CHECK(sched_get_priority_max(SCHED_OTHER) == 0);
	CHECK_FAILS(sched_get_priority_min(4), EINVAL);
}

static void spawn(void)
{
	char *argv[] = { "sh", "-c", "exit 3", NULL };
	pid_t child;

	CHECK(!posix_spawn(&child, "/bin/sh", NULL, NULL, argv, environ));
	CHECK(status_of(child) == 3 << 8);
	CHECK(posix_spawn(&child, "/nowhere", NULL, NULL, argv, environ) == ENOENT);
}

static long faults_reading(const volatile char *memory, long pages)
{
	struct rusage before, after;

	getrusage(RUSAGE_SELF, &before);
	for (long i = 0; i < pages; i++)
		(void)memory[i * PAGE];
	getrusage(RUSAGE_SELF, &after);
	return after.ru_minflt - before.ru_minflt;
}

static void mapping_on_demand(void)
{
	const long pages = 256;
	Dl_info libc;
	char *memory;
	long faults;

	CHECK(dladdr(dlsym(RTLD_NEXT, "getrusage"), &libc));
	memory =
		mmap(NULL, pages * PAGE, PROT_READ, MAP_PRIVATE, open(libc.dli_fname, O_RDONLY), 0);
	CHECK(memory != MAP_FAILED);
	faults = faults_reading(memory, pages);
	CHECK(faults > 1 && faults < pages / 8);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "auxiliary-vector", auxiliary_vector },
		{ "thread-local-storage", thread_local_storage },
		{ "cancellation", cancellation },
		{ "thread-attributes", thread_attributes },
		{ "spawn", spawn },
		{ "mapping-on-demand", mapping_on_demand },
	};

	return run_case(argc, argv, cases, COUNT(cases));
}
