/* The `kprobe` source of perf_event_open(2): a probe that lasts as long as its descriptor. */
#include "probe.h"
#include <kernel/event_sources.h>
#include <kernel/slab.h>
#include <kernel/string.h>
#include <kernel/uaccess.h>
#include <uapi/perf_event.h>

#define PMU_TYPE 6 /* the first that the ABI leaves free */
#define CONFIG_RETPROBE 1UL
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

static struct trace_event *create_unnamed(const struct perf_event_attr *attr)
{
	char target[TARGET_SIZE], unused_name[PROBE_NAME_SIZE];
	int err = attr->config & ~CONFIG_RETPROBE ? -EINVAL : read_target(attr, target);
	struct trace_error ignored = { 0 };
	struct probe_place *place;

	if (err)
		return ERR_PTR(err);
	place = kzalloc(sizeof(*place));
	if (!place)
		return ERR_PTR(-ENOMEM);
	place->kind = PROBE_KPROBE;
	place->at_return = attr->config & CONFIG_RETPROBE;
	trace_port_lock();
	err = place_locate(place, trace_span_of(target), unused_name, &ignored);
	trace_port_unlock();
	if (!err)
		err = probe_event_create(place, &place->event, &ignored);
	if (err) {
		place_free(place);
		return ERR_PTR(err);
	}
	place->event->places = place;
	place->event->dynamic.event.tracepoint = &place->event->dynamic.tracepoint;
	return &place->event->dynamic.event;
}

static void destroy_unnamed(struct trace_event *event)
{
	kprobe_kind.free(container_of(event, struct trace_dynamic, event));
}

static bool is_kprobe(struct trace_event *event)
{
	return event->tracepoint->source == &probe_source &&
	       container_of(event, struct probe_event, dynamic.event)->places->kind == PROBE_KPROBE;
}

TABLE_ENTRY(probe_pmu) = { PMU_TYPE, create_unnamed, destroy_unnamed, is_kprobe,
			   code_probe_registers };

static int show_retprobe(struct file *file __maybe_unused, struct text *text)
{
	text_printf(text, "config:0\n");
	return 0;
}

static const struct node format_nodes[] = {
	{ "retprobe", S_IFREG | 0444, .show = show_retprobe },
	{ 0 },
};

static const struct node kprobe_nodes[] = {
	{ "format", S_IFDIR | 0755, .children = format_nodes },
	{ "type", NUMBER_FILE(PMU_TYPE) },
	{ 0 },
};

NODE_ADD(event_source_devices, "kprobe", S_IFDIR | 0755, .children = kprobe_nodes);
