/* A length decoder, from the opcode maps of Intel's manual, volume 2, appendix A. */
#include "decode.h"

/*
 * What follows each opcode:
 *
 *   -  nothing        b  1 byte         w  2 bytes       e  3 bytes       d  4 bytes
 *   z  2 or 4 bytes   v  2, 4 or 8      o  an address    m  ModRM         x  (no such opcode)
 *   B  ModRM and b    Z  ModRM and z    g  ModRM, and b or z if it is TEST
 *   p  (a prefix)     r  (REX)          V  (VEX, EVEX)   1, 2, 3  (an escape to that map)
 */
/* clang-format off */
static const char maps[2][256] = {
	"mmmmbzxxmmmmbzx1" "mmmmbzxxmmmmbzxx" "mmmmbzpxmmmmbzpx" "mmmmbzpxmmmmbzpx"
	"rrrrrrrrrrrrrrrr" "----------------" "xxVmppppzZbB----" "bbbbbbbbbbbbbbbb"
	"BZxBmmmmmmmmmmmm" "----------x-----" "oooo----bz------" "bbbbbbbbvvvvvvvv"
	"BBw-VVBZe-w--bx-" "mmmmxxx-mmmmmmmm" "bbbbbbbbddxb----" "p-pp--gg------mm",

	"mmmmx-----x-xm-B" "mmmmmmmmmmmmmmmm" "mmmmxxxxmmmmmmmm" "------x-2x3xxxxx"
	"mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "BBBBmmm-mmmmmmmm"
	"dddddddddddddddd" "mmmmmmmmmmmmmmmm" "---mBmxx---mBmmm" "mmmmmmmmmmBmmmmm"
	"mmBmBBBm--------" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm",
};
/* clang-format on */

#define PREFIX_OPERAND_SIZE 0x66
#define REX_W 0x08
#define VEX_2 0xc5
#define VEX_3 0xc4

struct decoder {
	const uint8_t *code;
	size_t size, at; /* `at` may pass `size`, and the bytes there read as 0 */
	bool short_operand, short_address;
};

static uint8_t next(struct decoder *decoder)
{
	return decoder->at++ < decoder->size ? decoder->code[decoder->at - 1] : 0;
}

static char form_of(const struct instruction *found)
{
	if (found->map < 2)
		return maps[found->map][found->opcode];
	return found->map == 3 ? 'B' : 'm';
}

/* Takes all up to the opcode, and that. */
static char take_opcode(struct decoder *decoder, struct instruction *found)
{
	char form;

	for (;;) {
		found->opcode = next(decoder);
		form = form_of(found);
		if (form != 'p' && form != 'r')
			break;
		found->rex = form == 'r' ? found->opcode : 0; /* it counts only if it is last */
		decoder->short_operand |= found->opcode == PREFIX_OPERAND_SIZE;
		decoder->short_address |= found->opcode == PREFIX_ADDRESS_SIZE;
	}
	if (form == 'V') {
		uint8_t first = next(decoder);

		found->map = found->opcode == VEX_2 ? 1 : first & 7;
		decoder->at += found->opcode == VEX_2 ? 0 : found->opcode == VEX_3 ? 1 : 2;
		found->opcode = next(decoder);
		return found->map ? form_of(found) : 'x';
	}
	for (; form >= '1' && form <= '3'; form = form_of(found)) {
		found->map = form - '0';
		found->opcode = next(decoder);
	}
	return form;
}

/* Takes ModRM, SIB and the displacement. Gives the field `reg`. */
static unsigned take_operand(struct decoder *decoder)
{
	uint8_t modrm = next(decoder), mode = modrm >> 6, base = modrm & 7;

	if (mode != 3 && base == 4)
		base = next(decoder) & 7;
	if (mode == 1)
		decoder->at += 1;
	else if (mode == 2 || (mode == 0 && base == 5))
		decoder->at += 4;
	return modrm >> 3 & 7;
}

static size_t immediate_size(const struct decoder *decoder, const struct instruction *found,
			     char form)
{
	size_t operand = decoder->short_operand && !(found->rex & REX_W) ? 2 : 4;

	switch (form) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
		return 2;
	case 'e':
		return 3;
	case 'd':
		return 4;
	case 'z':
	case 'Z':
		return operand;
	case 'v':
		return found->rex & REX_W ? 8 : operand;
	case 'o':
		return decoder->short_address ? 4 : 8;
	default:
		return 0;
	}
}

bool instruction_decode(const uint8_t *code, size_t size, struct instruction *found)
{
	struct decoder decoder = { .code = code,
				   .size = size < INSTRUCTION_MAX ? size : INSTRUCTION_MAX };
	char form;

	*found = (struct instruction){ 0 };
	form = take_opcode(&decoder, found);
	if (form == 'm' || form == 'B' || form == 'Z' || form == 'g') {
		found->modrm_at = (uint8_t)decoder.at;
		if (take_operand(&decoder) < 2 && form == 'g')
			form = found->opcode & 1 ? 'z' : 'b';
	}
	decoder.at += immediate_size(&decoder, found, form);
	found->length = (uint8_t)decoder.at;
	return form != 'x' && !(form >= '1' && form <= '3') && decoder.at <= decoder.size;
}
