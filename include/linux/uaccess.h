#include <kernel/uaccess.h>
