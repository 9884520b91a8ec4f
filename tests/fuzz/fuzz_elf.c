/*
 * The input is the start of a program, and from HEAD_SIZE on of its interpreter. Zeros follow each
 * up to its section table, so a short input can stand for a file of any size. The real loader maps
 * them into an address space that only checks what it is asked to do.
 */
#include "../../kernel/process/exec.h"
#include "fuzz.h"
#include <kernel/elf_check.h>
#include <kernel/file.h>
#include <kernel/string.h>

#define HEAD_SIZE 1024
#define REGIONS_MAX (4 * ELF_SEGMENTS_MAX)

struct vm_object {
	struct trace_span head;
	struct inode inode;
	struct file file;
	int opened;
};

struct page *zero_page = (struct page *)PAGE_ARRAY_BASE;
static struct vm_object program, interpreter;
static struct vma regions[REGIONS_MAX];
static size_t region_count;

loff_t vm_object_size(const struct vm_object *object)
{
	return object->inode.i_size;
}

size_t vm_object_read(struct vm_object *object, loff_t pos, void *buf, size_t len)
{
	size_t present = trace_span_length(object->head);

	PROMISE(pos >= 0 && pos <= vm_object_size(object));
	len = min_t(size_t, len, vm_object_size(object) - pos);
	memset(buf, 0, len);
	if ((size_t)pos < present)
		memcpy(buf, object->head.at + pos, min_t(size_t, len, present - pos));
	return len;
}

static struct vm_object *object_of(struct file *file, struct map_request *request)
{
	(void)request;
	return container_of(file, struct vm_object, file);
}

static void make_file(struct vm_object *object, struct trace_span *input)
{
	static const struct file_ops ops = { .mmap = object_of };
	size_t length = min_t(size_t, trace_span_length(*input), HEAD_SIZE);
	struct elf_header header = { 0 };

	memcpy(&header, input->at, min(length, sizeof(header)));
	*object = (struct vm_object){
		.head = { input->at, input->at + length },
		.inode = { .i_size = max_t(u64, length, header.shoff % VM_OBJECT_MAX_SIZE) },
		.file = { .ops = &ops, .f_inode = &object->inode },
	};
	input->at += length;
}

int file_open_exec(const char *name, struct file **file)
{
	PROMISE(strlen(name) < PATH_MAX);
	if (trace_span_empty(interpreter.head))
		return -ENOENT;
	interpreter.opened++;
	*file = &interpreter.file;
	return 0;
}

void file_put(struct file *file)
{
	object_of(file, NULL)->opened--;
}

void mm_unlock(struct mm_struct *mm)
{
	mutex_unlock(&mm->lock);
}

static void check_range(const struct mm_struct *mm, unsigned long start, unsigned long end)
{
	PROMISE(mm->lock.owner);
	PROMISE(start % PAGE_SIZE == 0 && end % PAGE_SIZE == 0);
	PROMISE(USER_START <= start && start < end && end <= MMAP_TOP);
}

int vma_check_limits(struct mm_struct *mm, const struct vma *model, size_t freed)
{
	check_range(mm, model->start, model->end);
	PROMISE(!freed);
	return 0;
}

int vma_map(struct mm_struct *mm, const struct vma *model)
{
	check_range(mm, model->start, model->end);
	if (model->object)
		PROMISE(vma_index(model, model->end - 1) <=
			(vm_object_size(model->object) - 1UL) / PAGE_SIZE);
	PROMISE(region_count < REGIONS_MAX);
	regions[region_count++] = *model;
	return 0;
}

static bool overlaps(unsigned long start, unsigned long end)
{
	for (size_t i = 0; i < region_count; i++) {
		if (regions[i].start < end && start < regions[i].end)
			return true;
	}
	return false;
}

bool vma_range_is_free(struct mm_struct *mm, unsigned long start, unsigned long end)
{
	check_range(mm, start, end);
	return !overlaps(start, end);
}

void fault_in_resident(struct mm_struct *mm, const struct vma *vma, unsigned long start,
		       unsigned long end)
{
	check_range(mm, start, end);
	PROMISE(vma->start <= start && end <= vma->end);
}

int mm_write(struct mm_struct *mm, unsigned long address, const void *buf, size_t len)
{
	(void)buf;
	PROMISE(!mm->lock.owner && address % PAGE_SIZE + len <= PAGE_SIZE);
	PROMISE(!len || overlaps(address, address + len));
	return 0;
}

void fuzz(struct trace_span input)
{
	struct mm_struct mm = { 0 };
	struct exec exec = { .bprm.file = &program.file, .mm = &mm };

	make_file(&program, &input);
	make_file(&interpreter, &input);
	region_count = 0;
	if (!exec_load_elf(&exec, "fuzz")) {
		fuzz_accepted();
		PROMISE(overlaps(exec.start, exec.start + 1));
		PROMISE(overlaps(exec.image.entry, exec.image.entry + 1));
		PROMISE(mm.brk % PAGE_SIZE == 0 && mm.brk > exec.image.entry && mm.brk < MMAP_TOP);
	}
	PROMISE(!interpreter.opened && !mm.lock.owner);
}
