/* Linux's event headers end by including this. Here an event is made where it is written. */
#include <trace/tracepoint.h>
