/* Requests to the disk. None has a priority or a command, so `ioprio` is 0 and `cmd` empty. */
#ifndef TRACE_EVENTS_BLOCK_H
#define TRACE_EVENTS_BLOCK_H

#include <kernel/block.h>
#include <kernel/task.h>
#include <trace/tracepoint.h>

#undef TRACE_SYSTEM
#define TRACE_SYSTEM block

/* clang-format off */

#define BLOCK_SHOW_DEVICE(dev) (dev) >> DEV_MINOR_BITS, (dev) & ((1 << DEV_MINOR_BITS) - 1)

DECLARE_EVENT_CLASS(block_rq,
	TP_PROTO(struct request *rq),
	TP_ARGS(rq),
	TP_STRUCT__entry(
		__field(dev_t, dev)
		__field(sector_t, sector)
		__field(unsigned int, nr_sector)
		__field(unsigned int, bytes)
		__field(unsigned short, ioprio)
		__array(char, rwbs, RWBS_LEN)
		__array(char, comm, TASK_COMM_LEN)
		__string(cmd, "")
	),
	TP_fast_assign(
		__entry->dev = disk_devt(rq->q->disk);
		__entry->sector = rq->__sector;
		__entry->nr_sector = rq->__data_len / SECTOR_SIZE;
		__entry->bytes = rq->__data_len;
		__entry->ioprio = 0;
		blk_fill_rwbs(__entry->rwbs, rq);
		task_copy_comm(__entry->comm, current);
		__assign_str(cmd);
	),
	TP_printk("%d,%d %s %u (%s) %llu + %u none,0,0 [%s]", BLOCK_SHOW_DEVICE(__entry->dev),
		__entry->rwbs, __entry->bytes, __get_str(cmd), (unsigned long long)__entry->sector,
		__entry->nr_sector, __entry->comm)
);

/* A request starts to count in /proc/diskstats. */
DEFINE_EVENT(block_rq, block_io_start, TP_PROTO(struct request *rq), TP_ARGS(rq));

/* A request joins the queue. */
DEFINE_EVENT(block_rq, block_rq_insert, TP_PROTO(struct request *rq), TP_ARGS(rq));

/* A request goes to the device. */
DEFINE_EVENT(block_rq, block_rq_issue, TP_PROTO(struct request *rq), TP_ARGS(rq));

/* A completed request is added to /proc/diskstats. */
DEFINE_EVENT(block_rq, block_io_done, TP_PROTO(struct request *rq), TP_ARGS(rq));

DECLARE_EVENT_CLASS(block_rq_completion,
	TP_PROTO(struct request *rq, blk_status_t error, unsigned int nr_bytes),
	TP_ARGS(rq, error, nr_bytes),
	TP_STRUCT__entry(
		__field(dev_t, dev)
		__field(sector_t, sector)
		__field(unsigned int, nr_sector)
		__field(int, error)
		__field(unsigned short, ioprio)
		__array(char, rwbs, RWBS_LEN)
		__string(cmd, "")
	),
	TP_fast_assign(
		__entry->dev = disk_devt(rq->q->disk);
		__entry->sector = rq->__sector;
		__entry->nr_sector = nr_bytes / SECTOR_SIZE;
		__entry->error = blk_status_to_errno(error);
		__entry->ioprio = 0;
		blk_fill_rwbs(__entry->rwbs, rq);
		__assign_str(cmd);
	),
	TP_printk("%d,%d %s (%s) %llu + %u none,0,0 [%d]", BLOCK_SHOW_DEVICE(__entry->dev),
		__entry->rwbs, __get_str(cmd), (unsigned long long)__entry->sector,
		__entry->nr_sector, __entry->error)
);

/* The device has finished a request. `error` is 0 or a negative errno. */
DEFINE_EVENT(block_rq_completion, block_rq_complete,
	TP_PROTO(struct request *rq, blk_status_t error, unsigned int nr_bytes),
	TP_ARGS(rq, error, nr_bytes)
);

/* clang-format on */

#endif
