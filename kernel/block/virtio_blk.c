/*
 * The driver of a virtio disk (Virtio 1.1, 5.2).
 *
 * A request in the device has a slot, and each slot owns three descriptors: for the header, the
 * data and the status. The queue issues no more requests than there are slots.
 */
#include <arch/io.h>
#include <kernel/block.h>
#include <kernel/init.h>
#include <kernel/irq.h>
#include <kernel/printk.h>
#include <kernel/virtio.h>

#define VIRTIO_BLK_ID 0x1001
#define VIRTIO_BLK_MAJOR 254 /* the number that Linux usually gives it */
#define FEATURE_READ_ONLY (1U << 5)
#define FEATURE_FLUSH (1U << 9)
#define CONFIGURATION_CAPACITY VIRTIO_CONFIGURATION

#define DESCRIPTOR_NEXT 0x1
#define DESCRIPTOR_DEVICE_WRITES 0x2

#define MAX_SLOTS 32U
#define SLOT_DESCRIPTORS 3U

enum command {
	COMMAND_IN = 0,
	COMMAND_OUT = 1,
	COMMAND_FLUSH = 4
};

enum outcome {
	OUTCOME_OK,
	OUTCOME_IO_ERROR,
	OUTCOME_UNSUPPORTED
};

struct disk_slot {
	struct {
		u32 command, reserved;
		u64 sector;
	} header;
	u8 outcome;
	struct request *rq; /* NULL while the slot is free */
};

static struct request_queue queue;
static struct disk_slot slots[MAX_SLOTS]; /* queue.lock */
static u16 next_used;			  /* queue.lock */

static struct virtio device = {
	.pci_id = VIRTIO_BLK_ID,
	.features = FEATURE_READ_ONLY | FEATURE_FLUSH,
	.interrupts = true,
};

static struct gendisk vda = { .major = VIRTIO_BLK_MAJOR, .disk_name = "vda", .queue = &queue };

/* Fills in a descriptor, and gives the one after it. */
static u16 describe(u16 index, const void *bytes, u32 size, u16 flags)
{
	device.descriptors[index] =
		(struct virtio_descriptor){ virt_to_phys(bytes), size, flags, index + 1 };
	return index + 1;
}

static void virtio_queue_rq(struct request *rq)
{
	static const u32 commands[] = {
		[REQ_OP_READ] = COMMAND_IN,
		[REQ_OP_WRITE] = COMMAND_OUT,
		[REQ_OP_FLUSH] = COMMAND_FLUSH,
	};
	struct disk_slot *slot = slots;
	u16 head, next;

	while (slot->rq)
		slot++;
	*slot = (struct disk_slot){
		.header = { .command = commands[req_op(rq)], .sector = rq->__sector },
		.outcome = OUTCOME_IO_ERROR,
		.rq = rq,
	};
	head = (slot - slots) * SLOT_DESCRIPTORS;
	next = describe(head, &slot->header, sizeof(slot->header), DESCRIPTOR_NEXT);
	if (rq->__data_len)
		next = describe(next, rq->buffer, rq->__data_len,
				DESCRIPTOR_NEXT |
					(req_op(rq) == REQ_OP_READ ? DESCRIPTOR_DEVICE_WRITES : 0));
	describe(next, &slot->outcome, sizeof(slot->outcome), DESCRIPTOR_DEVICE_WRITES);
	virtio_submit(&device, head);
}

static void finish_slot(struct disk_slot *slot)
{
	struct request *rq = slot->rq;

	slot->rq = NULL;
	if (slot->outcome == OUTCOME_OK)
		blk_mq_end_request(rq, BLK_STS_OK);
	else if (slot->outcome == OUTCOME_UNSUPPORTED)
		blk_mq_end_request(rq, BLK_STS_NOTSUPP);
	else
		blk_mq_end_request(rq, BLK_STS_IOERR);
}

static bool virtio_blk_interrupt(void)
{
	unsigned long flags;

	/* This read lowers the line. It comes first, so that a later completion raises it again. */
	if (!inb(device.ports + VIRTIO_INTERRUPT_STATUS))
		return false;
	flags = spin_lock_irqsave(&queue.lock);
	while (next_used != __atomic_load_n(&device.used->index, __ATOMIC_ACQUIRE)) {
		u32 head = device.used->ring[next_used++ % device.size].head;

		KASSERT(head / SLOT_DESCRIPTORS < queue.depth && slots[head / SLOT_DESCRIPTORS].rq);
		finish_slot(&slots[head / SLOT_DESCRIPTORS]);
	}
	spin_unlock_irqrestore(&queue.lock, flags);
	return true;
}

static int virtio_blk_init(void)
{
	static const struct irqaction action = { "virtio0", virtio_blk_interrupt };
	int err = virtio_start(&device);

	if (err)
		return err == -ENODEV ? 0 : err;
	queue.disk = &vda;
	queue.depth = min(MAX_SLOTS, device.size / SLOT_DESCRIPTORS);
	queue.queue_rq = virtio_queue_rq;
	INIT_LIST_HEAD(&queue.waiting);
	vda.capacity = inl(device.ports + CONFIGURATION_CAPACITY) |
		       (u64)inl(device.ports + CONFIGURATION_CAPACITY + sizeof(u32)) << 32;
	vda.read_only = device.features & FEATURE_READ_ONLY;
	vda.write_cache = device.features & FEATURE_FLUSH;
	if (!queue.depth || irq_register(device.irq, &action))
		pr_warn("Leaving the disk out: cannot use interrupt %u and a queue of %u",
			device.irq, device.size);
	else
		disk_add(&vda);
	return 0;
}
initcall(virtio_blk_init);
