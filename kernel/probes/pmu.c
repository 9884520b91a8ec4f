/* The `kprobe` and `uprobe` sources of perf_event_open(2): probes that last as long as a
 * descriptor. */
#include "probe.h"
#include <kernel/event_sources.h>
#include <kernel/path.h>
#include <kernel/slab.h>
#include <kernel/string.h>
#include <kernel/uaccess.h>
#include <uapi/perf_event.h>

#define KPROBE_TYPE 6 /* the first that the ABI leaves free */
#define UPROBE_TYPE 7
#define CONFIG_RETPROBE 1UL
#define CONFIG_COUNTER_SHIFT 32
#define FUNCTION_NAME_SIZE 128
#define TARGET_SIZE (FUNCTION_NAME_SIZE + sizeof("+18446744073709551615"))

/* config1 is a function's name and config2 an offset in it; or config2 is an address. */
static int read_target(const struct perf_event_attr *attr, char target[TARGET_SIZE])
{
	long length;

	if (!attr->config1) {
		snprintf(target, TARGET_SIZE, "0x%lx", attr->config2);
		return 0;
	}
	length = strncpy_from_user(target, (const char __user *)attr->config1, FUNCTION_NAME_SIZE);
	if (length < 0 || length >= FUNCTION_NAME_SIZE)
		return length < 0 ? -EFAULT : -E2BIG;
	snprintf(target + length, TARGET_SIZE - length, "+%lu", attr->config2);
	return 0;
}

static int locate_in_kernel(struct probe_place *place, const struct perf_event_attr *attr)
{
	char target[TARGET_SIZE], unused_name[PROBE_NAME_SIZE];
	int err = attr->config & ~CONFIG_RETPROBE ? -EINVAL : read_target(attr, target);

	if (err)
		return err;
	trace_port_lock();
	err = place_locate(place, trace_span_of(target), unused_name, &(struct trace_error){ 0 });
	if (!err && !place->function.entry)
		err = -ENOENT; /* only a named event waits for its module */
	trace_port_unlock();
	return err;
}

/* config1 is a path, and config2 an offset in that file. */
static int locate_in_file(struct probe_place *place, const struct perf_event_attr *attr)
{
	char *path = (u32)attr->config & ~CONFIG_RETPROBE || !attr->config1
			     ? ERR_PTR(-EINVAL)
			     : path_copy_from_user((const char __user *)attr->config1);
	struct vm_object *file = IS_ERR(path) ? ERR_CAST(path) : user_file_get(path);

	if (!IS_ERR(path))
		kfree(path);
	if (IS_ERR(file))
		return (int)PTR_ERR(file);
	place->user = (struct user_probe){ .file = file,
					   .offset = attr->config2,
					   .counter = attr->config >> CONFIG_COUNTER_SHIFT };
	return 0;
}

static struct trace_event *create_unnamed(const struct perf_event_attr *attr)
{
	struct probe_place *place = kzalloc(sizeof(*place));
	int err;

	if (!place)
		return ERR_PTR(-ENOMEM);
	place->kind = attr->type == UPROBE_TYPE ? PROBE_USER : PROBE_KPROBE;
	place->at_return = attr->config & CONFIG_RETPROBE;
	err = (place->kind == PROBE_USER ? locate_in_file : locate_in_kernel)(place, attr);
	if (!err)
		err = probe_event_create(place, &place->event, &(struct trace_error){ 0 });
	if (err) {
		trace_port_lock();
		place_free(place);
		trace_port_unlock();
		return ERR_PTR(err);
	}
	place->event->places = place;
	place->event->dynamic.event.tracepoint = &place->event->dynamic.tracepoint;
	return &place->event->dynamic.event;
}

static void destroy_unnamed(struct trace_event *event)
{
	trace_port_lock();
	kprobe_kind.free(container_of(event, struct trace_dynamic, event));
	trace_port_unlock();
}

static bool is_of_kind(struct trace_event *event, enum probe_kind kind)
{
	return event->tracepoint->source == &probe_source &&
	       container_of(event, struct probe_event, dynamic.event)->places->kind == kind;
}

static bool is_kprobe(struct trace_event *event)
{
	return is_of_kind(event, PROBE_KPROBE);
}

static bool is_uprobe(struct trace_event *event)
{
	return is_of_kind(event, PROBE_USER);
}

static unsigned long function_of(struct trace_event *event)
{
	const struct probe_place *place =
		container_of(event, struct probe_event, dynamic.event)->places;

	return place->next || place->function.moment == AT_INSTRUCTION ? 0 : place->function.entry;
}

TABLE_ENTRY(probe_pmu) = { KPROBE_TYPE, create_unnamed, destroy_unnamed,
			   is_kprobe,	false,		function_of };
TABLE_ENTRY(probe_pmu) = { UPROBE_TYPE, create_unnamed, destroy_unnamed, is_uprobe, true, NULL };

static int show_retprobe(struct file *file __maybe_unused, struct text *text)
{
	text_printf(text, "config:0\n");
	return 0;
}

static int show_counter(struct file *file __maybe_unused, struct text *text)
{
	text_printf(text, "config:%d-63\n", CONFIG_COUNTER_SHIFT);
	return 0;
}

/* A kprobe has only the last. */
static const struct node format_nodes[] = {
	{ "ref_ctr_offset", S_IFREG | 0444, .show = show_counter },
	{ "retprobe", S_IFREG | 0444, .show = show_retprobe },
	{ 0 },
};

static const struct node kprobe_nodes[] = {
	{ "format", S_IFDIR | 0755, .children = format_nodes + 1 },
	{ "type", NUMBER_FILE(KPROBE_TYPE) },
	{ 0 },
};

static const struct node uprobe_nodes[] = {
	{ "format", S_IFDIR | 0755, .children = format_nodes },
	{ "type", NUMBER_FILE(UPROBE_TYPE) },
	{ 0 },
};

NODE_ADD(event_source_devices, "kprobe", S_IFDIR | 0755, .children = kprobe_nodes);
NODE_ADD(event_source_devices, "uprobe", S_IFDIR | 0755, .children = uprobe_nodes);
