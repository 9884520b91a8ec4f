#define TRACE_WITH_FILTERS 0
#define TRACE_CPU_LIMIT 3
#include <trace_arch.h>
