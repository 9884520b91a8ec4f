/* Code that does from elsewhere what one instruction of the kernel's image does in its place. */
#include "decode.h"
#include <arch/extable.h>
#include <arch/probes.h>
#include <arch/site.h>
#include <kernel/string.h>

#define PUSH_OPCODE 0x68
#define SHORT_JMP_OPCODE 0xeb
#define GROUP_5 0xff /* its field `reg` chooses among these: */
#define CALL_INDIRECT 2
#define CALL_FAR 3
#define JMP_INDIRECT 4
#define REX_B 0x01
#define SP 4

struct output {
	u8 *code;
	uintptr_t address; /* at which it will run */
	size_t length;
};

static void put(struct output *out, const void *bytes, size_t length)
{
	memcpy(out->code + out->length, bytes, length);
	out->length += length;
}

static void put_with_word(struct output *out, u8 opcode, u32 word)
{
	put(out, &opcode, 1);
	put(out, &word, sizeof(word));
}

static void put_branch(struct output *out, u8 opcode, uintptr_t target)
{
	put_with_word(out, opcode, target - (out->address + out->length + SITE_SIZE));
}

static s32 word_at(const u8 *bytes)
{
	s32 word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

/* Gives the copy's ModRM. An operand that is relative to %rip keeps its target. */
static u8 *put_copy(struct output *out, const u8 *bytes, const struct instruction *found,
		    uintptr_t address)
{
	u8 *modrm = out->code + out->length + found->modrm_at;
	uintptr_t moved = out->address + out->length - address;

	put(out, bytes, found->length);
	if (found->modrm_at && (*modrm & 0xc7) == 5)
		memcpy(modrm + 1, &(u32){ word_at(modrm + 1) - moved }, sizeof(u32));
	return modrm;
}

/* Traps and halts, LOOP and JRCXZ, XBEGIN, and calls that the pushed address would disturb. */
static bool must_stay(const u8 *bytes, const struct instruction *found)
{
	static const u8 opcodes[] = { 0xcc, 0xcd, 0xcf, 0xf1, 0xf4, 0xe0, 0xe1, 0xe2, 0xe3 };
	const u8 *modrm = bytes + found->modrm_at;
	unsigned operation = *modrm >> 3 & 7;

	if (found->map)
		return found->map == 1 && found->opcode == 0x0b;
	if (found->opcode == GROUP_5 && operation == CALL_INDIRECT)
		return (*modrm & 7) == SP && !(found->rex & REX_B) &&
		       (*modrm >> 6 == 3 || (modrm[1] & 7) == SP);
	return (found->opcode == GROUP_5 && operation == CALL_FAR) ||
	       (found->opcode == 0xc7 && operation) ||
	       memchr(opcodes, found->opcode, sizeof(opcodes));
}

size_t instruction_length(const u8 *bytes)
{
	struct instruction found;

	return instruction_decode(bytes, INSTRUCTION_MAX, &found) ? found.length : 0;
}

/* A call pushes the address after its own place, so no stack ever leads back into the copy. */
bool instruction_displace(const u8 *bytes, uintptr_t address, u8 *code, uintptr_t code_address)
{
	struct output out = { code, code_address, 0 };
	struct instruction found;
	uintptr_t next;
	unsigned opcode;

	if (!instruction_decode(bytes, INSTRUCTION_MAX, &found) || must_stay(bytes, &found) ||
	    extable_covers(address))
		return false;
	next = address + found.length;
	opcode = found.map << 8 | found.opcode;
	if (found.map < 2 && found.opcode >> 4 == (found.map ? 8 : 7)) {
		put(&out, "\x0f", 1);
		put_branch(&out, 0x80 | (found.opcode & 0xf),
			   next + (found.map ? word_at(bytes + found.length - 4)
					     : (s8)bytes[found.length - 1]));
	} else if (opcode == SHORT_JMP_OPCODE) {
		next += (s8)bytes[found.length - 1];
	} else if (opcode == SITE_JMP_OPCODE || opcode == CALL_OPCODE) {
		if (opcode == CALL_OPCODE)
			put_with_word(&out, PUSH_OPCODE, next);
		next += word_at(bytes + found.length - 4);
	} else if (opcode == GROUP_5 && (bytes[found.modrm_at] >> 3 & 7) == CALL_INDIRECT) {
		put_with_word(&out, PUSH_OPCODE, next);
		*put_copy(&out, bytes, &found, address) ^= (CALL_INDIRECT ^ JMP_INDIRECT) << 3;
	} else {
		put_copy(&out, bytes, &found, address);
	}
	put_branch(&out, SITE_JMP_OPCODE, next);
	return true;
}
