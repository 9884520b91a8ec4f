/* The version of tracekern: its core, kernel, command and packages all take it from here. */
#ifndef TRACE_VERSION_H
#define TRACE_VERSION_H

#define TRACE_VERSION "0.1.0"

#endif
