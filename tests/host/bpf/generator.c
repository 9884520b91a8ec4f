/*
 * Random programs that are meant to be safe, and only just: a bound is often the largest that fits,
 * so that a small mutation breaks it.
 *
 * Between statements every register holds a number, apart from those that an enclosing statement
 * has taken. Those that must outlast a nested block are among r6 to r9.
 */
#include "machine.h"

#define FUNCTIONS_MAX 4
#define STATEMENTS_MAX 12 /* of a program */
#define INPUT_SIZE (TASK_ARGUMENT * 8)
#define FP BPF_FRAME_POINTER
#define PICK(...) \
	((const int[]){ __VA_ARGS__ })[random_below(TRACE_COUNT(((int[]){ __VA_ARGS__ })))]

/* Every function's frame. The scratch area is written first, and holds only numbers. */
enum {
	SCRATCH_SIZE = 32,
	SCRATCH = -32,
	CONTEXT_SLOT = -40,
	CALLER_SLOT = -48,
	SPILL_SLOT = -56,
	LOOSE_SLOT = -64 /* read, and written only now and then */
};
enum {
	ANY_REGISTER = 0x3ff,
	LASTING = 0x3c0
};

static struct generator {
	struct program *program;
	unsigned int taken; /* a bit for each register */
	int recent;	    /* the register last picked: chains of operations make odd ranges */
	int statements_left, function;

	/* From this function to the next: all directly, or all through the same helper. */
	uint32_t calls[STATEMENTS_MAX], call_count;
	int32_t called_by, calls_by;
} g;

static void block(void);

static bool one_in(uint32_t count)
{
	return !random_below(count);
}

static uint32_t put(int code, int dst, int src, int offset, int32_t imm)
{
	return emit(g.program, code, dst, src, offset, imm);
}

static void with_imm(int op, int dst, int32_t imm)
{
	put(BPF_ALU64 | op | BPF_K, dst, 0, 0, imm);
}

static void with_reg(int op, int dst, int src)
{
	put(BPF_ALU64 | op | BPF_X, dst, src, 0, 0);
}

static int any_of(unsigned int registers)
{
	int reg = one_in(3) ? (int)random_below(FP) : g.recent;

	while (!(registers & ~g.taken & 1U << reg))
		reg = random_below(FP);
	return g.recent = reg;
}

static int any(void)
{
	return any_of(ANY_REGISTER);
}

static int take(unsigned int registers)
{
	int reg = any_of(registers);

	g.taken |= 1U << reg;
	return reg;
}

static int size_code(int size)
{
	return size == 8 ? BPF_DW : size == 4 ? BPF_W : size == 2 ? BPF_H : BPF_B;
}

static int aligned_offset(int room, int size)
{
	return size * (one_in(3) ? room / size - 1 : (int)random_below(room / size));
}

static void load(int dst, int base, int offset, int size)
{
	put(BPF_LDX | size_code(size) | (size < 8 && one_in(3) ? BPF_MEMSX : BPF_MEM), dst, base,
	    offset, 0);
}

static void load_input(int reg)
{
	load(reg, FP, CONTEXT_SLOT, 8);
	load(reg, reg, aligned_offset(INPUT_SIZE, 8), 8);
}

static void fill(int reg)
{
	int size = PICK(1, 2, 4, 8, 8);

	if (one_in(3))
		load_input(reg);
	else if (one_in(2))
		load(reg, FP, SCRATCH + aligned_offset(SCRATCH_SIZE, size), size);
	else if (one_in(3))
		emit_imm64(g.program, reg, 0, random_number());
	else
		put(PICK(BPF_ALU, BPF_ALU64) | BPF_MOV, reg, 0, 0, (int32_t)random_number());
}

static void give_back(int reg)
{
	g.taken &= ~(1U << reg);
	fill(reg);
}

