/* /proc/partitions and /proc/diskstats. */
#include <kernel/block.h>
#include <kernel/node.h>
#include <kernel/time.h>

static int partitions_show(struct file *file __maybe_unused, struct text *text)
{
	if (the_disk)
		text_printf(text, "major minor  #blocks  name\n\n%4d  %7d %10lu %s\n",
			    the_disk->major, the_disk->first_minor,
			    the_disk->capacity * SECTOR_SIZE / KiB, the_disk->disk_name);
	return 0;
}

static unsigned long milliseconds(u64 ns)
{
	return ns / NSEC_PER_MSEC;
}

/* The zeroes count merges and discards. */
static int diskstats_show(struct file *file __maybe_unused, struct text *text)
{
	struct disk_statistics now;
	u64 total_ns = 0;

	if (!the_disk)
		return 0;
	disk_get_statistics(the_disk, &now);
	for (enum req_op op = 0; op < REQ_OP_COUNT; op++)
		total_ns += now.completed[op].ns;
	text_printf(text, "%4d %7d %s", the_disk->major, the_disk->first_minor,
		    the_disk->disk_name);
	for (enum req_op op = REQ_OP_READ; op <= REQ_OP_WRITE; op++)
		text_printf(text, " %lu 0 %lu %lu", now.completed[op].requests,
			    now.completed[op].sectors, milliseconds(now.completed[op].ns));
	text_printf(text, " %u %lu %lu 0 0 0 0 %lu %lu\n", now.in_flight, milliseconds(now.busy_ns),
		    milliseconds(total_ns), now.completed[REQ_OP_FLUSH].requests,
		    milliseconds(now.completed[REQ_OP_FLUSH].ns));
	return 0;
}

NODE_ADD(proc_root, "partitions", S_IFREG | 0444, .show = partitions_show);
NODE_ADD(proc_root, "diskstats", S_IFREG | 0444, .show = diskstats_show);
