#include <kernel/types.h>
