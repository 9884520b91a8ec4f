/* Mapping an ELF program, and the interpreter that it names, into a new address space. */
#include "exec.h"

#include <kernel/elf_check.h>
#include <kernel/file.h>
#include <kernel/printk.h>
#include <kernel/string.h>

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
	const char *name; /* for messages */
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

	*elf = (struct elf_file){ .name = name, .file = file };
	elf->object = file->ops->mmap ? file->ops->mmap(file, &(struct map_request){ 0 }) : NULL;
	if (!elf->object || IS_ERR(elf->object))
		return refuse(name, "its filesystem cannot map it");
	size = vm_object_size(elf->object);
	vm_object_read(elf->object, 0, &elf->header, sizeof(elf->header));
	if (memcmp(&elf->header, ELF_MAGIC, ELF_MAGIC_SIZE) != 0)
		return refuse(name, "it is not an ELF file");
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

static int map_region(struct mm_struct *mm, const struct vma *model)
{
	int err;

	if (model->start == model->end)
		return 0;
	mm_lock(mm);
	err = vma_check_limits(mm, model, 0) ?: vma_map(mm, model);
	if (!err && model->object)
		fault_in_resident(mm, model, model->start,
				  min(model->end, model->start + PREMAP_MAX));
	mm_unlock(mm);
	return err;
}

/* A segment is the file's pages, then zeroes from wherever in a page the file's part ends. */
static int map_segment(struct mm_struct *mm, const struct elf_file *elf,
		       const struct elf_segment *segment, unsigned long bias)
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
		if (!layout->start_code)
			layout->start_code = start;
		layout->end_code = start + segment->filesz;
	}
	layout->start_data = start;
	layout->end_data = start + segment->filesz;
}

/* Maps a file with @bias added to its addresses, and describes the result. */
static int elf_map(struct mm_struct *mm, const struct elf_file *elf, unsigned long bias,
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
	layout->start_brk = bias + elf->summary.end;
	*image = (struct elf_image){
		.entry = bias + elf->header.entry,
		.program_headers = bias + elf->summary.program_headers,
		.program_header_count = elf->header.phnum,
		.executable_stack = elf->summary.executable_stack,
	};
	return 0;
}

/* The interpreter is placed as mmap() would place it, so the libraries come to lie below it. */
static int map_interpreter(struct exec *exec, const struct elf_file *elf)
{
	const struct elf_summary *summary = &elf->summary;
	size_t size = summary->end - summary->start;
	bool relocatable = elf->header.type == ET_DYN;
	unsigned long bias = 0;
	struct mm_layout layout = { 0 };
	struct elf_image image;
	bool fits;
	int err;

	mm_lock(exec->mm);
	if (relocatable)
		bias = ALIGN_DOWN(MMAP_TOP - size - summary->start, summary->alignment);
	fits = vma_range_is_free(exec->mm, bias + summary->start, bias + summary->end);
	mm_unlock(exec->mm);
	if (!fits)
		return refuse(elf->name, "it would lie on top of the program");
	err = elf_map(exec->mm, elf, bias, &image, &layout);
	if (err)
		return err;
	exec->interpreter_base = bias;
	exec->start = image.entry;
	return 0;
}

/* An interpreter's own PT_INTERP means nothing. */
static int load_interpreter(struct exec *exec, const char *path, const char *program)
{
	struct elf_file elf;
	struct file *file;
	int err = file_open_exec(path, &file);

	/* The errno alone would send the user looking for the program. */
	if (err == -ENOENT)
		pr_warn("exec: cannot run %s: its interpreter %s is missing", program, path);
	if (err)
		return err;
	err = elf_read(&elf, file, path);
	if (!err)
		err = map_interpreter(exec, &elf);
	if (err == -ENOEXEC)
		err = READ_ONCE(file->f_inode->i_size) < (s64)sizeof(elf.header) ? -EIO : -ELIBBAD;
	kfree(elf.segments);
	file_put(file);
	return err;
}

static int load_named_interpreter(struct exec *exec, const struct elf_file *program)
{
	const struct elf_segment *segment = program->summary.interpreter;
	size_t size = segment->filesz;
	char *path;
	int err;

	if (size < sizeof("/") || size > PATH_MAX)
		return refuse(program->name, "its interpreter's name is empty, or too long");
	path = kzalloc(size);
	if (!path)
		return -ENOMEM;
	vm_object_read(program->object, (loff_t)segment->offset, path, size);
	if (path[size - 1])
		err = refuse(program->name, "its interpreter's name is not terminated");
	else
		err = load_interpreter(exec, path, program->name);
	kfree(path);
	return err;
}

int exec_load_elf(struct exec *exec, const char *name)
{
	struct mm_struct *mm = exec->mm;
	struct elf_file elf;
	int err = elf_read(&elf, exec->bprm.file, name);

	if (!err) {
		bool relocatable = elf.header.type == ET_DYN;
		unsigned long bias = relocatable ? ALIGN_UP(PIE_BASE, elf.summary.alignment) : 0;

		err = elf_map(mm, &elf, bias, &exec->image, &mm->layout);
		mm->brk = mm->start_brk;
		exec->start = exec->image.entry;
	}
	if (!err && elf.summary.interpreter)
		err = load_named_interpreter(exec, &elf);
	kfree(elf.segments);
	return err;
}
