/* `README`: the base's part, and then what each layer adds. */
#include "tracing.h"

static const char readme[] =
	"A first trace:\n"
	"  echo 1 > events/sched/sched_switch/enable   record an event\n"
	"  cat trace                                   show the records and keep them\n"
	"  cat trace_pipe                              show the records, consume them, and wait\n"
	"  echo > trace                                clear the records\n"
	"\n"
	"Files:\n"
	"  trace\t\t\t- The records as text; opening it with > clears them\n"
	"  trace_pipe\t\t- The records as text, consumed as they are read\n"
	"  trace_marker\t\t- Each write becomes a record\n"
	"  tracing_on\t\t- 0 stops recording, 1 resumes it\n"
	"  tracing_cpumask\t- The CPUs that record, in hexadecimal\n"
	"  buffer_size_kb\t- The size of each CPU's buffer\n"
	"  buffer_total_size_kb\t- The size of them all\n"
	"  buffer_subbuf_size_kb\t- The size of a page of a buffer; changing it clears them\n"
	"  buffer_percent\t- How full a buffer must be for poll on trace_pipe_raw\n"
	"  trace_clock\t\t- The clock that stamps records; changing it clears them\n"
	"  trace_options\t\t- Write NAME or noNAME; options/NAME takes 1 or 0\n"
	"     overwrite\t\t  a full buffer loses its oldest records, not its newest\n"
	"     event-fork\t\t  children of listed tasks join the pid lists\n"
	"     stacktrace\t\t  a stack follows each event's record\n"
	"     pause-on-trace\t  nothing is recorded while trace is open\n"
	"     context-info\t  lines start with the task, CPU, flags and time\n"
	"     irq-info\t\t  lines have the flags\n"
	"     record-tgid\t  lines have the task's process\n"
	"     sym-offset\t\t  functions, stacks and markers show offsets\n"
	"     record-cmd\t\t  the names of tasks are saved\n"
	"     markers\t\t  trace_marker takes writes\n"
	"  snapshot\t\t- 1 swaps it with the live buffer, 2 clears it, 0 frees it\n"
	"  instances/\t\t- mkdir makes buffers with their own events and settings\n"
	"  available_events\t- Every event, as SYSTEM:EVENT\n"
	"  set_event\t\t- The enabled events. Write EVENT, SYSTEM, SYSTEM:EVENT or SYSTEM:*,\n"
	"\t\t\t  with ! to disable; > replaces the list and >> adds to it\n"
	"  set_event_pid\t\t- Record only these tasks\n"
	"  set_event_notrace_pid\t- Never record these tasks\n"
	"  saved_cmdlines\t- The name of each pid\n"
	"  available_tracers\t- What current_tracer takes; a change clears the buffers\n"
	"  error_log\t\t- Why the last few writes were refused; opening it with > clears it\n"
	"\n"
	"  per_cpu/cpu<N>/\t- trace, trace_pipe, snapshot and buffer_size_kb for one CPU, and:\n"
	"    stats\t\t- Counts since the last clear\n"
	"    totals\t\t- Counts since the buffer was made\n"
	"\n"
	"  events/\t\t- header_page and header_event describe the binary pages\n"
	"    enable\t\t- 1 or 0 for all events; reads X for a mix\n"
	"  events/<system>/\n"
	"    enable\t\t- The same for one system\n"
	"  events/<system>/<event>/\n"
	"    enable\t\t- 1 or 0\n"
	"    format\t\t- The record's fields, and how it prints\n"
	"    id\t\t\t- The number that its records start with\n";

void readme_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	(void)entry;
	trace_put(text, readme, sizeof(readme) - 1);
	table_for_each(help, tracefs_help)
		trace_printf(text, "%s%s", help->text, help->more ?: "");
}
