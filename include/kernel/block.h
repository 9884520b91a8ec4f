/*
 * The disk and its requests. Names and numbers that tools read are Linux's.
 *
 * A request is inserted in the queue, issued to the driver once that has room, and completed from
 * the driver's interrupt. Its task sleeps throughout, so the request lives on that task's stack.
 */
#ifndef KERNEL_BLOCK_H
#define KERNEL_BLOCK_H

#include <kernel/fs.h>
#include <kernel/wait.h>

#define SECTOR_SIZE 512UL
#define DISK_NAME_LEN 32
#define RWBS_LEN 8

typedef u32 dev_t;
typedef u64 sector_t;
typedef u8 blk_status_t;

#define BLK_STS_OK 0
#define BLK_STS_NOTSUPP 1
#define BLK_STS_IOERR 10

enum req_op {
	REQ_OP_READ,
	REQ_OP_WRITE,
	REQ_OP_FLUSH,
	REQ_OP_COUNT
};

#define REQ_OP_MASK 0xffU
#define REQ_SYNC (1U << 11)
#define REQ_PREFLUSH (1U << 18)

struct request {
	struct request_queue *q; /* immutable, as are the next five */
	u32 cmd_flags;		 /* enum req_op, and REQ_* */
	unsigned int __data_len; /* in bytes; whole sectors */
	sector_t __sector;
	void *buffer; /* physically contiguous */
	u64 start_time_ns;
	struct list_head queuelist; /* q->lock */
	blk_status_t status;	    /* q->lock */
	bool done;		    /* write: q->lock */
	struct wait_queue waiter;
};

struct disk_statistics {
	struct {
		u64 requests, sectors, ns;
	} completed[REQ_OP_COUNT];
	unsigned int in_flight; /* inserted, and not yet completed */
	u64 busy_ns;		/* with any in flight, up to changed_ns */
	u64 changed_ns;
};

struct request_queue {
	struct gendisk *disk; /* immutable, as are the next two */
	unsigned int depth;   /* how many requests the driver takes at once */
	/* Hands a request to the device. Context: `lock`. */
	void (*queue_rq)(struct request *rq);
	struct spinlock lock;		   /* with interrupts off; also the driver's */
	struct list_head waiting;	   /* lock; oldest first */
	unsigned int issued;		   /* lock */
	struct disk_statistics statistics; /* lock */
};

/* Immutable once added. */
struct gendisk {
	int major, first_minor;
	char disk_name[DISK_NAME_LEN];
	struct request_queue *queue;
	sector_t capacity;
	bool read_only;
	bool write_cache; /* a completed write is durable only after a flush */
};

static inline dev_t disk_devt(const struct gendisk *disk)
{
	return disk->major << DEV_MINOR_BITS | disk->first_minor;
}

static inline enum req_op req_op(const struct request *rq)
{
	return rq->cmd_flags & REQ_OP_MASK;
}

static inline int blk_status_to_errno(blk_status_t status)
{
	return status == BLK_STS_OK ? 0 : status == BLK_STS_NOTSUPP ? -EOPNOTSUPP : -EIO;
}

/* Fills all of `rwbs` with the request's kind, in the letters of the events. */
static __always_inline void blk_fill_rwbs(char rwbs[RWBS_LEN], const struct request *rq)
{
	__builtin_memset(rwbs, 0, RWBS_LEN);
	if (rq->cmd_flags & REQ_PREFLUSH)
		*rwbs++ = 'F';
	*rwbs++ = "RWF"[req_op(rq)];
	if (rq->cmd_flags & REQ_SYNC)
		*rwbs = 'S';
}

/* The machine's disk, or NULL. Written only before init starts. */
extern struct gendisk *the_disk;

/* Makes it the machine's disk, with a node in /dev. Context: an initcall. */
void disk_add(struct gendisk *disk);

/* Makes one request and waits for it. Returns 0 or a negative errno. Context: task; may sleep. */
int disk_request(struct gendisk *disk, u32 cmd_flags, sector_t sector, void *buffer, size_t size);

void disk_get_statistics(struct gendisk *disk, struct disk_statistics *statistics);

/* For the driver, which must not touch the request afterwards. Context: the queue's lock. */
void blk_mq_end_request(struct request *rq, blk_status_t error);

#endif
