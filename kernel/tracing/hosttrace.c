/*
 * /dev/hosttrace: the kernel's half of `tracekern record`. It follows both rings of every CPU in
 * every instance, and sends their pages to the host.
 *
 * Nothing is consumed, so the traced command may read, clear, resize, swap or remove what it likes:
 * the core has us send whatever that would take away. So does a writer that is about to overwrite
 * an unsent page, from probe context. The recorder sends early, so that writers seldom have to.
 */
#include <kernel/device.h>
#include <kernel/hostdata.h>
#include <kernel/init.h>
#include <kernel/poll.h>
#include <kernel/smp.h>
#include <kernel/tracing_watch.h>
#include <trace/instance.h>

#define HOSTTRACE_MINOR 244 /* after hostdata's */

#define WAKE_PERCENT 10 /* how much of a ring is unsent when the recorder is woken */

_Static_assert(sizeof(struct hostdata_page) == 64, "streamed.py reads this layout");
_Static_assert(RING_PAGE_MAX + PAGE_SIZE <= HOSTDATA_FRAME_MAX, "a page fits, with its names");

#define for_each_ring(ring, buffer) \
	for (struct ring *ring = (buffer)->rings; ring < (buffer)->rings + 2; ring++)

static struct tracing_watch watch;
static struct hostdata_frame *frame; /* the port's holder */

static char *put_name(char *at, const char *name)
{
	while (*name)
		*at++ = *name++;
	return at;
}

/*
 * Sends the ring's next page, or else only its losses if `last`, and releases the port. Returns
 * whether there was a page, or an error.
 */
static __notrace int send_page(const struct trace_instance *instance, unsigned int cpu,
			       struct ring *ring, bool last)
{
	struct hostdata_page *page = (void *)(frame + 1);
	char *names = (char *)(page + 1), *records;
	struct ring_copy copy = { 0 };
	bool found;

	records = put_name(names, instance->name);
	*records = '\0';
	records = put_name(records + 1, instance->clock->name);
	found = ring_follow(ring, last, &copy, records);
	*page = (struct hostdata_page){
		.instance = instance->serial,
		.cpu = cpu,
		.ring = ring - instance->buffers[cpu].rings,
		.names_length = records - names,
		.sequence = copy.sequence,
		.time = copy.time,
		.records = copy.records,
		.records_before = copy.records_before,
		.dropped_before = found ? copy.dropped_before : READ_ONCE(ring->dropped),
		/* Records that a clear is refusing now come after these pages: count them later. */
		.turned_away = found && last ? 0 : READ_ONCE(ring->turned_away),
	};

	size_t length = copy.records || (last && !found) ? records + copy.length - (char *)page : 0;

	return hostdata_send_and_release(frame, HOSTDATA_PAGE, length) < 0 ? -ENOSPC : found;
}

static __notrace int send_ring(const struct trace_instance *instance, unsigned int cpu,
			       struct ring *ring, u64 until, bool may_wait)
{
	int result = true;

	while (result > 0 && READ_ONCE(ring->followed) < until && hostdata_take_port(may_wait))
		result = send_page(instance, cpu, ring, until == RING_FOLLOW_ALL);
	return min(result, 0);
}

/* An error is ignored: the host sees the gap, and the recorder's next ioctl reports it. */
static __notrace void send_before_loss(struct ring *losing, u64 until, bool may_wait)
{
	trace_for_each(instance, trace_instances) {
		for_each_cpu(cpu) {
			for_each_ring(ring, &instance->buffers[cpu]) {
				if (ring == losing)
					send_ring(instance, cpu, ring, until, may_wait);
			}
		}
	}
}

static bool is_behind(const struct ring *ring)
{
	return ring_backlog(ring) * 100 > (u64)READ_ONCE(ring->slot_count) * WAKE_PERCENT;
}

static int send_instance(const struct trace_instance *instance)
{
	int err = 0;

	for_each_cpu(cpu) {
		for_each_ring(ring, &instance->buffers[cpu]) {
			u64 newest = READ_ONCE(ring->commit_sequence);

			err = err ?: send_ring(instance, cpu, ring, newest, true);
		}
	}
	return err;
}

static bool has_pages(const struct tracing_watch *unused __maybe_unused)
{
	bool found = false;

	/* An instance is freed only after a wait for probes. */
	trace_port_probe_enter();
	trace_for_each(instance, trace_instances) {
		for_each_cpu(cpu) {
			for_each_ring(ring, &instance->buffers[cpu])
				found |= is_behind(ring);
		}
	}
	trace_port_probe_leave();
	return found;
}

/* A boot has one recording: the host reads the rest of it from RAM when the machine has stopped. */
static int hosttrace_open(struct file *file __maybe_unused)
{
	static bool opened;

	if (__atomic_exchange_n(&opened, true, __ATOMIC_RELAXED))
		return -EBUSY;
	trace_port_lock();
	WRITE_ONCE(ring_follower, send_before_loss);
	trace_port_unlock();
	tracing_watch_start(&watch, has_pages);
	return 0;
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

void hosttrace_init(struct hostdata_frame *own)
{
	static const struct device device = { "hosttrace", MKDEV(MISC_MAJOR, HOSTTRACE_MINOR), 0600,
					      &hosttrace_ops };

	frame = own;
	if (cmdline_get("hosttrace")) /* `record --boot`, whose recorder starts much later */
		WRITE_ONCE(ring_follower, send_before_loss);
	device_register(&device);
}
