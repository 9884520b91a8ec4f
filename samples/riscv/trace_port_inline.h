/* The port's settings. A kernel in a hurry would also define the write path's hooks here. */
#define TRACE_WITH_FILTERS 0
#define TRACE_CPU_LIMIT 2
#define TRACE_EVENT_LIMIT 16
#define TRACE_RECORD_MAX 128
#define TRACE_ASIDE_SIZE 0
#define TRACE_RISCV_MACHINE_MODE 1
#include <trace_arch.h>
