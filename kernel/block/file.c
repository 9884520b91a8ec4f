/*
 * The disk as a file. Nothing is cached: each read or write waits for requests of its own, whose
 * data passes through a buffer of the kernel's. O_DIRECT therefore only demands alignment.
 *
 * A write of part of a sector reads the sector first. So that it cannot put back old bytes over
 * another write's, each write without O_DIRECT claims its sectors meanwhile.
 */
#include <kernel/block.h>
#include <kernel/device.h>
#include <kernel/page.h>
#include <kernel/task.h>
#include <uapi/block.h>

#define MAX_REQUEST_ORDER 8 /* 1 MiB */

/* The part of a transfer that one request moves. */
struct piece {
	sector_t sector;
	char *buffer;
	size_t span;	       /* of the buffer: whole sectors */
	size_t skip, size;     /* the caller's bytes within those */
	struct list_head link; /* claims_lock */
};

struct gendisk *the_disk;

static struct spinlock claims_lock;
static LIST_HEAD(claims);
static DEFINE_WAIT_QUEUE(claim_released);

static s64 disk_size(void)
{
	return (s64)(the_disk->capacity * SECTOR_SIZE);
}

static bool try_claim(struct piece *piece)
{
	struct piece *other;
	bool is_free = true;

	spin_lock(&claims_lock);
	list_for_each_entry(other, &claims, link) {
		if (other->sector < piece->sector + piece->span / SECTOR_SIZE &&
		    piece->sector < other->sector + other->span / SECTOR_SIZE)
			is_free = false;
	}
	if (is_free)
		list_add_tail(&piece->link, &claims);
	spin_unlock(&claims_lock);
	return is_free;
}

static void release_claim(struct piece *piece)
{
	spin_lock(&claims_lock);
	list_del(&piece->link);
	spin_unlock(&claims_lock);
	wake_up(&claim_released);
}

/* Moves `size` bytes, at `offset` in the piece's buffer. */
static int move_sectors(const struct piece *piece, enum req_op op, size_t offset, size_t size)
{
	return disk_request(the_disk, op | REQ_SYNC, piece->sector + offset / SECTOR_SIZE,
			    piece->buffer + offset, size);
}

static int read_piece(struct piece *piece, struct io *io)
{
	return move_sectors(piece, REQ_OP_READ, 0, piece->span)
		       ?: io_copy_out(io, piece->buffer + piece->skip, piece->size);
}

static int write_piece(struct piece *piece, struct io *io)
{
	size_t last = piece->span - SECTOR_SIZE;
	int err = 0;

	if (piece->skip)
		err = move_sectors(piece, REQ_OP_READ, 0, SECTOR_SIZE);
	if (!err && piece->skip + piece->size < piece->span && (last || !piece->skip))
		err = move_sectors(piece, REQ_OP_READ, last, SECTOR_SIZE);
	if (!err)
		err = io_copy_in(io, piece->buffer + piece->skip, piece->size);
	return err ?: move_sectors(piece, REQ_OP_WRITE, 0, piece->span);
}

static int claim_and_write_piece(struct piece *piece, struct io *io)
{
	int err;

	io_wait_event(&claim_released, try_claim(piece));
	err = write_piece(piece, io);
	release_claim(piece);
	return err;
}

/* A buffer for `size` bytes, or a smaller one if that is too much to ask. */
static struct page *allocate_buffer(size_t size)
{
	struct page *pages;
	unsigned order = 0;

	while (order < MAX_REQUEST_ORDER && PAGE_SIZE << order < size)
		order++;
	do
		pages = page_alloc(order, order ? ALLOC_USER : 0);
	while (!pages && order--);
	return pages;
}

/* Whether the next `size` bytes lie in pieces that are aligned as whole sectors are. */
static bool memory_is_aligned(const struct io *io, size_t size)
{
	struct iovec piece = { io->base, io->span };

	if (!io->span) /* the kernel's own memory, for splice */
		return size % SECTOR_SIZE == 0;
	for (const struct iovec *next = io->next;; piece = *next++) {
		size_t length = min(piece.iov_len, size);

		if (length && ((unsigned long)piece.iov_base | length) % SECTOR_SIZE)
			return false;
		size -= length;
		if (!size)
			return true;
	}
}

