/* The input is an initramfs. As in the kernel, the memory behind the reader is taken away. */
#include "../../fs/initramfs/cpio.h"
#include "fuzz.h"
#include <sanitizer/asan_interface.h>
#include <string.h>

void fuzz(struct trace_span input)
{
	struct trace_span archive = fuzz_copy(input);
	struct cpio_reader reader = { .data = archive.at, .size = trace_span_length(archive) };
	struct cpio_entry entry;
	enum cpio_result result;
	size_t passed = 0;

	while ((result = cpio_next(&reader, &entry)) == CPIO_ENTRY) {
		PROMISE(reader.offset > passed && reader.offset <= reader.size);
		PROMISE(entry.name > archive.at + passed && *entry.name);
		PROMISE(entry.name + strlen(entry.name) < entry.data);
		PROMISE(entry.data + entry.size <= archive.at + reader.offset);
		passed = reader.offset;
		ASAN_POISON_MEMORY_REGION(archive.at, passed);
	}
	if (result == CPIO_DAMAGED)
		PROMISE(reader.error && reader.offset <= reader.size);
	else
		PROMISE(reader.offset == reader.size && !reader.in_archive);
	if (result == CPIO_END && passed)
		fuzz_accepted();
	fuzz_release(archive);
}