static void arithmetic(void)
{
	int op =
		PICK(BPF_ADD, BPF_ADD, BPF_SUB, BPF_MUL, BPF_DIV, BPF_MOD, BPF_OR, BPF_AND, BPF_AND,
		     BPF_XOR, BPF_LSH, BPF_RSH, BPF_ARSH, BPF_NEG, BPF_MOV, BPF_MOV, BPF_END);
	int class = PICK(BPF_ALU, BPF_ALU64), src = any(), dst = any();
	bool divides = op == BPF_DIV || op == BPF_MOD;
	int offset = divides && one_in(2);
	int32_t imm = (int32_t)random_number();

	if (op == BPF_LSH || op == BPF_RSH || op == BPF_ARSH)
		imm &= class == BPF_ALU ? 31 : 63;
	if (op == BPF_END)
		put(PICK(BPF_ALU, BPF_ALU | BPF_X, BPF_ALU64) | op, dst, 0, 0, PICK(16, 32, 64));
	else if (op == BPF_NEG)
		put(class | op, dst, 0, 0, 0);
	else if (op == BPF_MOV)
		put(class | op | BPF_X, dst, src, PICK(0, 0, 0, 8, 16, class == BPF_ALU ? 0 : 32),
		    0);
	else if (one_in(2) || (divides && !imm))
		put(class | op | BPF_X, dst, src, offset, 0);
	else
		put(class | op, dst, 0, offset, imm);
}

static void calculation(void)
{
	if (one_in(2))
		with_imm(BPF_AND, any(), (int32_t)random_number());
	for (int left = random_below(4); left >= 0; left--)
		arithmetic();
}

static void branch(void)
{
	int code = PICK(BPF_JMP, BPF_JMP32) | PICK(BPF_JEQ, BPF_JNE, BPF_JSET, BPF_JGT, BPF_JGE,
						   BPF_JLT, BPF_JLE, BPF_JSGT, BPF_JSGE, BPF_JSLT,
						   BPF_JSLE);
	int dst = any();
	uint32_t jump = one_in(3) ? put(code | BPF_X, dst, any(), 0, 0)
				  : put(code, dst, 0, 0, (int32_t)random_number());
	uint32_t over;

	block();
	over = put(PICK(BPF_JMP, BPF_JMP32) | BPF_JA, 0, 0, 0, 0);
	land(g.program, jump);
	arithmetic();
	land(g.program, over);
}

static void loop(void)
{
	int counter = take(LASTING), class = PICK(BPF_JMP, BPF_JMP32);
	int rounds = 1 + random_below(4), start;
	bool up = one_in(2);

	with_imm(BPF_MOV, counter, up ? 0 : rounds);
	start = g.program->count;
	block();
	with_reg(BPF_ADD, any(), counter);
	with_imm(BPF_ADD, counter, up ? 1 : -1);
	put(class | (up ? PICK(BPF_JLT, BPF_JSLT, BPF_JNE) : PICK(BPF_JGT, BPF_JSGT, BPF_JNE)),
	    counter, 0, start - (int)g.program->count - 1, up ? rounds : 0);
	g.taken &= ~(1U << counter);
}

static void spill_and_fill(int reg)
{
	put(BPF_STX | BPF_MEM | BPF_DW, FP, reg, SPILL_SLOT, 0);
	with_imm(BPF_MOV, reg, 0);
	load(reg, FP, SPILL_SLOT, 8);
}

/* Makes sure that `reg` is from 0 to `limit`, or takes the jump that it returns. */
static uint32_t bound(int reg, int limit)
{
	int other = any();

	switch (random_below(7)) {
	case 0:
		put(PICK(BPF_ALU, BPF_ALU64) | BPF_AND, reg, 0, 0, limit);
		return put(BPF_JMP | BPF_JA, 0, 0, 0, 0);
	case 1:
		put(BPF_JMP | BPF_JSGE, reg, 0, 1, 0);
		with_imm(BPF_MOV, reg, 0);
		return put(BPF_JMP | BPF_JSGT, reg, 0, 0, limit);
	case 2:
		put(BPF_ALU | BPF_MOV | BPF_X, reg, reg, 0, 0);
		return put(BPF_JMP32 | BPF_JGT, reg, 0, 0, limit);
	case 3:
		with_imm(BPF_MOV, other, limit);
		return put(BPF_JMP | BPF_JLT | BPF_X, other, reg, 0, 0);
	case 4:
		with_reg(BPF_MOV, other, reg);
		return put(BPF_JMP | BPF_JGT, other, 0, 0, limit);
	case 5:
		put(BPF_JMP | BPF_JLE, reg, 0, 1, limit);
		with_imm(BPF_MOV, reg, limit);
		return put(BPF_JMP | BPF_JA, 0, 0, 0, 0);
	default:
		return put(BPF_JMP | BPF_JGE, reg, 0, 0, limit + 1);
	}
}

static void land_bound(uint32_t jump)
{
	if (BPF_OP(g.program->insns[jump].code) != BPF_JA)
		land(g.program, jump);
}

