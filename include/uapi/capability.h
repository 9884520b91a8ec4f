/* The ABI of capget(2). */
#ifndef UAPI_CAPABILITY_H
#define UAPI_CAPABILITY_H

#include <stdint.h>

#define CAPABILITY_VERSION_1 0x19980330 /* has only the first 32 capabilities */
#define CAPABILITY_VERSION_2 0x20071026
#define CAPABILITY_VERSION_3 0x20080522

#define CAP_LAST_CAP 40

struct cap_user_header {
	uint32_t version;
	int32_t pid;
};

/* One of these for each 32 capabilities. */
struct cap_user_data {
	uint32_t effective, permitted, inheritable;
};

#endif
