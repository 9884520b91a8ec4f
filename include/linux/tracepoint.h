#include <trace/tracepoint.h>