static void access_at(int base, int offset, int size)
{
	int op = PICK(BPF_ADD, BPF_OR, BPF_AND, BPF_XOR) | PICK(0, BPF_FETCH);

	if (size >= 4 && one_in(3))
		put(BPF_STX | BPF_ATOMIC | size_code(size), base, any(), offset,
		    PICK(op, op, op, BPF_XCHG, g.taken & 1 ? op : BPF_CMPXCHG));
	else if (one_in(2))
		load(any(), base, offset, size);
	else if (one_in(3))
		put(BPF_ST | BPF_MEM | size_code(size), base, 0, offset, (int32_t)random_number());
	else
		put(BPF_STX | BPF_MEM | size_code(size), base, any(), offset, 0);
}

/* One access to the `room` bytes at `base` + `start`, at a fixed or a variable offset. */
static void access(int base, int start, int room)
{
	int size = PICK(1, 1, 2, 4, 8), last = aligned_offset(room, size), index;
	uint32_t skip;

	if (one_in(2)) {
		access_at(base, start + last, size);
		return;
	}
	index = take(ANY_REGISTER);
	if (one_in(2))
		load_input(index);
	skip = bound(index, last / size);
	if (one_in(4))
		spill_and_fill(index);
	if (size > 1 && one_in(2))
		with_imm(BPF_LSH, index, __builtin_ctz(size));
	else if (size > 1)
		with_imm(BPF_MUL, index, size);
	with_reg(BPF_ADD, index, base);
	if (one_in(4))
		spill_and_fill(index);
	access_at(index, start + aligned_offset(room - last, size), size);
	give_back(index);
	land_bound(skip);
}

static void stack_access(void)
{
	if (one_in(4))
		access(FP, LOOSE_SLOT, 8);
	else
		access(FP, SCRATCH, SCRATCH_SIZE);
}

static void pointer_access(void)
{
	int base = take(ANY_REGISTER), start = aligned_offset(MOCK_VALUE_MAX, 8);
	int size = PICK(1, 2, 4, 8);

	if (g.function && one_in(2)) {
		load(base, FP, CALLER_SLOT, 8);
		access(base, 0, SCRATCH_SIZE);
	} else if (one_in(4)) {
		emit_imm64(g.program, base, BPF_PSEUDO_MAP_IDX_VALUE, MAP_CONSTANTS);
		load(any(), base, aligned_offset(mock_maps[MAP_CONSTANTS].value_size, size), size);
	} else {
		emit_imm64(g.program, base, BPF_PSEUDO_MAP_IDX_VALUE,
			   (uint64_t)start << 32 | MAP_GLOBALS);
		access(base, 0, MOCK_VALUE_MAX - start);
	}
	give_back(base);
}

static void point_into_frame(int reg, int offset)
{
	with_reg(BPF_MOV, reg, FP);
	with_imm(BPF_ADD, reg, offset);
}

static void fill_arguments(void)
{
	for (int reg = 1; reg <= BPF_ARGUMENTS; reg++)
		fill(reg);
}

static void call(int32_t helper)
{
	put(BPF_JMP | BPF_CALL, 0, 0, 0, helper);
	fill_arguments();
}

/* Uses the pointer in r0 unless it is null. Either the pointer or a copy of it is checked. */
static void use_result(int room, bool is_reservation)
{
	int base = take(LASTING);
	uint32_t skip;

	with_reg(BPF_MOV, base, 0);
	if (one_in(4))
		spill_and_fill(base);
	skip = put(BPF_JMP | BPF_JEQ, PICK(0, base), 0, 0, 0);
	fill(0);
	if (one_in(2))
		block();
	access(base, 0, room);
	if (is_reservation) {
		with_reg(BPF_MOV, 1, base);
		call(PICK(BPF_FUNC_ringbuf_submit, BPF_FUNC_ringbuf_discard));
	}
	land(g.program, skip);
	fill(0);
	give_back(base);
}

