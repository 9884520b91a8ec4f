/* The places of uprobes: PATH:OFFSET[%return][(COUNTER)], with both numbers offsets in the file. */
#include "user.h"
#include <kernel/path.h>
#include <kernel/slab.h>
#include <kernel/string.h>

/* A path of the request under way, which was looked up before the request took its lock. */
struct found_file {
	struct vm_object *contents; /* held; or an ERR_PTR */
	struct found_file *next;
};

static struct found_file *found_files; /* control: one for each line that is yet to be run */

struct vm_object *user_file_get(const char *name)
{
	struct vm_object *contents;
	struct path path;
	int err = path_resolve(KERNEL_PATH(name), LOOKUP_FOLLOW, &path);

	if (err)
		return ERR_PTR(err);
	contents = path.inode->contents;
	if (contents)
		vm_object_add_mapping(contents, false);
	path_put(&path);
	return contents ?: ERR_PTR(-EINVAL);
}

static void file_release(struct vm_object *contents)
{
	if (contents && !IS_ERR(contents))
		vm_object_remove_mapping(contents, false);
}

bool line_names_file(struct trace_span line)
{
	struct trace_span head, target;

	return trace_take_word(&line, &head) && (*head.at == 'p' || *head.at == 'r') &&
	       trace_take_word(&line, &target) && memchr(target.at, '/', trace_span_length(target));
}

/* A path may have colons of its own. */
static struct trace_span path_in(struct trace_span target)
{
	for (const char *at = target.end; at-- > target.at && *at != '/';) {
		if (*at == ':')
			return (struct trace_span){ target.at, at };
	}
	return target;
}

/* A path's walk takes the trace lock if it leads into tracefs, so that is let go meanwhile. */
void user_files_find(struct trace_span text)
{
	struct found_file *first = NULL, **link = &first;

	while (!trace_span_empty(text)) {
		struct trace_span line = trace_dynamic_next_line(&text), word;
		char *name;

		if (!line_names_file(line))
			continue;
		trace_take_word(&line, &word);
		trace_take_word(&line, &word);
		*link = kzalloc(sizeof(**link));
		if (!*link)
			break;
		name = kstrndup(word.at, trace_span_length(path_in(word)));
		trace_port_unlock();
		(*link)->contents = name ? user_file_get(name) : ERR_PTR(-ENOMEM);
		trace_port_lock();
		kfree(name);
		link = &(*link)->next;
	}
	found_files = first;
}

/* The caller gets the first one's file. */
static struct vm_object *take_found_file(void)
{
	struct found_file *found = found_files;
	struct vm_object *contents = found ? found->contents : ERR_PTR(-ENOMEM);

	if (found)
		found_files = found->next;
	kfree(found);
	return contents;
}

void user_files_release(void)
{
	while (found_files)
		file_release(take_found_file());
}

static bool is_offset(struct trace_span text, u64 *offset)
{
	return !trace_parse_number(text, 0, offset, &(struct trace_error){ 0 });
}

/* What follows the path's colon. */
static int parse_offsets(struct probe_place *place, struct trace_span text,
			 struct trace_error *error)
{
	struct trace_span offset = text, counter;

	if (trace_span_empty(text) || !trace_is_digit(*text.at))
		return trace_refuse(error, text.at, ""); /* as on Linux */
	if (trace_take_until(&text, '(', &offset)) {
		if (!trace_take_until(&text, ')', &counter))
			return trace_refuse(error, text.end,
					    "Reference counter brace is not closed");
		if (!trace_span_empty(text))
			return trace_refuse(error, text.at, "Expected nothing after the counter");
		if (!is_offset(counter, &place->user.counter))
			return trace_refuse(error, counter.at, "Invalid reference counter offset");
	}
	text = offset;
	if (trace_take_until(&text, '%', &offset)) {
		if (!trace_span_is(text, "return"))
			return trace_refuse(error, offset.end, "Invalid probed address suffix");
		place->at_return = true;
	}
	return is_offset(offset, &place->user.offset)
		       ? 0
		       : trace_refuse(error, offset.at, "Expected an offset in the file");
}

static bool is_in_stem(char character)
{
	return !strchr(".-_", character);
}

static int locate(struct probe_place *place, struct trace_span *target, char *name,
		  struct trace_error *error)
{
	struct trace_span path = path_in(*target), base = path;
	struct vm_object *file = take_found_file();
	size_t size = trace_span_length(path) + sizeof(":0x0123456789abcdef(0x0123456789abcdef)");
	struct trace_text text;
	int err;

	if (IS_ERR(file))
		return trace_fail(error, (int)-PTR_ERR(file), target->at,
				  PTR_ERR(file) == -EINVAL ? "Not a regular file"
							   : "Failed to find the given file");
	place->user.file = file;
	err = parse_offsets(
		place, (struct trace_span){ min(path.end + 1, target->end), target->end }, error);
	if (err)
		return err;
	place->target = kzalloc(size);
	if (!place->target)
		return -ENOMEM;
	text = trace_text_on(place->target, size - 1);
	trace_printf(&text, "%.*s:0x%016lx", (int)trace_span_length(path), path.at,
		     place->user.offset);
	if (place->user.counter)
		trace_printf(&text, "(0x%lx)", place->user.counter);
	while (trace_take_until(&base, '/', &path))
		continue;
	base = trace_take_while(&base, is_in_stem);
	snprintf(name, PROBE_NAME_SIZE, "p_%.*s_0x%lx", min((int)trace_span_length(base), 40),
		 base.at, place->user.offset);
	return 0;
}

static int start(struct probe_place *place)
{
	return user_probe_attach(&place->user);
}

static void stop(struct probe_place *place)
{
	user_probe_detach(&place->user);
}

static void release(struct probe_place *place)
{
	file_release(place->user.file);
}

const struct place_ops user_places = { locate, start, stop, release };

void uprobe_profile_show(struct trace_text *text)
{
	trace_for_each(dynamic, trace_dynamics) {
		if (dynamic->kind != &uprobe_kind)
			continue;
		trace_for_each(place, probe_event_of(dynamic)->places) {
			struct trace_span path = path_in(trace_span_of(place->target));

			trace_printf(text, "  %.*s %-44s %15lu %15lu\n",
				     (int)trace_span_length(path), path.at, dynamic->event.name,
				     trace_load(place->hits), trace_load(place->user.missed));
		}
	}
}
