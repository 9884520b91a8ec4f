/*
 * Code for the functions of strings. A string is padded with zeros, so much can be done a word at a
 * time; and the helper that reads the kernel's strings measures and cuts those in scratch memory.
 */
#include <dtrace/d_emit.h>

#define EACH_BYTE(byte) (0x0101010101010101ULL * (byte))
#define DIGITS_MAX 19

static void emit_wide(struct generator *g, int op, enum reg reg, uint64_t value)
{
	emit_constant(g, R4, value);
	emit_alu_reg(g, op, reg, R4);
}

/* Brings R0 into 0..most, as a signed number. */
static void clamp(struct generator *g, int most)
{
	struct label not_below = { 0 }, not_above = { 0 };

	emit_jump(g, BPF_JSGE, R0, 0, &not_below);
	emit_constant(g, R0, 0);
	place_label(g, &not_below);
	emit_jump(g, BPF_JSLE, R0, most, &not_above);
	emit_constant(g, R0, most);
	place_label(g, &not_above);
}

/* Copies at most R0 bytes, or all that fit if R0 is negative or more, of the string at R3. */
static void read_limited(struct generator *g, enum bpf_helper_id helper, int offset, int size)
{
	struct label fits = { 0 };

	emit_jump(g, BPF_JLT, R0, size, &fits);
	emit_constant(g, R0, size - 1);
	place_label(g, &fits);
	emit_address(g, R2, R0, 1);
	emit_zeros(g, offset, size);
	emit_address(g, R1, SCRATCH, offset);
	emit_call(g, helper);
}

static void copy_whole(struct generator *g, int offset, int size)
{
	emit_constant(g, R0, size - 1);
	read_limited(g, BPF_FUNC_probe_read_kernel_str, offset, size);
}

static void measure(struct generator *g, int string, int size)
{
	int spare = take_scratch(g, size);

	emit_address(g, R1, SCRATCH, spare);
	emit_constant(g, R2, size);
	emit_address(g, R3, SCRATCH, string);
	emit_call(g, BPF_FUNC_probe_read_kernel_str);
	emit_alu(g, BPF_SUB, R0, 1);
	release_scratch(g, spare);
}

static void gen_read(struct generator *g, const struct node *call, int offset, int size)
{
	int address = gen_temporary(g, call->left, 0);

	if (call->left->next)
		gen_integer(g, call->left->next);
	else
		emit_constant(g, R0, call->extent ? call->extent : (uint32_t)size);
	emit_load(g, R3, SCRATCH, address);
	read_limited(g,
		     call->op == FUNCTION_COPYINSTR ? BPF_FUNC_probe_read_user_str
						    : BPF_FUNC_probe_read_kernel_str,
		     offset, size);
	emit_read_check(g, address, call->position);
}

static void gen_join(struct generator *g, const struct node *call, int offset, int size)
{
	int first_size = (int)call->left->type.size, second_size = (int)call->left->next->type.size;
	int first = gen_temporary(g, call->left, second_size);
	int second = gen_temporary(g, call->left->next, 0);

	measure(g, first, first_size);
	clamp(g, first_size - 1);
	emit_address(g, R1, SCRATCH, first);
	emit_alu_reg(g, BPF_ADD, R1, R0);
	emit_constant(g, R2, second_size);
	emit_address(g, R3, SCRATCH, second);
	emit_call(g, BPF_FUNC_probe_read_kernel_str);
	emit_address(g, R3, SCRATCH, first);
	copy_whole(g, offset, size);
}

/* R0 = the word at `position` if that is not negative, and otherwise that plus the word at `end`.
 */
static void load_position(struct generator *g, int position, int end)
{
	struct label known = { 0 };

	emit_load(g, R0, SCRATCH, position);
	emit_jump(g, BPF_JSGE, R0, 0, &known);
	emit_load(g, R1, SCRATCH, end);
	emit_alu_reg(g, BPF_ADD, R0, R1);
	place_label(g, &known);
}

/* A negative start counts from the end, and a negative length leaves that many off the end. */
static void gen_substring(struct generator *g, const struct node *call, int offset, int size)
{
	const struct node *length_node = call->left->next->next;
	int string = gen_temporary(g, call->left, 0), start = gen_temporary(g, call->left->next, 0);
	int length = length_node ? gen_temporary(g, length_node, 0) : 0;
	int rest = take_scratch(g, WORD);

	measure(g, string, size);
	emit_store(g, SCRATCH, rest, R0);
	load_position(g, start, rest);
	emit_load(g, R1, SCRATCH, rest);
	emit_alu_reg(g, BPF_SUB, R1, R0);
	emit_store(g, SCRATCH, rest, R1);
	emit_alu_reg(g, BPF_MOV, R2, R0);
	clamp(g, size - 1);
	emit_alu_reg(g, BPF_SUB, R2, R0); /* what lies before the string's start is lost */
	emit_address(g, R3, SCRATCH, string);
	emit_alu_reg(g, BPF_ADD, R3, R0);
	load_position(g, length_node ? length : rest, rest);
	emit_alu_reg(g, BPF_ADD, R0, R2);
	clamp(g, size - 1);
	read_limited(g, BPF_FUNC_probe_read_kernel_str, offset, size);
}

