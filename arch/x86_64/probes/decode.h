/* The length and the parts of an instruction in 64-bit mode. */
#ifndef X86_DECODE_H
#define X86_DECODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define INSTRUCTION_MAX 15
#define PREFIX_ADDRESS_SIZE 0x67

struct instruction {
	uint8_t length;
	uint8_t map; /* of opcodes: 0, then 1 after 0F, 2 after 0F 38 and 3 after 0F 3A */
	uint8_t opcode;
	uint8_t rex;
	uint8_t modrm_at; /* 0 if it has none */
};

/* Reads at most `size` bytes. Returns false if they do not start with a whole instruction. */
bool instruction_decode(const uint8_t *code, size_t size, struct instruction *found);

#endif
