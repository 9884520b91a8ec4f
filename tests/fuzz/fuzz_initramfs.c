/*
 * The input is an initramfs, which the real unpacker puts into the real VFS and ramfs. Memory that
 * it gives back is poisoned. It runs twice: with enough memory, and with one allocation failing.
 */
#include "../../fs/initramfs/cpio.h"
#include "files.h"
#include "fuzz.h"
#include <host_port.h>
#include <kernel/mm.h>
#include <kernel/string.h>
#include <sanitizer/asan_interface.h>

#define INPUT_MAX (2 * PAGE_SIZE)
#define ENTRIES_MAX (INPUT_MAX / 64)

struct member {
	struct cpio_entry entry;
	unsigned archive;
};

static char memory[PAGE_SIZE + INPUT_MAX] __aligned(PAGE_SIZE);
static char *released, *archive_end;
static struct member members[ENTRIES_MAX];
static size_t member_count;

void page_release_range(phys_addr_t start, phys_addr_t end)
{
	PROMISE(phys_to_virt(start) == released && end > start && end % PAGE_SIZE == 0);
	released += end - start;
	PROMISE(released <= archive_end);
	ASAN_POISON_MEMORY_REGION(phys_to_virt(start), end - start);
}

/* Whether the archive is sound and has only regular files in the root, so that it must unpack. */
static bool list_plain_members(struct trace_span input)
{
	struct cpio_reader reader = { .data = input.at, .size = trace_span_length(input) };
	struct cpio_entry entry;
	enum cpio_result result;

	member_count = 0;
	while ((result = cpio_next(&reader, &entry)) == CPIO_ENTRY) {
		if (!S_ISREG(entry.mode) || strchr(entry.name, '/') || entry.name[0] == '.' ||
		    strlen(entry.name) > NAME_MAX)
			return false;
		members[member_count++] = (struct member){ entry, reader.archive };
	}
	return result == CPIO_END;
}

static bool same_file(const struct member *a, const struct member *b)
{
	return a == b ||
	       (a->entry.nlink > 1 && b->entry.nlink > 1 && a->archive == b->archive &&
		a->entry.ino == b->entry.ino && a->entry.dev_major == b->entry.dev_major &&
		a->entry.dev_minor == b->entry.dev_minor);
}

static bool is_replaced(const struct member *member)
{
	for (const struct member *later = member + 1; later < members + member_count; later++) {
		if (!strcmp(later->entry.name, member->entry.name))
			return true;
	}
	return false;
}

/* A file has the last data and the last mode that any of its names gave it. */
static void check_member(const struct member *member)
{
	const struct cpio_entry *data = &member->entry, *last = data;
	unsigned links = 0;
	struct path path;

	for (const struct member *other = members; other < members + member_count; other++) {
		if (!same_file(member, other))
			continue;
		last = &other->entry;
		data = last->size ? last : data;
		links += !is_replaced(other);
	}
	PROMISE(!path_resolve(KERNEL_PATH(member->entry.name), 0, &path));
	PROMISE(path.inode->i_size == data->size && path.inode->i_nlink == links);
	PROMISE(!data->size || !memcmp(files_contents(path.inode), data->data, data->size));
	PROMISE(path.inode->i_mode == (last->mode & (S_IFMT | S_IALLUGO)));
	path_put(&path);
}

/* Zeros come first, so that the first page ends, and is given back, in the input's middle. */
static int unpack(struct trace_span input)
{
	size_t length = trace_span_length(input), zeros = PAGE_SIZE - length / 2;
	int err;

	ASAN_UNPOISON_MEMORY_REGION(memory, sizeof(memory));
	memset(memory, 0, zeros);
	memcpy(memory + zeros, input.at, length);
	released = memory;
	archive_end = memory + zeros + length;
	ASAN_POISON_MEMORY_REGION(archive_end, memory + sizeof(memory) - archive_end);
	err = initramfs_unpack(virt_to_phys(memory), zeros + length);
	PROMISE(archive_end - released < (long)PAGE_SIZE);
	return err;
}

void fuzz(struct trace_span input)
{
	size_t length = trace_span_length(input);
	long live = port_live_allocations;
	unsigned allocations;
	int err;

	if (length > INPUT_MAX)
		return;
	files_mount();
	port_failing_allocation = UINT_MAX;
	err = unpack(input);
	allocations = UINT_MAX - port_failing_allocation;
	port_failing_allocation = 0;
	if (!err)
		fuzz_accepted();
	if (list_plain_members(input)) {
		PROMISE(!err);
		for (size_t i = 0; i < member_count; i++) {
			if (!is_replaced(&members[i]))
				check_member(&members[i]);
		}
	}
	files_unmount();

	files_mount();
	port_failing_allocation = 1 + length % allocations;
	unpack(input);
	port_failing_allocation = 0;
	files_unmount();
	PROMISE(port_live_allocations == live);
}

/* From tests/host/support.h, whose headers clash with the kernel's. */
uint32_t random_below(uint32_t limit);
void random_seed(uint64_t seed);

size_t LLVMFuzzerMutate(u8 *data, size_t size, size_t room);

#define ANY(array) (array)[random_below(ARRAY_SIZE(array))]

/* Its names and numbers are few, so that entries meet. `entry` starts as zeros. */
static size_t make_entry(char *entry, size_t room)
{
	static const char *const names[] = { "a",      "b",   "c", "a/b",
					     "b/../c", "/a/", ".", "TRAILER!!!" };
	static const unsigned types[] = { S_IFREG, S_IFDIR, S_IFLNK, S_IFIFO, S_IFCHR };
	bool plain = random_below(4);
	const char *name = plain ? names[random_below(3)] : ANY(names);
	const char *data = random_below(2) ? ANY(names) : "";
	unsigned mode = (plain ? S_IFREG : ANY(types)) | random_below(S_IALLUGO);
	size_t at = snprintf(entry, room, "070701%08x%08x%016x%08x%08x%08zx%032x%08zx%08x%s",
			     (unsigned)random_below(2), mode, 0, 1 + (unsigned)random_below(2), 0,
			     strlen(data), 0, strlen(name) + 1, 0, name);

	at = ALIGN_UP(at + 1, 4);
	return ALIGN_UP(at + snprintf(entry + at, room - at, "%s", data), 4);
}

/* Changing bytes nearly always damages an archive, so most mutations replace whole entries. */
size_t LLVMFuzzerCustomMutator(u8 *data, size_t size, size_t room, unsigned seed)
{
	struct cpio_reader reader = { .data = (char *)data, .size = size };
	struct cpio_entry skipped;
	char entry[256] = "";
	size_t start = 0, end, length;

	random_seed(seed);
	while (random_below(4) && cpio_next(&reader, &skipped) == CPIO_ENTRY)
		start = reader.offset;
	end = random_below(2) && cpio_next(&reader, &skipped) == CPIO_ENTRY ? reader.offset : start;
	length = random_below(4) ? make_entry(entry, sizeof(entry)) : 0;
	if (!random_below(4) || size + length > room)
		return LLVMFuzzerMutate(data, size, room);
	memmove(data + start + length, data + end, size - end);
	memcpy(data + start, entry, length);
	return size - (end - start) + length;
}
