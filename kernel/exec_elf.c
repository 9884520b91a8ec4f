/* Mapping an ELF program into a new address space. */
#include "exec_internal.h"

#include <kernel/elf_check.h>
#include <kernel/file.h>
#include <kernel/printk.h>

/* Where a position-independent program goes. Addresses are not randomised, so runs repeat. */
#define PIE_BASE 0x555555554000UL

/*
 * This much of each segment is mapped at once, without copying. That is cheaper than the faults it
 * saves, and lets a probe read a string constant that the program passes on without touching.
 */
#define PREMAP_MAX (4 * MiB)

_Static_assert(ELF_PAGE_SIZE == PAGE_SIZE && ELF_ADDRESS_MIN == USER_START, "the checks' limits");
_Static_assert(PIE_BASE + ELF_ADDRESS_MAX + GiB < MMAP_TOP, "any program that passes must fit");

/* A file that has passed the checks. */
struct elf_file {
	struct file *file;
	struct vm_object *object;
	struct elf_header header;
	struct elf_segment *segments;
	struct elf_summary summary;
};

static int refuse(const char *name, const char *problem)
{
	pr_warn("exec: cannot run %s: %s", name, problem);
	return -ENOEXEC;
}

/* The caller frees elf->segments, even after a failure. */
static int elf_read(struct elf_file *elf, struct file *file, const char *name)
{
	const char *problem;
	size_t table_size;
	loff_t size;

	*elf = (struct elf_file){ .file = file };
	elf->object = file->ops->mmap ? file->ops->mmap(file) : NULL;
	if (!elf->object || IS_ERR(elf->object))
		return refuse(name, "its filesystem cannot map it");
	size = vm_object_size(elf->object);
	vm_object_read(elf->object, 0, &elf->header, sizeof(elf->header));
	problem = elf_check_header(&elf->header, size);
	if (problem)
		return refuse(name, problem);

	table_size = elf->header.phnum * sizeof(*elf->segments);
	elf->segments = kzalloc(table_size);
	if (!elf->segments)
		return -ENOMEM;
	vm_object_read(elf->object, (loff_t)elf->header.phoff, elf->segments, table_size);
	problem = elf_check_segments(&elf->header, elf->segments, size, &elf->summary);
	return problem ? refuse(name, problem) : 0;
}

static u8 prot_of(const struct elf_segment *segment)
{
	return (segment->flags & PF_R ? PROT_READ : 0) | (segment->flags & PF_W ? PROT_WRITE : 0) |
	       (segment->flags & PF_X ? PROT_EXEC : 0);
}

static int map_region(struct mm *mm, const struct vma *model)
{
	int err;

	if (model->start == model->end)
		return 0;
	mm_lock(mm);
	err = vma_map(mm, model);
	if (!err && model->object)
		fault_in_resident(mm, model, model->start,
				  min(model->end, model->start + PREMAP_MAX));
	mm_unlock(mm);
	return err;
}

/* A segment is the file's pages, then zeroes from wherever in a page the file's part ends. */
static int map_segment(struct mm *mm, const struct elf_file *elf, const struct elf_segment *segment,
		       unsigned long bias)
{
	unsigned long start = bias + segment->vaddr;
	unsigned long file_end = start + segment->filesz;
	struct vma contents = {
		.start = ALIGN_DOWN(start, PAGE_SIZE),
		.end = segment->filesz ? PAGE_ALIGN(file_end) : ALIGN_DOWN(start, PAGE_SIZE),
		.prot = prot_of(segment),
		.max_prot = PROT_ALL,
		.object = elf->object,
		.index = segment->offset / PAGE_SIZE,
		.file = elf->file,
	};
	struct vma zeroes = {
		.start = contents.end,
		.end = PAGE_ALIGN(start + segment->memsz),
		.prot = contents.prot,
		.max_prot = PROT_ALL,
	};
	int err = map_region(mm, &contents);

	if (!err && segment->filesz && segment->memsz > segment->filesz)
		err = mm_write(mm, file_end, page_address(zero_page), contents.end - file_end);
	return err ? err : map_region(mm, &zeroes);
}

static void note_segment(struct mm_layout *layout, const struct elf_segment *segment,
			 unsigned long bias)
{
	unsigned long start = bias + segment->vaddr;

	if (segment->flags & PF_X) {
		if (!layout->code_start)
			layout->code_start = start;
		layout->code_end = start + segment->filesz;
	}
	layout->data_start = start;
	layout->data_end = start + segment->filesz;
}

/* Maps a file with @bias added to its addresses, and describes the result. */
static int elf_map(struct mm *mm, const struct elf_file *elf, unsigned long bias,
		   struct elf_image *image, struct mm_layout *layout)
{
	for (unsigned int i = 0; i < elf->header.phnum; i++) {
		const struct elf_segment *segment = &elf->segments[i];

		if (segment->type != PT_LOAD || !segment->memsz)
			continue;

		int err = map_segment(mm, elf, segment, bias);

		if (err)
			return err == -ENOMEM ? err : -ENOEXEC; /* the file has just shrunk */
		note_segment(layout, segment, bias);
	}
	layout->brk_start = bias + elf->summary.end;
	*image = (struct elf_image){
		.entry = bias + elf->header.entry,
		.program_headers = bias + elf->summary.program_headers,
		.program_header_count = elf->header.phnum,
		.executable_stack = elf->summary.executable_stack,
	};
	return 0;
}

int exec_load_elf(struct exec *exec, const char *name)
{
	struct mm *mm = exec->mm;
	struct elf_file elf;
	int err = elf_read(&elf, exec->file, name);

	if (!err && elf.summary.interpreter)
		err = refuse(name, "it is dynamically linked; link it with -static");
	if (!err) {
		bool relocatable = elf.header.type == ET_DYN;
		unsigned long bias = relocatable ? ALIGN_UP(PIE_BASE, elf.summary.alignment) : 0;

		err = elf_map(mm, &elf, bias, &exec->image, &mm->layout);
		mm->brk = mm->layout.brk_start;
	}
	kfree(elf.segments);
	return err;
}
