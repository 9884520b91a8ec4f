/*
 * TRACE_DEFINE_ENUM and TRACE_DEFINE_SIZEOF. Tools cannot know the value of a name in a print
 * format, so each event of a module that defines any gets a copy of its class with numbers instead.
 */
#include "loader.h"
#include <kernel/slab.h>
#include <linux/tracepoint.h>

struct class_copy {
	struct class_copy *next;
	struct trace_event_class description;
	char print_format[];
};

static const struct trace_constant *take_constant(const struct loaded_module *module,
						  struct trace_span *cursor)
{
	for (const struct trace_constant *each = module->constants; each < module->constants_end;
	     each++) {
		struct trace_span rest = *cursor;

		if (trace_take(&rest, each->name) && !trace_is_name_character(*rest.at)) {
			*cursor = rest;
			return each;
		}
	}
	return NULL;
}

/* A literal, a member's name with its operator, a word, or else one character. */
static void skip_token(struct trace_span *cursor)
{
	const char *start = cursor->at;

	if (trace_take(cursor, "\"") || trace_take(cursor, "'")) {
		while (!trace_span_empty(*cursor) && *cursor->at != *start)
			cursor->at += *cursor->at == '\\' ? 2 : 1;
		cursor->at += !trace_span_empty(*cursor);
		return;
	}
	if (!trace_take(cursor, "->"))
		trace_take(cursor, ".");
	trace_take_while(cursor, trace_is_name_character);
	cursor->at += cursor->at == start;
}

static void put_with_numbers(struct trace_text *text, const struct loaded_module *module,
			     const char *format)
{
	struct trace_span cursor = trace_span_of(format);

	while (!trace_span_empty(cursor)) {
		const char *start = cursor.at;
		const struct trace_constant *constant = take_constant(module, &cursor);

		if (constant) {
			trace_printf(text, "%lld", constant->value);
		} else {
			skip_token(&cursor);
			trace_put(text, start, (size_t)(cursor.at - start));
		}
	}
	trace_putc(text, '\0');
}

int module_apply_constants(struct loaded_module *module)
{
	const struct trace_unit *sections = &module->trace.sections;

	if (module->constants == module->constants_end)
		return 0;
	for (struct trace_definition *each = sections->events; each < sections->events_end;
	     each++) {
		const struct trace_event_class *original = each->class();
		struct trace_text text = { 0 };
		struct class_copy *copy;

		put_with_numbers(&text, module, original->print_format);
		copy = kmalloc(sizeof(*copy) + text.length);
		if (!copy)
			return -ENOMEM;
		*copy = (struct class_copy){ module->classes, *original };
		module->classes = copy;
		text = trace_text_on(copy->print_format, text.length);
		put_with_numbers(&text, module, original->print_format);
		copy->description.print_format = copy->print_format;
		each->event.class = &copy->description;
	}
	return 0;
}

void module_free_classes(struct loaded_module *module)
{
	while (module->classes) {
		struct class_copy *copy = module->classes;

		module->classes = copy->next;
		kfree(copy);
	}
}
