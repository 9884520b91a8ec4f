/*
 * /dev/hosttrace: the kernel's half of `tracekern record`. It follows both rings of every CPU in
 * every instance, and sends their pages to the host.
 *
 * Nothing is consumed, so the traced command may read, clear, resize, swap or remove what it likes:
 * the core has us send whatever that would take away. Each page says how many records came before
 * it, so the host knows exactly what the writers overwrote or dropped.
 */
#include <kernel/device.h>
#include <kernel/hostdata.h>
#include <kernel/poll.h>
#include <kernel/smp.h>
#include <kernel/string.h>
#include <kernel/tracing.h>
#include <kernel/tracing_watch.h>
#include <trace/instance.h>

#define HOSTTRACE_MINOR 244 /* after hostdata's */

/* How much of a ring is unsent when the recorder is woken, and when a marker's writer sends. */
#define WAKE_PERCENT 10
#define HELP_PERCENT 40

_Static_assert(sizeof(struct hostdata_page) == 64, "streamed.py reads this layout");
_Static_assert(RING_PAGE_MAX + PAGE_SIZE <= HOSTDATA_FRAME_MAX, "a page fits, with its names");

#define for_each_ring(ring, buffer) \
	for (struct ring *ring = (buffer)->rings; ring < (buffer)->rings + 2; ring++)

static struct tracing_watch watch;

struct source {
	const struct trace_instance *instance;
	unsigned int cpu;
	struct ring *ring;
	bool last; /* the ring is about to change, and has no writers */
	bool more;
};

/* Starts a frame, and returns where its records go. */
static char *put_header(struct hostdata_page *page, const struct source *source)
{
	const struct trace_instance *instance = source->instance;
	char *names = (char *)(page + 1);

	*page = (struct hostdata_page){
		.instance = instance->serial,
		.cpu = source->cpu,
		.ring = source->ring - instance->buffers[source->cpu].rings,
		.names_length = snprintf(names, PAGE_SIZE - sizeof(*page), "%s%c%s", instance->name,
					 '\0', instance->clock->name),
	};
	return names + page->names_length;
}

static long fill_with_page(void *bytes, void *context)
{
	struct source *source = context;
	struct hostdata_page *page = bytes;
	char *records = put_header(page, source);
	struct ring_copy copy;

	source->more = ring_follow(source->ring, source->last, &copy, records);
	if (!source->more || !copy.records)
		return 0;
	page->sequence = copy.sequence;
	page->time = copy.time;
	page->records = copy.records;
	page->records_before = copy.records_before;
	page->dropped_before = copy.dropped_before;
	/* Records that the clear is refusing now come after these pages: send that count later. */
	page->turned_away = source->last ? 0 : READ_ONCE(source->ring->turned_away);
	return records + copy.length - (char *)bytes;
}

static long fill_with_losses(void *bytes, void *context)
{
	const struct source *source = context;
	struct hostdata_page *page = bytes;
	char *end = put_header(page, source);

	page->dropped_before = READ_ONCE(source->ring->dropped);
	page->turned_away = READ_ONCE(source->ring->turned_away);
	return end - (char *)bytes;
}

/* At most once round the ring, however fast it is written. Context: the trace lock. */
static int send_ring(struct source source)
{
	int result = 0;

	source.more = true;
	for (u32 i = 0; i <= source.ring->slot_count && source.more && result >= 0; i++)
		result = hostdata_send(HOSTDATA_PAGE, fill_with_page, &source);
	if (source.last)
		result = hostdata_send(HOSTDATA_PAGE, fill_with_losses, &source);
	return min(result, 0);
}

/* An error is ignored: the host sees the gap, and the recorder's next ioctl reports it. */
static void send_before_change(struct ring *changing, bool last)
{
	trace_for_each(instance, trace_instances) {
		for_each_cpu(cpu) {
			for_each_ring(ring, &instance->buffers[cpu])
			{
				if (ring == changing)
					send_ring((struct source){ instance, cpu, ring,
								   .last = last });
			}
		}
	}
}

static bool is_behind(const struct ring *ring, unsigned int percent)
{
	return ring_backlog(ring) * 100 > (u64)READ_ONCE(ring->slot_count) * percent;
}

static int send_instance(const struct trace_instance *instance)
{
	int err = 0;

	for_each_cpu(cpu) {
		for_each_ring(ring, &instance->buffers[cpu])
		{
			if (!err && ring_backlog(ring))
				err = send_ring((struct source){ instance, cpu, .ring = ring });
		}
	}
	return err;
}

/* A program can fill a ring with markers between two ticks, before the recorder can be woken. */
void hosttrace_keep_up(const struct trace_instance *instance)
{
	if (!is_behind(trace_ring(&instance->buffers[cpu_id()]), HELP_PERCENT))
		return;
	trace_port_lock();
	send_instance(instance);
	trace_port_unlock();
}

static bool has_pages(const struct tracing_watch *unused __maybe_unused)
{
	bool found = false;

	/* An instance is freed only after a wait for probes. */
	trace_port_probe_enter();
	trace_for_each(instance, trace_instances) {
		for_each_cpu(cpu) {
			for_each_ring(ring, &instance->buffers[cpu]) found |=
				is_behind(ring, WAKE_PERCENT);
		}
	}
	trace_port_probe_leave();
	return found;
}

/* A boot has one recording: the host reads the rest of it from RAM when the machine has stopped. */
static int hosttrace_open(struct file *file __maybe_unused)
{
	bool first;

	trace_port_lock();
	first = !ring_follower;
	WRITE_ONCE(ring_follower, send_before_change);
	trace_port_unlock();
	if (first)
		tracing_watch_start(&watch, has_pages);
	return first ? 0 : -EBUSY;
}

/* Unlike tracing_on, a pause cannot be undone by a trigger. */
static void hosttrace_release(struct file *file __maybe_unused)
{
	tracing_watch_stop(&watch);
	trace_port_lock();
	trace_for_each(instance, trace_instances)
		trace_pause(instance, TRACE_ALL_CPUS, true);
	trace_port_unlock();
}

static long hosttrace_ioctl(struct file *file __maybe_unused, unsigned command,
			    unsigned long argument __maybe_unused)
{
	int err = command == HOSTTRACE_SEND ? 0 : -ENOTTY;

	trace_port_lock();
	trace_for_each(instance, trace_instances)
		err = err ?: send_instance(instance);
	trace_port_unlock();
	return err;
}

static unsigned hosttrace_poll(struct file *file __maybe_unused, struct poll_table *table)
{
	return tracing_watch_poll(&watch, table);
}

static const struct file_ops hosttrace_ops = {
	.open = hosttrace_open,
	.release = hosttrace_release,
	.ioctl = hosttrace_ioctl,
	.poll = hosttrace_poll,
};

void hosttrace_init(void)
{
	static const struct device device = { "hosttrace", MKDEV(MISC_MAJOR, HOSTTRACE_MINOR), 0600,
					      &hosttrace_ops };

	device_register(&device);
}
