/* Setting the tracer up. Each function tells the host of a failure, and ends the program. */
#ifndef RECORDER_SETUP_H
#define RECORDER_SETUP_H

__attribute__((format(printf, 1, 2))) _Noreturn void give_up(const char *format, ...);

/* `file` is a name in the tracing directory. */
void set_control(const char *file, const char *value);
void set_buffer_size(const char *kib);

/* Enables the events that match. The next two apply to those of the latest call. */
void select_events(const char *pattern);
void set_filter(const char *filter);
void add_trigger(const char *trigger);

#endif
