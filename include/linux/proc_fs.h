#include <kernel/proc.h>