/* Leaves the top bit of each byte of `reg` set if that byte of R1 is from `least` to 127. */
static void mark_at_least(struct generator *g, enum reg reg, int least)
{
	emit_alu_reg(g, BPF_MOV, reg, R1);
	emit_wide(g, BPF_AND, reg, EACH_BYTE(0x7f));
	emit_wide(g, BPF_ADD, reg, EACH_BYTE(0x80 - least));
}

/* R0 = 1 in each byte where R1 is not 0, and 0 in the others. */
static void mark_used_bytes(struct generator *g)
{
	mark_at_least(g, R0, 1);
	emit_alu_reg(g, BPF_OR, R0, R1);
	emit_wide(g, BPF_AND, R0, EACH_BYTE(0x80));
	emit_alu(g, BPF_RSH, R0, 7);
}

static void gen_case_change(struct generator *g, const struct node *call, int offset, int size)
{
	int first = call->op == FUNCTION_TOUPPER ? 'a' : 'A';

	gen_stored(g, call->left, offset, size);
	for (int at = offset; at < offset + size; at += WORD) {
		emit_load(g, R1, SCRATCH, at);
		mark_at_least(g, R0, first);
		mark_at_least(g, R2, first + 'z' - 'a' + 1);
		emit_alu_reg(g, BPF_OR, R2, R1);
		emit_alu(g, BPF_XOR, R2, -1);
		emit_alu_reg(g, BPF_AND, R0, R2);
		emit_wide(g, BPF_AND, R0, EACH_BYTE(0x80));
		emit_alu(g, BPF_RSH, R0, 2); /* to the bit that tells the cases apart */
		emit_alu_reg(g, BPF_XOR, R1, R0);
		emit_store(g, SCRATCH, at, R1);
	}
}

/* Writes all the digits, and a '-' before the first that counts, then copies from the right place.
 */
static void gen_decimal(struct generator *g, const struct node *call, int offset, int size)
{
	int value = gen_temporary(g, call->left, 0), text = take_scratch(g, size);

	emit_zeros(g, text, size);
	emit_load(g, R1, SCRATCH, value);
	emit_alu_reg(g, BPF_MOV, R4, R1);
	emit_alu(g, BPF_ARSH, R4, 63);
	emit_alu_reg(g, BPF_XOR, R1, R4);
	emit_alu_reg(g, BPF_SUB, R1, R4);
	emit_constant(g, R0, DIGITS_MAX - 1);
	for (int at = DIGITS_MAX; at > 0; at--) {
		emit_alu_reg(g, BPF_MOV, R2, R1);
		emit_alu(g, BPF_MOD, R2, 10);
		emit_alu(g, BPF_ADD, R2, '0');
		emit(g, BPF_STX | BPF_MEM | BPF_B, SCRATCH, R2, text + at, 0);
		emit_alu(g, BPF_DIV, R1, 10);
		emit_alu_reg(g, BPF_MOV, R2, R1);
		emit_alu(g, BPF_NEG, R2, 0);
		emit_alu(g, BPF_RSH, R2, 63);
		emit_alu_reg(g, BPF_SUB, R0, R2);
	}
	clamp(g, DIGITS_MAX - 1);
	emit_address(g, R3, SCRATCH, text);
	emit_alu_reg(g, BPF_ADD, R3, R0);
	emit_set(g, BPF_B, R3, 0, '-');
	emit_alu(g, BPF_ADD, R4, 1);
	emit_alu_reg(g, BPF_ADD, R3, R4);
	copy_whole(g, offset, size);
}

static void gen_words(struct generator *g, const struct node *call, int offset, int size)
{
	int address = gen_temporary(g, call->left, 0),
	    length = gen_temporary(g, call->left->next, 0);
	int text = take_scratch(g, size);

	emit_load(g, R0, SCRATCH, length);
	emit_alu(g, BPF_SUB, R0, 1); /* the last word's NUL */
	clamp(g, size - 1);
	emit_store(g, SCRATCH, length, R0);
	emit_address(g, R1, SCRATCH, text);
	emit_alu_reg(g, BPF_MOV, R2, R0);
	emit_load(g, R3, SCRATCH, address);
	emit_call(g, BPF_FUNC_probe_read_user);
	emit_read_check(g, address, call->position);
	for (int at = text; at < text + size; at += WORD) {
		emit_load(g, R1, SCRATCH, at);
		mark_used_bytes(g);
		emit_wide(g, BPF_XOR, R0, EACH_BYTE(1));
		emit_alu(g, BPF_MUL, R0, ' ');
		emit_alu_reg(g, BPF_OR, R1, R0);
		emit_store(g, SCRATCH, at, R1);
	}
	emit_load(g, R0, SCRATCH, length);
	emit_address(g, R3, SCRATCH, text);
	read_limited(g, BPF_FUNC_probe_read_kernel_str, offset, size);
}

