/* The port's settings, for both C and C++. */
#define TRACE_WITH_FILTERS 0
#define TRACE_CPU_LIMIT 1
#include <trace_arch.h>
