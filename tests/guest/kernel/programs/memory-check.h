/* What the memory and execve test programs share: mappings, and catching faults. */
#ifndef MEMORY_CHECK_H
#define MEMORY_CHECK_H

#include "../../programs/check.h"

#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>

#define PAGE 4096L
#define MIB (1L << 20)
#define READ_WRITE (PROT_READ | PROT_WRITE)

static inline char *map_file(int fd, size_t size, int prot, int flags, off_t offset)
{
	char *memory = mmap(NULL, size, prot, flags, fd, offset);

	CHECK(memory != MAP_FAILED);
	return memory;
}

static inline char *map_anonymous(size_t size, int flags)
{
	return map_file(-1, size, READ_WRITE, flags | MAP_ANONYMOUS, 0);
}

/* A file without a name, whose pages are filled with 'a', 'b' and so on. */
static inline int scratch_file(int pages)
{
	char name[] = "/tmp/scratch-XXXXXX";
	char page[PAGE];
	int fd = mkstemp(name);

	CHECK(fd >= 0 && unlink(name) == 0);
	for (int i = 0; i < pages; i++) {
		memset(page, 'a' + i % 26, PAGE);
		CHECK(write(fd, page, PAGE) == PAGE);
	}
	return fd;
}

enum access {
	READ,
	WRITE,
	RUN
};

#define FAULT(signal, code) ((signal) << 8 | (code))
#define UNMAPPED FAULT(SIGSEGV, SEGV_MAPERR)
#define PROTECTED FAULT(SIGSEGV, SEGV_ACCERR)
#define PAST_END FAULT(SIGBUS, BUS_ADRERR)

static __thread sigjmp_buf fault_return;
static __thread void *volatile fault_address;

static inline void on_fault(int signal, siginfo_t *info, void *context)
{
	(void)context;
	fault_address = info->si_addr;
	siglongjmp(fault_return, FAULT(signal, info->si_code));
}

/* Returns the FAULT() that an access raises, or 0. A write stores 'w'. */
static inline int touch(char *address, enum access access)
{
	struct sigaction action = { .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_NODEFER };
	int fault;

	sigaction(SIGSEGV, &action, NULL);
	sigaction(SIGBUS, &action, NULL);
	fault = sigsetjmp(fault_return, 0);
	if (fault)
		CHECK(fault_address == address);
	else if (access == READ)
		(void)*(volatile char *)address;
	else if (access == WRITE)
		*(volatile char *)address = 'w';
	else
		((void (*)(void))address)();
	return fault;
}

#endif
