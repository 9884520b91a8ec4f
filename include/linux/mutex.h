#include <kernel/mutex.h>
