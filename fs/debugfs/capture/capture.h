/* What the files of the layer `capture` share. */
#ifndef DEBUGFS_CAPTURE_H
#define DEBUGFS_CAPTURE_H

#include "../tracing/tracing.h"

extern const struct file_ops free_buffer_ops;

#endif
