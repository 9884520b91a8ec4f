/* Markers of code and data. They change nothing: all of a module stays until it is unloaded. */
#ifndef LINUX_INIT_H
#define LINUX_INIT_H

#include <kernel/compiler.h>

#define __init
#define __initdata
#define __initconst
#define __exit __maybe_unused
#define __read_mostly
#define __always_unused __maybe_unused
#define notrace __attribute__((no_instrument_function))

#endif
