/* Open files. */
#ifndef LINUX_FS_H
#define LINUX_FS_H

#include <kernel/file.h>

#define private_data private

#endif
