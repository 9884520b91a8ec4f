/* A kernel that knows nothing of tracing, with the names that the porting guide's first page uses.
 */
#include <stdbool.h>
#include <stdint.h>

#define CPU_COUNT 1

struct task {
	int pid;
	const char *name;
	bool asleep;
};

extern struct task *current;

uint64_t nanoseconds_since_boot(void);
unsigned this_cpu(void);
void preempt_disable(void);
void preempt_enable(void);
