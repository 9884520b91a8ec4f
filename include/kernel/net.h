/* What the rest of the kernel sees of the network stack. */
#ifndef KERNEL_NET_H
#define KERNEL_NET_H

#include <kernel/text.h>

/* /proc/net/dev */
text_show_fn net_devices_show;

#endif
