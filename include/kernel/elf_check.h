/*
 * Deciding whether an ELF file can be loaded. These are pure functions that need nothing of the
 * kernel, so they also build on the host. Each returns NULL, or the reason for refusing the file.
 */
#ifndef KERNEL_ELF_CHECK_H
#define KERNEL_ELF_CHECK_H

#include <stdbool.h>
#include <uapi/elf.h>

#define ELF_PAGE_SIZE 4096UL
#define ELF_SEGMENTS_MAX 128

/* Where a program that is not relocatable may lie; one that is may be at most as large. */
#define ELF_ADDRESS_MIN 0x10000UL
#define ELF_ADDRESS_MAX 0x200000000000UL

/* Addresses are as linked. */
struct elf_summary {
	uint64_t start, end;	  /* of all the loadable segments, in whole pages */
	uint64_t alignment;	  /* the largest that one of them asks for */
	uint64_t program_headers; /* where they are in memory, or 0 if they are not loaded */
	const struct elf_segment *interpreter;
	bool executable_stack;
};

/* On success, the file holds header->phnum program headers at header->phoff. */
const char *elf_check_header(const struct elf_header *header, uint64_t file_size);

/* @header must have passed. On success, loadable segments are in order and within the file. */
const char *elf_check_segments(const struct elf_header *header, const struct elf_segment *segments,
			       uint64_t file_size, struct elf_summary *summary);

#endif
