/*
 * The life of a request; see <kernel/block.h>. Requests are issued in the order of their insertion,
 * and are never merged. One waits in the queue only while the driver is full.
 */
#include <kernel/block.h>
#include <kernel/task.h>
#include <kernel/time.h>
#include <trace/events/block.h>

/* Brings busy_ns up to date, and gives the time. Context: the queue's lock. */
static u64 account_busy_time(struct disk_statistics *statistics)
{
	u64 now = max(clock_ns(), statistics->changed_ns);

	if (statistics->in_flight)
		statistics->busy_ns += now - statistics->changed_ns;
	statistics->changed_ns = now;
	return now;
}

static __linux_name void blk_account_io_start(struct request *req)
{
	trace_block_io_start(req);
	req->start_time_ns = account_busy_time(&req->q->statistics);
	req->q->statistics.in_flight++;
}

static __linux_name void blk_account_io_done(struct request *req, u64 now)
{
	struct disk_statistics *statistics = &req->q->statistics;

	trace_block_io_done(req);
	statistics->completed[req_op(req)].requests++;
	statistics->completed[req_op(req)].sectors += req->__data_len / SECTOR_SIZE;
	statistics->completed[req_op(req)].ns += now - req->start_time_ns;
	statistics->in_flight--;
}

static __linux_name void blk_mq_start_request(struct request *rq)
{
	trace_block_rq_issue(rq);
	list_del(&rq->queuelist);
	rq->q->issued++;
}

static void issue_waiting(struct request_queue *q)
{
	while (q->issued < q->depth && !list_empty(&q->waiting)) {
		struct request *rq = list_first_entry(&q->waiting, struct request, queuelist);

		blk_mq_start_request(rq);
		q->queue_rq(rq);
	}
}

__linux_name void blk_mq_end_request(struct request *rq, blk_status_t error)
{
	struct request_queue *q = rq->q;

	trace_block_rq_complete(rq, error, rq->__data_len);
	blk_account_io_done(rq, account_busy_time(&q->statistics));
	rq->status = error;
	WRITE_ONCE(rq->done, true);
	wake_up(&rq->waiter);
	q->issued--;
	issue_waiting(q);
}

int disk_request(struct gendisk *disk, u32 cmd_flags, sector_t sector, void *buffer, size_t size)
{
	struct request_queue *q = disk->queue;
	struct request rq = {
		.q = q,
		.cmd_flags = cmd_flags,
		.__data_len = size,
		.__sector = sector,
		.buffer = buffer,
	};
	unsigned long flags;
	int err;

	wait_queue_init(&rq.waiter);
	flags = spin_lock_irqsave(&q->lock);
	blk_account_io_start(&rq);
	trace_block_rq_insert(&rq);
	list_add_tail(&rq.queuelist, &q->waiting);
	issue_waiting(q);
	spin_unlock_irqrestore(&q->lock, flags);

	io_wait_event(&rq.waiter, READ_ONCE(rq.done));

	/* The lock also keeps the request alive until the interrupt's wake_up() has returned. */
	flags = spin_lock_irqsave(&q->lock);
	err = blk_status_to_errno(rq.status);
	spin_unlock_irqrestore(&q->lock, flags);
	return err;
}

void disk_get_statistics(struct gendisk *disk, struct disk_statistics *statistics)
{
	struct request_queue *q = disk->queue;
	unsigned long flags = spin_lock_irqsave(&q->lock);

	account_busy_time(&q->statistics);
	*statistics = q->statistics;
	spin_unlock_irqrestore(&q->lock, flags);
}