/* `start` is within the disk, and io is not empty. An error after some progress cuts it short. */
static long disk_transfer(struct file *file, struct io *io, s64 start, s64 *pos,
			  int (*move)(struct piece *piece, struct io *io))
{
	size_t size = min_t(size_t, io->size, disk_size() - start), done = 0;
	struct page *pages;
	int err = 0;

	if (file->f_flags & O_DIRECT && (start % SECTOR_SIZE || !memory_is_aligned(io, size)))
		return -EINVAL;
	pages = allocate_buffer(start % SECTOR_SIZE + size);
	if (!pages)
		return -ENOMEM;
	while (!err && done < size) {
		struct piece piece = {
			.sector = (start + done) / SECTOR_SIZE,
			.buffer = page_address(pages),
			.skip = (start + done) % SECTOR_SIZE,
		};

		piece.size = min(size - done, (PAGE_SIZE << pages->order) - piece.skip);
		piece.span = ALIGN_UP(piece.skip + piece.size, SECTOR_SIZE);
		err = fatal_signal_pending() ? -EINTR : move(&piece, io);
		if (!err)
			done += piece.size;
	}
	page_put(pages);
	if (!done)
		return err;
	WRITE_ONCE(*pos, start + done);
	return (long)done;
}

static int disk_fsync(struct file *file __maybe_unused)
{
	if (!the_disk->write_cache)
		return 0;
	return disk_request(the_disk, REQ_OP_FLUSH | REQ_PREFLUSH, 0, NULL, 0);
}

static long disk_read(struct file *file, struct io *io, s64 *pos)
{
	s64 start = READ_ONCE(*pos);

	if (!io->size || start >= disk_size())
		return 0;
	return disk_transfer(file, io, start, pos, read_piece);
}

static long disk_write(struct file *file, struct io *io, s64 *pos)
{
	s64 start = READ_ONCE(*pos);
	long done;

	if (the_disk->read_only)
		return -EPERM;
	if (!io->size)
		return 0;
	if (start >= disk_size())
		return -ENOSPC;
	done = disk_transfer(file, io, start, pos,
			     file->f_flags & O_DIRECT ? write_piece : claim_and_write_piece);
	/* O_SYNC includes the bit of O_DSYNC. */
	return done > 0 && file->f_flags & O_SYNC ? disk_fsync(file) ?: done : done;
}

static s64 disk_llseek(struct file *file, s64 offset, int whence)
{
	s64 base = whence == SEEK_CUR ? READ_ONCE(file->f_pos) : 0;

	if (whence == SEEK_CUR && !offset)
		return base;
	if (whence == SEEK_END)
		base = disk_size();
	if (whence > SEEK_END || offset < -base || offset > disk_size() - base)
		return -EINVAL;
	WRITE_ONCE(file->f_pos, base + offset);
	return base + offset;
}

static long disk_ioctl(struct file *file __maybe_unused, unsigned command, unsigned long arg)
{
	void __user *result = (void __user *)arg;

	switch (command) {
	case BLKGETSIZE:
		return copy_to_user(result, &the_disk->capacity, sizeof(u64));
	case BLKGETSIZE64:
		return copy_to_user(result, &(s64){ disk_size() }, sizeof(s64));
	case BLKSSZGET:
	case BLKPBSZGET:
	case BLKBSZGET:
		return copy_to_user(result, &(int){ SECTOR_SIZE }, sizeof(int));
	case BLKROGET:
		return copy_to_user(result, &(int){ the_disk->read_only }, sizeof(int));
	case BLKFLSBUF: /* Its callers want the next read to reach the device, as every read does.
			 */
		return capable(CAP_SYS_ADMIN) ? 0 : -EACCES;
	default:
		return -ENOTTY;
	}
}

static const struct file_ops disk_ops = {
	.read = disk_read,
	.write = disk_write,
	.llseek = disk_llseek,
	.ioctl = disk_ioctl,
	.fsync = disk_fsync,
	.is_stream = true,
};

void disk_add(struct gendisk *disk)
{
	static struct device node = { .mode = S_IFBLK | 0600, .fops = &disk_ops };

	the_disk = disk;
	node.name = disk->disk_name;
	node.number = dev_unpack(disk_devt(disk));
	device_register(&node);
}
