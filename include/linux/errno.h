#include <uapi/errno.h>
