/*
 * An entry is a six-character magic number, thirteen fields of eight hexadecimal digits, a name
 * and the data. The name and the data are each padded to a multiple of four bytes.
 */
#include "cpio.h"

#include <stdbool.h>

enum field {
	FIELD_INO,
	FIELD_MODE,
	FIELD_UID,
	FIELD_GID,
	FIELD_NLINK,
	FIELD_MTIME,
	FIELD_SIZE,
	FIELD_DEV_MAJOR,
	FIELD_DEV_MINOR,
	FIELD_RDEV_MAJOR,
	FIELD_RDEV_MINOR,
	FIELD_NAME_SIZE,
	FIELD_CHECKSUM,
	FIELD_COUNT,
};

#define MAGIC_PLAIN "070701"
#define MAGIC_SUMMED "070702"
#define MAGIC_SIZE 6
#define FIELD_DIGITS 8
#define HEADER_SIZE (MAGIC_SIZE + FIELD_COUNT * FIELD_DIGITS)
#define ALIGNMENT 4
#define TRAILER "TRAILER!!!"

static const char *const compressed_magics[] = {
	"\x1f\x8b",	    /* gzip */
	"\xfd\x37zXZ",	    /* xz */
	"\x28\xb5\x2f\xfd", /* zstd */
	"BZh",		    /* bzip2 */
};

static bool starts_with(const char *data, size_t size, const char *prefix)
{
	for (size_t i = 0; prefix[i]; i++) {
		if (i == size || data[i] != prefix[i])
			return false;
	}
	return true;
}

static size_t padded(size_t size)
{
	return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static const char *check_magic(const char *header, size_t left)
{
	if (starts_with(header, left, MAGIC_PLAIN) || starts_with(header, left, MAGIC_SUMMED))
		return NULL;
	for (size_t i = 0; i < sizeof(compressed_magics) / sizeof(*compressed_magics); i++) {
		if (starts_with(header, left, compressed_magics[i]))
			return "it is compressed, and only plain cpio is supported";
	}
	return "not a cpio header in the newc format";
}

static bool parse_field(const char *digits, uint32_t *value)
{
	*value = 0;
	for (int i = 0; i < FIELD_DIGITS; i++) {
		char c = digits[i];

		if (c >= '0' && c <= '9')
			*value = *value << 4 | (uint32_t)(c - '0');
		else if (c >= 'a' && c <= 'f')
			*value = *value << 4 | (uint32_t)(c - 'a' + 10);
		else if (c >= 'A' && c <= 'F')
			*value = *value << 4 | (uint32_t)(c - 'A' + 10);
		else
			return false;
	}
	return true;
}

static uint32_t checksum(const char *data, size_t size)
{
	uint32_t sum = 0;

	for (size_t i = 0; i < size; i++)
		sum += (unsigned char)data[i];
	return sum;
}

/* Returns what is wrong with the entry at reader->offset, or NULL after moving past it. */
static const char *parse_entry(struct cpio_reader *reader, struct cpio_entry *entry)
{
	const char *header = reader->data + reader->offset;
	size_t left = reader->size - reader->offset;
	const char *error = check_magic(header, left);
	uint32_t fields[FIELD_COUNT];
	size_t name_size, data_start, end;

	if (error)
		return error;
	if (left < HEADER_SIZE)
		return "it ends inside a header";
	for (size_t i = 0; i < FIELD_COUNT; i++) {
		if (!parse_field(header + MAGIC_SIZE + i * FIELD_DIGITS, &fields[i]))
			return "a header field is not a hexadecimal number";
	}
	name_size = fields[FIELD_NAME_SIZE];
	if (name_size > left - HEADER_SIZE)
		return "it ends inside a file's name";
	if (name_size == 0 || !header[HEADER_SIZE] || header[HEADER_SIZE + name_size - 1])
		return "a file's name is empty or not terminated";
	data_start = padded(HEADER_SIZE + name_size);
	if (data_start > left)
		data_start = left;
	if (fields[FIELD_SIZE] > left - data_start)
		return "it ends inside a file's data";

	*entry = (struct cpio_entry){
		.name = header + HEADER_SIZE,
		.data = header + data_start,
		.size = fields[FIELD_SIZE],
		.ino = fields[FIELD_INO],
		.mode = fields[FIELD_MODE],
		.uid = fields[FIELD_UID],
		.gid = fields[FIELD_GID],
		.nlink = fields[FIELD_NLINK],
		.mtime = fields[FIELD_MTIME],
		.dev_major = fields[FIELD_DEV_MAJOR],
		.dev_minor = fields[FIELD_DEV_MINOR],
		.rdev_major = fields[FIELD_RDEV_MAJOR],
		.rdev_minor = fields[FIELD_RDEV_MINOR],
	};
	/* Writers sum only regular files, and leave 0 for the rest. */
	if (starts_with(header, left, MAGIC_SUMMED) && fields[FIELD_CHECKSUM] &&
	    fields[FIELD_CHECKSUM] != checksum(entry->data, entry->size))
		return "a file's checksum is wrong";

	end = padded(data_start + entry->size);
	reader->offset += end < left ? end : left;
	return NULL;
}

static bool is_trailer(const char *name)
{
	return starts_with(name, sizeof(TRAILER), TRAILER) && !name[sizeof(TRAILER) - 1];
}

enum cpio_result cpio_next(struct cpio_reader *reader, struct cpio_entry *entry)
{
	for (;;) {
		while (!reader->in_archive && reader->offset < reader->size &&
		       !reader->data[reader->offset])
			reader->offset++;
		if (reader->offset < reader->size)
			reader->error = parse_entry(reader, entry);
		else if (reader->in_archive)
			reader->error = "it ends before its trailer";
		else
			return CPIO_END;
		if (reader->error)
			return CPIO_DAMAGED;

		reader->in_archive = !is_trailer(entry->name);
		if (reader->in_archive)
			return CPIO_ENTRY;
		reader->archive++;
	}
}
