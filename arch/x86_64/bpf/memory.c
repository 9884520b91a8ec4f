/* Translating BPF's loads, stores and atomic operations, and look-ups in arrays. */
#include "jit.h"
#include <arch/layout.h>

#define KEY_REGISTER 2
#define KEY_SIZE 4

void jit_load_imm64(struct jit *jit, const struct bpf_insn *insn)
{
	uint64_t low = (uint32_t)insn[0].imm, high = (uint32_t)insn[1].imm;
	uint64_t value = high << 32 | low;

	if (insn->src == BPF_PSEUDO_MAP_IDX)
		value = (uintptr_t)jit->code->maps[low];
	else if (insn->src == BPF_PSEUDO_MAP_IDX_VALUE)
		value = (uintptr_t)jit->code->maps[low]->values + high;
	jit_note(jit, insn->dst, JIT_CONSTANT, value);
}

/*
 * Probe context must not fault, so a function does the load. Gives the register with the bytes, and
 * leaves r0 to r5 as they were.
 */
static struct x86_operand load_guarded(struct jit *jit, struct x86_operand from, unsigned int size)
{
	for (int reg = 0; reg <= BPF_ARGUMENTS; reg++)
		x86_push(&jit->out, jit_registers[reg]);
	x86_op(&jit->out, 8, X86_LEA, RDI, from);
	x86_set(&jit->out, RSI, size);
	jit_call_helper(jit, BPF_FUNC_guarded_load);
	x86_move(&jit->out, 8, R11, RAX);
	for (int reg = BPF_ARGUMENTS; reg >= 0; reg--)
		x86_pop(&jit->out, jit_registers[reg]);
	return x86_in(R11);
}

void jit_load(struct jit *jit, const struct bpf_insn *insn)
{
	/* By whether the sign is extended, and by the size. */
	static const uint16_t opcodes[2][9] = {
		{ [1] = X86_MOVZX8, [2] = X86_MOVZX16, [4] = X86_LOAD, [8] = X86_LOAD },
		{ [1] = X86_MOVSX8, [2] = X86_MOVSX16, [4] = X86_MOVSX32 },
	};
	struct x86_operand from = jit_address(jit, insn->src, insn->offset);
	bool is_signed = BPF_MODE(insn->code) == BPF_MEMSX;
	unsigned int size = bpf_access_size(insn->code);

	if (jit->code->facts[insn - jit->code->insns].guarded)
		from = load_guarded(jit, from, size);
	x86_op(&jit->out, is_signed || size == 8 ? 8 : 4, opcodes[is_signed][size],
	       jit_write(jit, insn->dst), from);
}

/* The machine cannot fetch with AND, OR or XOR, so this loops around CMPXCHG, which uses RAX. */
static void fetch_and_combine(struct x86_code *out, int size, enum x86_arithmetic op,
			      struct x86_operand word, enum x86_register src)
{
	size_t again;

	x86_move(out, 8, R10, RAX);
	if (word.reg == RAX)
		word.reg = R10;
	x86_op(out, size, X86_LOAD, RAX, word);
	again = out->size;
	x86_move(out, 8, R11, RAX);
	x86_arithmetic(out, size, op, x86_in(R11), src == RAX ? R10 : src);
	x86_byte(out, X86_LOCK);
	x86_op(out, size, X86_CMPXCHG, R11, word);
	x86_jump(out, X86_NOT_EQUAL, again);
	if (src != RAX) {
		x86_move(out, 8, src, RAX);
		x86_move(out, 8, RAX, R10);
	}
}

static void combine(struct jit *jit, const struct bpf_insn *insn, int size, struct x86_operand word)
{
	struct jit_source src = jit_source(jit, insn, true, size);

	x86_byte(&jit->out, X86_LOCK);
	if (src.is_imm)
		x86_arithmetic_imm(&jit->out, size, jit_operation(insn->imm), word, src.imm);
	else
		x86_arithmetic(&jit->out, size, jit_operation(insn->imm), word, src.reg);
}

