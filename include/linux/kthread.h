#include <kernel/kthread.h>