static void look_up(void)
{
	int map = PICK(MAP_ARRAY, MAP_PER_CPU, MAP_HASH), key = SCRATCH + 4 * random_below(4);

	if (one_in(2))
		put(BPF_ST | BPF_MEM | BPF_W, FP, 0, key, random_below(MOCK_ENTRIES + 1));
	if (one_in(4))
		stack_access();
	point_into_frame(2, key);
	emit_imm64(g.program, 1, BPF_PSEUDO_MAP_IDX, map);
	if (one_in(4)) {
		put(BPF_JMP | BPF_JSET, 0, 0, 2, 1);
		emit_imm64(g.program, 1, BPF_PSEUDO_MAP_IDX, MAP_PER_CPU); /* the largest values */
	}
	call(map == MAP_PER_CPU && one_in(2) ? BPF_FUNC_map_lookup_percpu_elem
					     : BPF_FUNC_map_lookup_elem);
	use_result(mock_maps[map].value_size, false);
}

static void reserve(void)
{
	int size = 8 + random_below(24);

	emit_imm64(g.program, 1, BPF_PSEUDO_MAP_IDX, MAP_RING);
	with_imm(BPF_MOV, 2, size);
	call(BPF_FUNC_ringbuf_reserve);
	use_result(size, true);
}

static void read_into_scratch(void)
{
	int room = 1 + random_below(SCRATCH_SIZE);
	uint32_t skip;

	g.taken |= 1U << 2;
	skip = bound(2, room);
	g.taken &= ~(1U << 2);
	point_into_frame(1, -room);
	call(PICK(BPF_FUNC_probe_read_kernel, BPF_FUNC_probe_read_kernel_str));
	land_bound(skip);
}

static void update(void)
{
	emit_imm64(g.program, 1, BPF_PSEUDO_MAP_IDX, PICK(MAP_ARRAY, MAP_HASH));
	point_into_frame(2, -4);
	point_into_frame(3, SCRATCH);
	call(BPF_FUNC_map_update_elem);
}

/* Through the scratch area or the globals, up to an end that is a pointer too. */
static void pointer_loop(void)
{
	int size = PICK(4, 8), cursor, end, start;

	if (__builtin_popcount(LASTING & ~g.taken) < 2)
		return;
	cursor = take(LASTING);
	end = take(LASTING);
	if (one_in(2))
		point_into_frame(cursor, SCRATCH);
	else
		emit_imm64(g.program, cursor, BPF_PSEUDO_MAP_IDX_VALUE,
			   (uint64_t)(MOCK_VALUE_MAX - SCRATCH_SIZE) << 32 | MAP_GLOBALS);
	with_imm(BPF_AND, end, PICK(0, SCRATCH_SIZE - size));
	with_reg(BPF_ADD, end, cursor);
	start = g.program->count;
	access_at(cursor, 0, size);
	with_imm(BPF_ADD, cursor, size);
	put(BPF_JMP | PICK(BPF_JLE, BPF_JSLE, BPF_JLT) | BPF_X, cursor, end,
	    start - (int)g.program->count - 1, 0);
	with_reg(BPF_SUB, cursor, end);
	g.taken &= ~(1U << cursor);
	give_back(end);
}

static void typed_access(void)
{
	int base = take(LASTING), size = PICK(1, 2, 4, 8);

	if (one_in(2)) {
		call(BPF_FUNC_get_current_task_btf);
		with_reg(BPF_MOV, base, 0);
	} else {
		load(base, FP, CONTEXT_SLOT, 8);
		load(base, base, TASK_ARGUMENT * 8, 8);
	}
	while (one_in(2))
		load(base, base, TASK_PARENT, 8);
	if (one_in(4)) {
		with_reg(BPF_MOV, 1, base);
		call(BPF_FUNC_task_pt_regs);
		with_reg(BPF_MOV, base, 0);
	} else if (one_in(3)) {
		with_imm(BPF_ADD, base, TASK_PARENT);
		load(any(), base, TASK_SIZE - TASK_PARENT - size, size);
		with_imm(BPF_SUB, base, TASK_PARENT);
	}
	if (one_in(4))
		spill_and_fill(base);
	fill(0);
	load(any(), base, aligned_offset(REGS_SIZE, size), size);
	give_back(base);
}