static void fetch(struct jit *jit, const struct bpf_insn *insn, int size, struct x86_operand word)
{
	enum x86_register src = jit_read(jit, insn->src);
	struct x86_code *out = &jit->out;

	if (insn->imm == BPF_CMPXCHG) {
		jit_modify(jit, 0);
		x86_byte(out, X86_LOCK);
		x86_op(out, size, X86_CMPXCHG, src, word);
		x86_move(out, size, RAX, RAX); /* on success, its upper half was left as it was */
		return;
	}
	if (insn->imm == BPF_XCHG) {
		x86_op(out, size, X86_XCHG, src, word);
	} else if (insn->imm == (BPF_ADD | BPF_FETCH)) {
		x86_byte(out, X86_LOCK);
		x86_op(out, size, X86_XADD, src, word);
	} else {
		fetch_and_combine(out, size, jit_operation(BPF_OP(insn->imm)), word, src);
	}
	jit_write(jit, insn->src);
}

void jit_store(struct jit *jit, const struct bpf_insn *insn)
{
	int size = bpf_access_size(insn->code);
	struct x86_operand to;
	struct jit_source src;

	jit->word.known = false;
	if (BPF_MODE(insn->code) == BPF_ATOMIC) {
		to = jit_address(jit, insn->dst, insn->offset);
		(insn->imm & BPF_FETCH ? fetch : combine)(jit, insn, size, to);
		return;
	}
	to = jit_unread_address(jit, insn->dst, insn->offset);
	src = jit_source(jit, insn, BPF_CLASS(insn->code) == BPF_STX, size);
	jit->word.known = src.is_imm && to.reg == RBP && size >= KEY_SIZE;
	jit->word.offset = to.offset;
	jit->word.value = src.imm;
	if (to.reg == RBP && jit->no_stack)
		return;
	if (src.is_imm)
		x86_store_imm(&jit->out, size, to, src.imm);
	else
		x86_op(&jit->out, size, X86_STORE, src.reg, to);
}

/* RAX = the address of this CPU's copy of the value at `first`, plus RAX if `indexed`. */
static void locate_value(struct x86_code *out, const struct bpf_map_shape *map, uintptr_t first,
			 bool indexed)
{
	x86_set(out, indexed ? RDI : RAX, first);
	if (indexed)
		x86_arithmetic(out, 8, X86_ADD, x86_in(RAX), RDI);
	if (map->type == BPF_MAP_TYPE_PERCPU_ARRAY) {
		x86_load_gs32(out, RDI, CPU_ID);
		x86_multiply_imm(out, 8, RDI, RDI, (int32_t)map->cpu_stride);
		x86_arithmetic(out, 8, X86_ADD, x86_in(RAX), RDI);
	}
}

static void look_up_constant(struct jit *jit, const struct bpf_map_shape *map, uint32_t key)
{
	uintptr_t value = (uintptr_t)map->values + key * map->stride;

	if (key >= map->max_entries)
		jit_note(jit, 0, JIT_CONSTANT, 0);
	else if (map->type == BPF_MAP_TYPE_ARRAY)
		jit_note(jit, 0, JIT_CONSTANT, value);
	else
		locate_value(&jit->out, map, value, false);
}

static void look_up_variable(struct x86_code *out, const struct bpf_map_shape *map,
			     struct x86_operand key)
{
	x86_op(out, KEY_SIZE, X86_LOAD, RSI, key);
	x86_multiply_imm(out, 8, RAX, RSI, (int32_t)map->stride);
	locate_value(out, map, (uintptr_t)map->values, true);
	x86_set(out, RDI, 0);
	x86_arithmetic_imm(out, KEY_SIZE, X86_CMP, x86_in(RSI), (int32_t)map->max_entries);
	x86_op(out, 8, X86_CMOV + X86_ABOVE_EQUAL, RAX, x86_in(RDI));
}

bool jit_array_lookup(struct jit *jit, const struct bpf_map_shape *map)
{
	struct x86_operand key;

	if (!map || (map->type != BPF_MAP_TYPE_ARRAY && map->type != BPF_MAP_TYPE_PERCPU_ARRAY) ||
	    map->stride > INT32_MAX || map->cpu_stride > INT32_MAX)
		return false;
	key = jit_unread_address(jit, KEY_REGISTER, 0);
	if (jit->word.known && key.reg == RBP && key.offset == jit->word.offset)
		look_up_constant(jit, map, jit->word.value);
	else
		look_up_variable(&jit->out, map, jit_address(jit, KEY_REGISTER, 0));
	return true;
}
