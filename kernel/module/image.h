/*
 * A module's file: checking it, laying it out and relocating it. These are pure functions that need
 * nothing of the kernel, so they also build on the host. They never write to the file, so what
 * image_open() has checked stays true. Each returns NULL, or the reason for refusing the file.
 */
#ifndef KERNEL_MODULE_IMAGE_H
#define KERNEL_MODULE_IMAGE_H

#include <kernel/elf_check.h>
#include <stddef.h>
#include <uapi/elf_object.h>

#define IMAGE_SECTIONS_MAX 4096
#define IMAGE_SIZE_MAX (64UL << 20) /* of the file, and of what it takes in memory */

/* In memory, each part has whole pages, so that it can have rights of its own. */
enum image_part {
	IMAGE_CODE,
	IMAGE_CONSTANTS,
	IMAGE_VARIABLES,
	IMAGE_PARTS
};

struct image {
	const char *file;
	const struct elf_section *sections;
	unsigned int section_count;
	const char *section_names;
	const struct elf_symbol *symbols;
	size_t symbol_count;
	const char *symbol_names;

	/* Offsets in memory. The last part ends at part_start[IMAGE_PARTS]. */
	size_t part_start[IMAGE_PARTS + 1];
	uint32_t section_start[IMAGE_SECTIONS_MAX];

	char reason[160];
};

/* `file` is aligned to 8 bytes. */
const char *image_open(struct image *image, const void *file, size_t size);

/* IMAGE_PARTS for one that is not loaded. */
enum image_part image_part_of(const struct elf_section *section);

/* The number of the loaded section of that name, or 0. */
unsigned int image_section_named(const struct image *image, const char *name);

/* The text after "TAG=" in .modinfo, or NULL. */
const char *image_info(const struct image *image, const char *tag);

/* Whether the symbol lies in a loaded section, and if so its offset in memory. */
bool image_symbol_offset(const struct image *image, const struct elf_symbol *symbol,
			 size_t *offset);

/*
 * Fills zeroed `memory` with the image as it would run at the address `base`. `imports` has, by
 * symbol number, the address of each symbol that the file leaves undefined.
 */
const char *image_place(struct image *image, char *memory, uint64_t base, const uint64_t *imports);

#endif
