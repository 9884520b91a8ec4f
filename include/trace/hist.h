/* Histogram triggers. */
#ifndef TRACE_HIST_H
#define TRACE_HIST_H

#include <trace/trigger.h>
TRACE_BEGIN_C

extern const struct trace_trigger_type trace_hist_trigger;

/* What the `README` file says of histograms. */
extern const char trace_hist_help[];

/* The `hist` file. It may allocate, and fail with -TRACE_ENOMEM. */
int trace_hist_show(struct trace_text *text, const struct trace_binding *binding);

/* Pauses or resumes all of a binding's histograms. Context: probe. */
void trace_hist_pause_all(struct trace_binding *binding, bool paused);

TRACE_END_C
#endif
