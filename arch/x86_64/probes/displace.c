/* Code that does from elsewhere what one instruction does in its place. */
#include "decode.h"
#include <arch/probes.h>
#include <arch/site.h>
#include <kernel/string.h>

#define PUSH_OPCODE 0x68
#define SHORT_JCC_OPCODE 0x70 /* plus the condition */
#define LOOP_OPCODE 0xe0      /* and the next three: LOOPE, LOOP and JRCXZ */
#define SHORT_JMP_OPCODE 0xeb
#define GROUP_5 0xff /* its field `reg` chooses among these: */
#define CALL_INDIRECT 2
#define CALL_FAR 3
#define PUSH_OPERAND 6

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

static void put_jump(struct output *out, uintptr_t target)
{
	long distance = (long)(target - (out->address + out->length + SITE_SIZE));

	if (distance == (s32)distance) {
		put_with_word(out, SITE_JMP_OPCODE, distance);
	} else {
		put(out, "\xff\x25\0\0\0\0", 6); /* jmp *0(%rip) */
		put(out, &target, sizeof(target));
	}
}

/* movl $word, offset(%rsp) */
static void put_stack_store(struct output *out, u8 offset, u32 word)
{
	put(out, "\xc7\x44\x24", 3);
	put_with_word(out, offset, word);
}

static s32 word_at(const u8 *bytes)
{
	s32 word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

/* An operand that is relative to %rip keeps its target. Returns false if that is out of reach. */
static bool put_copy(struct output *out, const u8 *bytes, const struct instruction *found,
		     uintptr_t address)
{
	u8 *modrm = out->code + found->modrm_at;
	long distance;

	put(out, bytes, found->length);
	if (!found->modrm_at || (*modrm & 0xc7) != 5)
		return true;
	distance = word_at(modrm + 1) + (long)(address - out->address);
	memcpy(modrm + 1, &distance, sizeof(s32));
	return distance == (s32)distance;
}

/* What the output ends with so far is a short branch's opcode. */
static void put_choice(struct output *out, uintptr_t next, uintptr_t target)
{
	size_t start = ++out->length;

	put_jump(out, next);
	out->code[start - 1] = out->length - start;
	put_jump(out, target);
}

/* Traps and halts, far calls, and XBEGIN. */
static bool must_stay(const u8 *bytes, const struct instruction *found)
{
	static const u8 opcodes[] = { 0xcc, 0xcd, 0xcf, 0xf1, 0xf4 };
	unsigned operation = bytes[found->modrm_at] >> 3 & 7;

	if (found->map)
		return found->map == 1 && found->opcode == 0x0b;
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
	const u8 *end;
	uintptr_t next;
	unsigned opcode;
	bool reached = true;

	if (!instruction_decode(bytes, INSTRUCTION_MAX, &found) || must_stay(bytes, &found))
		return false;
	end = bytes + found.length;
	next = address + found.length;
	opcode = found.map << 8 | found.opcode;
	if (opcode >> 4 == 0x18) {
		put(&out, &(u8){ SHORT_JCC_OPCODE | (opcode & 0xf) }, 1);
		put_choice(&out, next, next + word_at(end - 4));
	} else if ((opcode & ~0xfu) == SHORT_JCC_OPCODE || (opcode & ~3u) == LOOP_OPCODE) {
		if (memchr(bytes, PREFIX_ADDRESS_SIZE, found.length - 2))
			put(&out, &(u8){ PREFIX_ADDRESS_SIZE }, 1);
		put(&out, &found.opcode, 1);
		put_choice(&out, next, next + (s8)end[-1]);
	} else if (opcode == SHORT_JMP_OPCODE) {
		put_jump(&out, next + (s8)end[-1]);
	} else if (opcode == SITE_JMP_OPCODE || opcode == CALL_OPCODE) {
		if (opcode == CALL_OPCODE)
			put_with_word(&out, PUSH_OPCODE, next);
		if (opcode == CALL_OPCODE && (long)next != (s32)next)
			put_stack_store(&out, 4, next >> 32);
		put_jump(&out, next + word_at(end - 4));
	} else if (opcode == GROUP_5 && (bytes[found.modrm_at] >> 3 & 7) == CALL_INDIRECT) {
		/* Pushing the target first reads it as the call would, even through %rsp. */
		reached = put_copy(&out, bytes, &found, address);
		code[found.modrm_at] ^= (CALL_INDIRECT ^ PUSH_OPERAND) << 3;
		put(&out, "\xff\x34\x24", 3); /* push (%rsp) */
		put_stack_store(&out, 8, next);
		put_stack_store(&out, 12, next >> 32);
		put(&out, "\xc3", 1); /* ret */
	} else {
		reached = put_copy(&out, bytes, &found, address);
		put_jump(&out, next);
	}
	return reached;
}