/* The callback's word points to the scratch area. An index in the frame must outlast the turns. */
static void call_back(void)
{
	int index;

	put(BPF_ST | BPF_MEM | BPF_DW, FP, 0, SPILL_SLOT, 0);
	put(BPF_ST | BPF_MEM | BPF_W, FP, 0, SPILL_SLOT + 4, SCRATCH_SIZE - 1);
	if (one_in(2))
		put(BPF_ST | BPF_MEM | BPF_DW, FP, 0, SCRATCH, 0);
	if (g.calls_by == BPF_FUNC_for_each_map_elem)
		emit_imm64(g.program, 1, BPF_PSEUDO_MAP_IDX,
			   PICK(MAP_ARRAY, MAP_PER_CPU, MAP_HASH));
	g.calls[g.call_count++] = g.program->count;
	emit_imm64(g.program, 2, BPF_PSEUDO_FUNC, 0);
	point_into_frame(3, SCRATCH);
	call(g.calls_by);
	index = take(ANY_REGISTER);
	put(BPF_LDX | BPF_MEM | BPF_W, index, FP, SPILL_SLOT + 4, 0);
	with_reg(BPF_ADD, index, FP);
	access_at(index, SCRATCH, 1);
	give_back(index);
}

/* Leaves the context in r1 and the caller's scratch area in r2, as a direct call does. */
static void enter_callback(void)
{
	if (g.called_by == BPF_FUNC_for_each_map_elem) {
		load(5, 2, 0, 4);
		put(BPF_STX | BPF_MEM | BPF_W, 3, 5, (int)mock_maps[MAP_ARRAY].value_size - 4, 0);
		with_reg(BPF_MOV, 2, 4);
	}
	load(1, 2, CONTEXT_SLOT - SCRATCH, 8);
}

static void compare_string(void)
{
	point_into_frame(1, SCRATCH);
	with_imm(BPF_MOV, 2, 1 + random_below(8));
	emit_imm64(g.program, 3, BPF_PSEUDO_MAP_IDX_VALUE, MAP_CONSTANTS);
	with_imm(BPF_ADD, 3, random_below(mock_maps[MAP_CONSTANTS].value_size));
	call(BPF_FUNC_strncmp);
}

static void call_plain(void)
{
	if (g.function == FUNCTIONS_MAX - 1 || one_in(3)) {
		call(PICK(BPF_FUNC_ktime_get_ns, BPF_FUNC_get_smp_processor_id));
		return;
	}
	if (g.calls_by) {
		call_back();
		return;
	}
	load(1, FP, CONTEXT_SLOT, 8);
	point_into_frame(2, SCRATCH);
	g.calls[g.call_count++] = put(BPF_JMP | BPF_CALL, 0, BPF_PSEUDO_CALL, 0, 0);
	fill_arguments();
}

static void block(void)
{
	static void (*const statements[])(void) = {
		calculation,	calculation,	   branch,	   branch,     branch,
		stack_access,	stack_access,	   pointer_access, call_plain, loop,
		look_up,	read_into_scratch, update,	   reserve,    calculation,
		pointer_access, pointer_loop,	   typed_access,   call_plain, compare_string,
	};

	calculation();
	for (int left = random_below(3); left >= 0 && g.statements_left > 0; left--) {
		g.statements_left--;
		if ((g.taken & LASTING) != LASTING)
			statements[random_below(TRACE_COUNT(statements))]();
	}
}

static void function(void)
{
	g.called_by = g.calls_by;
	g.calls_by = PICK(0, 0, BPF_FUNC_loop, BPF_FUNC_for_each_map_elem);
	if (g.called_by)
		enter_callback();
	put(BPF_STX | BPF_MEM | BPF_DW, FP, 1, CONTEXT_SLOT, 0);
	if (g.function)
		put(BPF_STX | BPF_MEM | BPF_DW, FP, 2, CALLER_SLOT, 0);
	for (int offset = SCRATCH; offset < 0; offset += 8) {
		load(0, 1, aligned_offset(INPUT_SIZE, 8), 8);
		put(BPF_STX | BPF_MEM | BPF_DW, FP, 0, offset, 0);
	}
	for (int reg = 1; reg < FP; reg++)
		if (!g.function || g.called_by || reg < 3 || reg > BPF_ARGUMENTS)
			fill(reg);
	block();
	block();

	/* Half of the programs show all that they computed. The rest let the verifier prune more.
	 */
	for (int reg = one_in(2) ? FP : 1; reg < FP; reg++) {
		with_imm(BPF_MUL, 0, 31);
		with_reg(BPF_ADD, 0, reg);
	}
	if (g.called_by)
		with_imm(BPF_AND, 0, PICK(0, 1));
	put(BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
}

void program_generate(struct program *program)
{
	g = (struct generator){ program, .statements_left = 1 + random_below(STATEMENTS_MAX) };
	program->count = 0;
	do {
		while (g.call_count)
			land(program, g.calls[--g.call_count]);
		function();
		g.function++;
	} while (g.call_count);
}
