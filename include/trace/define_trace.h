/*
 * Linux's event headers end by including this, outside their guard.
 *
 * Here an event is made where it is written, so two things are left, and the header is read again
 * for them: defining the tracepoints of DECLARE_TRACE, and making the events of a header that was
 * first read before CREATE_TRACE_POINTS was defined. A header that is compiled by itself has
 * neither job: a C file has its DEFINE_TRACE.
 */
#include <trace/tracepoint.h>

/* clang-format off */

#ifndef CREATE_TRACE_POINTS
#ifndef TRACE_HEADER_MULTI_READ
#define TRACE_HEADER_LEFT_UNMADE
#endif
#elif __INCLUDE_LEVEL__ > 1

#ifdef TRACE_INCLUDE_FILE
#define TRACE_HEADER_NAME TRACE_INCLUDE_FILE
#else
#define TRACE_HEADER_NAME TRACE_SYSTEM
#endif

/* A path that leads into Linux's tree is not here, so the header is sought by its name alone. */
#ifndef TRACE_INCLUDE_PATH
#define TRACE_HEADER TRACE_QUOTE(trace/events/TRACE_HEADER_NAME.h)
#elif __has_include(TRACE_QUOTE(TRACE_INCLUDE_PATH/TRACE_HEADER_NAME.h))
#define TRACE_HEADER TRACE_QUOTE(TRACE_INCLUDE_PATH/TRACE_HEADER_NAME.h)
#else
#define TRACE_HEADER TRACE_QUOTE(TRACE_HEADER_NAME.h)
#endif

#if __has_include(TRACE_HEADER)
#pragma push_macro("CREATE_TRACE_POINTS")
#pragma push_macro("TRACE_IF_CREATING")
#pragma push_macro("TRACE_DECLARE_IF")
#pragma push_macro("DECLARE_TRACE")
#pragma push_macro("DECLARE_TRACE_CONDITION")
#undef CREATE_TRACE_POINTS
#undef TRACE_DECLARE_IF
#undef DECLARE_TRACE
#undef DECLARE_TRACE_CONDITION

#define TRACE_DECLARE_IF(name, ...) extern struct tracepoint __tracepoint_##name
#define DECLARE_TRACE DEFINE_TRACE
#define DECLARE_TRACE_CONDITION DEFINE_TRACE
#if defined(TRACE_HEADER_LEFT_UNMADE) && !defined(TRACE_HEADER_MADE)
#undef TRACE_IF_CREATING
#define TRACE_IF_CREATING TRACE_CREATING_
#endif

#define TRACE_HEADER_MULTI_READ
#include TRACE_HEADER
#undef TRACE_HEADER_MULTI_READ

#pragma pop_macro("DECLARE_TRACE_CONDITION")
#pragma pop_macro("DECLARE_TRACE")
#pragma pop_macro("TRACE_DECLARE_IF")
#pragma pop_macro("TRACE_IF_CREATING")
#pragma pop_macro("CREATE_TRACE_POINTS")
#endif

#undef TRACE_HEADER
#undef TRACE_HEADER_NAME
#undef TRACE_HEADER_MADE
#endif

/* clang-format on */
