#include "json.h"

#include "process.h"

struct slice slice_copy(const struct slice *slice)
{
	return (struct slice){ slice->category, g_strdup(slice->name), g_strdup(slice->arguments),
			       slice->start };
}

void slice_free(struct slice *slice)
{
	g_free((char *)slice->name);
	g_free((char *)slice->arguments);
}

void json_start(bool timed)
{
	append(output,
	       timed ? "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[" : "{\"traceEvents\":[");
}

void json_finish(void)
{
	append(output, "\n]}\n");
}

static void open_event(char phase, const char *name)
{
	static bool follows_another;

	if (follows_another)
		append(output, ",");
	follows_another = true;
	append(output, "\n{\"ph\":\"");
	append_bytes(output, &phase, 1);
	append(output, "\",\"name\":");
	append_quoted(output, name);
}

static void close_event(const char *arguments, const char *more)
{
	append(output, ",\"args\":{");
	arguments_merge(output, arguments, more, ',');
	if (*arguments || *more)
		output->len--; /* the last comma */
	append(output, "}}");
	output_drain();
}

static inline void add_id(const char *member, int64_t id)
{
	append(output, member);
	append_decimal(output, id, true);
}

static inline void add_microseconds(const char *member, uint64_t nanoseconds)
{
	unsigned rest = nanoseconds % 1000;
	char fraction[] = { '.', '0' + rest / 100, '0' + rest / 10 % 10, '0' + rest % 10 };

	append(output, member);
	append_decimal(output, nanoseconds / 1000, false);
	append_bytes(output, fraction, sizeof(fraction));
}

static void open_slice(char phase, int64_t pid, int64_t tid, const struct slice *slice)
{
	open_event(phase, slice->name);
	append(output, ",\"cat\":");
	append_quoted(output, slice->category);
	add_id(",\"pid\":", pid);
	add_id(",\"tid\":", tid);
}

static void close_with_name(const char *name)
{
	static GString *arguments;

	arguments_add_text(text_reset(&arguments), "name", name);
	close_event(arguments->str, "");
}

void json_name_process(int64_t pid, const char *name, const char *label)
{
	g_autofree char *whole = g_strconcat(name, label, NULL);

	open_event('M', "process_name");
	add_id(",\"pid\":", pid);
	close_with_name(whole);
}

void json_name_thread(int64_t pid, int64_t tid, const char *name)
{
	open_event('M', "thread_name");
	add_id(",\"pid\":", pid);
	add_id(",\"tid\":", tid);
	close_with_name(name);
}

void json_counter(int64_t pid, const char *name, int64_t time, const char *number)
{
	g_autofree char *arguments = g_strconcat("\"value\":", number, "\n", NULL);

	open_event('C', name);
	add_id(",\"pid\":", pid);
	add_microseconds(",\"ts\":", time);
	close_event(arguments, "");
}

static void add_instant(int64_t pid, int64_t tid, const struct slice *instant, const char *scope)
{
	open_slice('i', pid, tid, instant);
	add_microseconds(",\"ts\":", instant->start);
	append(output, scope);
	close_event(instant->arguments, "");
}

void json_process_instant(int64_t pid, const struct slice *instant)
{
	add_instant(pid, pid, instant, ",\"s\":\"p\"");
}

void json_thread_instant(int64_t pid, int64_t tid, const struct slice *instant)
{
	add_instant(pid, tid, instant, ",\"s\":\"t\"");
}

void json_thread_slice(int64_t pid, int64_t tid, const struct slice *slice, int64_t end,
		       const char *more)
{
	open_slice('X', pid, tid, slice);
	add_microseconds(",\"ts\":", slice->start);
	add_microseconds(",\"dur\":", end - slice->start);
	close_event(slice->arguments, more);
}

static void open_edge(char phase, int64_t pid, const struct slice *slice, uint64_t id, int64_t time)
{
	open_slice(phase, pid, pid, slice);
	append(output, ",\"id2\":{\"local\":\"");
	append_hex(output, id, false);
	add_microseconds("\"},\"ts\":", time);
}

void json_process_slice(int64_t pid, const struct slice *slice, int64_t end, const char *more)
{
	static uint64_t id;

	open_edge('b', pid, slice, ++id, slice->start);
	close_event(slice->arguments, more);
	open_edge('e', pid, slice, id, end);
	close_event("", "");
}
