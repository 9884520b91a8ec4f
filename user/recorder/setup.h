/* Setting the tracer up. Each function tells the host of a failure, and ends the program. */
#ifndef RECORDER_SETUP_H
#define RECORDER_SETUP_H

#include <stdbool.h>

__attribute__((format(printf, 1, 2))) _Noreturn void give_up(const char *format, ...);

/* `names` has a line for each of that kind, from which the host picks the nearest. */
_Noreturn void give_up_unknown(const char *kind, const char *pattern, const char *names);

/* `file` is a name in the tracing directory. try_control() survives a refused write. */
bool try_control(const char *file, const char *value);
void set_control(const char *file, const char *value);
void set_buffer_size(const char *kib);

/* Repeats a refused write, so that only its own cause is shown. */
void explain_refusal(const char *file, const char *value);

/*
 * Each takes the value of every -e, in order. The first defines its event, if it is a definition.
 * The second then gives a pattern for that event, and any other value as it is.
 */
void define_event(const char *text);
const char *next_pattern(const char *text);

/* Enables the events that match. The next two apply to those of the latest call. */
void select_events(const char *pattern);
void set_filter(const char *filter);
void add_trigger(const char *trigger);

bool traces_functions(void);
void set_tracer(const char *name);
void set_option(const char *name);

/* Adds to a file that holds a set of functions. The second takes a regular expression too. */
void add_functions(const char *file, const char *pattern);
void add_functions_or_matches(const char *file, const char *pattern);

#endif
