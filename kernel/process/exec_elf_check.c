/* Validation of ELF files. Every field is untrusted, so no sum is formed before it is bounded. */
#include <kernel/elf_check.h>
#include <stddef.h>

#define ALIGNMENT_MAX (1UL << 30)

static bool fits(uint64_t start, uint64_t size, uint64_t limit)
{
	return start <= limit && size <= limit - start;
}

const char *elf_check_header(const struct elf_header *header, uint64_t file_size)
{
	if (file_size < sizeof(*header))
		return "the file ends within its ELF header";
	if (header->class != ELFCLASS64)
		return "it is not a 64-bit program";
	if (header->data != ELFDATA2LSB)
		return "it is not little-endian";
	if (header->machine != EM_X86_64)
		return "it is not for x86_64";
	if (header->type != ET_EXEC && header->type != ET_DYN)
		return "it is not an executable";
	if (header->phentsize != sizeof(struct elf_segment))
		return "its program headers have the wrong size";
	if (!header->phnum || header->phnum > ELF_SEGMENTS_MAX)
		return "it has no program headers, or too many";
	if (!fits(header->phoff, header->phnum * sizeof(struct elf_segment), file_size))
		return "its program headers lie past the end of the file";
	return NULL;
}

static const char *check_loadable(const struct elf_segment *segment, uint64_t lowest,
				  uint64_t file_size)
{
	if (segment->filesz > segment->memsz)
		return "a segment is larger in the file than in memory";
	if (segment->filesz && !fits(segment->offset, segment->filesz, file_size))
		return "a segment lies past the end of the file";
	if (segment->vaddr < lowest || !fits(segment->vaddr, segment->memsz, ELF_ADDRESS_MAX))
		return "a segment lies outside the addresses that a program may use";
	if (segment->filesz && (segment->vaddr - segment->offset) % ELF_PAGE_SIZE)
		return "a segment's address and offset are not aligned alike";
	if ((segment->align & (segment->align - 1)) || segment->align > ALIGNMENT_MAX)
		return "a segment's alignment is impossible";
	return NULL;
}

static void summarise_loadable(const struct elf_header *header, const struct elf_segment *segment,
			       struct elf_summary *summary)
{
	if (!summary->end)
		summary->start = segment->vaddr & ~(ELF_PAGE_SIZE - 1);
	summary->end = (segment->vaddr + segment->memsz + ELF_PAGE_SIZE - 1) & ~(ELF_PAGE_SIZE - 1);
	if (segment->align > summary->alignment)
		summary->alignment = segment->align;
	if (header->phoff >= segment->offset && header->phoff - segment->offset < segment->filesz)
		summary->program_headers = segment->vaddr + (header->phoff - segment->offset);
}

const char *elf_check_segments(const struct elf_header *header, const struct elf_segment *segments,
			       uint64_t file_size, struct elf_summary *summary)
{
	uint64_t lowest = header->type == ET_EXEC ? ELF_ADDRESS_MIN : 0;
	uint64_t previous_end = 0;
	bool entry_found = false;

	*summary = (struct elf_summary){ .alignment = ELF_PAGE_SIZE };
	for (const struct elf_segment *segment = segments; segment < segments + header->phnum;
	     segment++) {
		if (segment->type == PT_INTERP && !summary->interpreter)
			summary->interpreter = segment;
		if (segment->type == PT_GNU_STACK)
			summary->executable_stack = segment->flags & PF_X;
		if (segment->type != PT_LOAD || (!segment->memsz && !segment->filesz))
			continue;

		const char *problem = check_loadable(segment, lowest, file_size);

		if (problem)
			return problem;
		if (segment->vaddr < previous_end)
			return "its segments overlap, or are out of order";
		previous_end = segment->vaddr + segment->memsz;
		summarise_loadable(header, segment, summary);
		if ((segment->flags & PF_X) && header->entry - segment->vaddr < segment->memsz)
			entry_found = true;
	}
	if (!summary->end)
		return "it has nothing to load";
	if (!entry_found)
		return "its entry point is not in its code";
	if (summary->interpreter &&
	    !fits(summary->interpreter->offset, summary->interpreter->filesz, file_size))
		return "its interpreter's name lies past the end of the file";
	return NULL;
}
