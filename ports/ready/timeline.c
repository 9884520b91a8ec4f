/* Makes the ready events. A kernel that has events of these names leaves this file out. */
#define TRACE_CREATE_TIMELINE
#include <trace/timeline.h>
