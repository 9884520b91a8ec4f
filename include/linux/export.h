#include <kernel/module.h>
