#include <linux/tracepoint.h>
