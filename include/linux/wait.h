#include <kernel/wait.h>
