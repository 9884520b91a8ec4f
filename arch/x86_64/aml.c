/*
 * Just enough of ACPI's machine language to power off. Firmware writes \_S5 as a package of
 * constants, named or returned at once by a method, so this needs no interpreter.
 */
#include "x86.h"

#include <kernel/string.h>

#define NAME_SIZE 4

enum aml_opcode {
	AML_ZERO = 0x00,
	AML_ONE = 0x01,
	AML_BYTE = 0x0a,
	AML_WORD = 0x0b,
	AML_DWORD = 0x0c,
	AML_QWORD = 0x0e,
	AML_PACKAGE = 0x12,
	AML_VAR_PACKAGE = 0x13,
	AML_RETURN = 0xa4,
	AML_ONES = 0xff,
};

/* `at` may pass `end`, where there is nothing to take. */
struct cursor {
	const u8 *at, *end;
};

static int take(struct cursor *cursor)
{
	return cursor->at++ < cursor->end ? cursor->at[-1] : -1;
}

/* Returns a constant's lowest byte, or -1 for anything else. */
static int take_integer(struct cursor *cursor)
{
	static const u8 sizes[] = {
		[AML_BYTE] = 1, [AML_WORD] = 2, [AML_DWORD] = 4, [AML_QWORD] = 8
	};
	int opcode = take(cursor), value;

	if (opcode == AML_ZERO || opcode == AML_ONE || opcode == AML_ONES)
		return opcode;
	if (opcode < 0 || opcode > AML_QWORD || !sizes[opcode])
		return -1;
	value = take(cursor);
	cursor->at += sizes[opcode] - 1;
	return value;
}

static bool read_package(struct cursor cursor, u8 types[2])
{
	int opcode = take(&cursor), length, count, first, second;

	if (opcode != AML_PACKAGE && opcode != AML_VAR_PACKAGE)
		return false;
	length = take(&cursor);
	if (length < 0)
		return false;
	cursor.at += length >> 6; /* the rest of the length */
	count = opcode == AML_PACKAGE ? take(&cursor) : take_integer(&cursor);
	first = take_integer(&cursor);
	second = count > 1 ? take_integer(&cursor) : first;
	if (count < 1 || first < 0 || second < 0)
		return false;
	types[0] = first;
	types[1] = second;
	return true;
}

bool aml_find_power_off(const u8 *aml, const u8 *end, u8 types[2])
{
	for (; end - aml > NAME_SIZE; aml++) {
		struct cursor named = { aml + NAME_SIZE, end };
		struct cursor method = { named.at + 1, end }; /* past its flags */

		if (*aml != '_' || memcmp(aml, "_S5_", NAME_SIZE) != 0)
			continue;
		if (read_package(named, types) ||
		    (take(&method) == AML_RETURN && read_package(method, types)))
			return true;
	}
	return false;
}