void gen_string_call(struct generator *g, const struct node *call, int offset)
{
	int size = (int)call->type.size, used = g->scratch_used;

	switch (call->op) {
	case FUNCTION_STRJOIN:
		gen_join(g, call, offset, size);
		break;
	case FUNCTION_SUBSTR:
		gen_substring(g, call, offset, size);
		break;
	case FUNCTION_TOUPPER:
	case FUNCTION_TOLOWER:
		gen_case_change(g, call, offset, size);
		break;
	case FUNCTION_LLTOSTR:
		gen_decimal(g, call, offset, size);
		break;
	case FUNCTION_CHARACTER:
		gen_integer(g, call->left);
		emit_alu(g, BPF_AND, R0, UINT8_MAX);
		emit_store(g, SCRATCH, offset, R0);
		break;
	case FUNCTION_WORDS:
		gen_words(g, call, offset, size);
		break;
	default:
		gen_read(g, call, offset, size);
	}
	release_scratch(g, used);
}

/*
 * At each place in the string, from R2 and counted by R3, compares the bytes that the pattern has.
 * The result goes through memory, so that the verifier finds all ways out of the loop alike.
 */
static void gen_search(struct generator *g, const struct node *call)
{
	int size = (int)call->left->type.size, pattern_size = (int)call->left->next->type.size;
	int string = gen_temporary(g, call->left, pattern_size);
	int pattern = gen_temporary(g, call->left->next, 0), mask = take_scratch(g, pattern_size);
	int result = take_scratch(g, WORD), loop;
	bool wants_other = call->op == FUNCTION_LAST_OTHER;
	struct label next = { 0 }, done = { 0 };

	for (int i = 0; i < pattern_size; i += WORD) {
		emit_load(g, R1, SCRATCH, pattern + i);
		mark_used_bytes(g);
		emit_alu(g, BPF_MUL, R0, UINT8_MAX);
		emit_store(g, SCRATCH, mask + i, R0);
	}
	emit_set(g, BPF_DW, SCRATCH, result, -1);
	emit_alu_reg(g, BPF_MOV, R2, SCRATCH);
	emit_constant(g, R3, 0);
	loop = (int)g->count;
	if (wants_other) {
		emit(g, BPF_LDX | BPF_MEM | BPF_B, R1, R2, string, 0);
		emit_jump(g, BPF_JEQ, R1, 0, &done);
	}
	emit_constant(g, R0, 0);
	for (int i = 0; i < pattern_size; i += WORD) {
		emit_load(g, R1, R2, string + i);
		emit_load(g, R4, SCRATCH, pattern + i);
		emit_alu_reg(g, BPF_XOR, R1, R4);
		emit_load(g, R4, SCRATCH, mask + i);
		emit_alu_reg(g, BPF_AND, R1, R4);
		emit_alu_reg(g, BPF_OR, R0, R1);
	}
	emit_jump(g, wants_other ? BPF_JEQ : BPF_JNE, R0, 0, &next);
	emit_store(g, SCRATCH, result, R3);
	if (call->op == FUNCTION_INDEX)
		emit_goto(g, &done);
	place_label(g, &next);
	emit(g, BPF_LDX | BPF_MEM | BPF_B, R1, R2, string, 0);
	emit_jump(g, BPF_JEQ, R1, 0, &done);
	emit_alu(g, BPF_ADD, R2, 1);
	emit_alu(g, BPF_ADD, R3, 1);
	emit(g, BPF_JMP | BPF_JLT | BPF_K, R3, R0, loop - (int)g->count - 1, size);
	place_label(g, &done);
	emit_load(g, R0, SCRATCH, result);
}

void gen_integer_of_string(struct generator *g, const struct node *call)
{
	int used = g->scratch_used;

	if (call->op == FUNCTION_STRLEN) {
		measure(g, gen_temporary(g, call->left, 0), (int)call->left->type.size);
	} else if (call->op == FUNCTION_FIRST) {
		gen_condition(g, call->left);
		emit_wrap(g, (struct d_type)INTEGER(1, true));
	} else {
		gen_search(g, call);
	}
	release_scratch(g, used);
}
