#include "../../../arch/x86_64/include/arch/site.h"

#define TRACE_WITH_FILTERS 0
#define TRACE_PORT_SITE ARCH_SITE

static inline unsigned trace_port_cpu(void)
{
	return 0;
}
