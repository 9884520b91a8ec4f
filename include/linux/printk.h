#include <kernel/printk.h>
