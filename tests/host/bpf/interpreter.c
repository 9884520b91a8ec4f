/*
 * The reference for the JIT, and the judge of the verifier.
 *
 * A pointer remembers the object that it came from, also while it is spilled, and may touch only
 * that object: an address that happens to lie in another one is a fault. So is a use of anything
 * that was neither written nor cleared, and any of the verifier's facts that turns out false.
 */
#include "machine.h"

#define STEPS_MAX 10000000
#define WORD sizeof(uint64_t)

enum kind {
	CONTEXT,
	FRAME,
	MAP,
	MAP_VALUE,
	RESERVATION,
	KEY,
	FUNCTION, /* its start is an instruction's number */
	TASK,
	REGS,
};

struct object {
	enum kind kind;
	uint64_t start, size;
	bool read_only, gone;
	struct object *older;
	struct frame {
		_Alignas(WORD) uint8_t bytes[BPF_STACK_SIZE];
		bool written[BPF_STACK_SIZE];
		struct object *spilled[BPF_STACK_SIZE / WORD];
	} frame[]; /* one, in a FRAME */
};

struct value {
	bool defined;
	uint64_t bits;
	struct object *object; /* NULL in a number */
};

static struct {
	const struct bpf_code *code;
	struct outcome outcome;
	struct object *objects;
	unsigned long steps;
	unsigned int depth, stack_used;
	jmp_buf stop;
} run;

static void require(bool holds, const char *otherwise)
{
	if (holds)
		return;
	run.outcome.fault = otherwise;
	longjmp(run.stop, 1);
}

static struct value number(uint64_t bits)
{
	return (struct value){ true, bits, NULL };
}

static struct value new_object(enum kind kind, uint64_t start, uint64_t size, bool read_only)
{
	struct object *object = calloc(1, sizeof(*object) + (kind == FRAME) * sizeof(struct frame));

	if (kind == FRAME)
		start = (uintptr_t)object->frame->bytes;
	*object = (struct object){ kind, start, size, read_only, false, run.objects };
	run.objects = object;
	return (struct value){ true, start, object };
}

static struct value new_map_value(const struct bpf_map_shape *map, uint64_t start)
{
	return new_object(MAP_VALUE, start, map->value_size, map->flags & BPF_F_RDONLY_PROG);
}

static struct value use(struct value value)
{
	require(value.defined, "a register is read before it is written");
	return value;
}

static void note_leak(const struct object *object)
{
	run.outcome.leaked |= object && (object->kind == FRAME || object->kind == FUNCTION);
}

static uint64_t as_number(struct value value)
{
	note_leak(use(value).object);
	return value.bits;
}

/* Checks an access, and gives its offset in the object. */
static uint64_t touch(struct value pointer, uint64_t size, bool writing)
{
	struct object *object = use(pointer).object;
	uint64_t offset;

	require(object, "an access through a number");
	require(object->kind < TASK, "a typed pointer is used as memory");
	require(!object->gone, "an access to an object that is gone");
	require(!writing || !object->read_only, "a write to read-only memory");
	offset = pointer.bits - object->start;
	require(offset <= object->size && size <= object->size - offset, "an access out of bounds");
	for (uint64_t at = offset; object->kind == FRAME && at < offset + size; at++) {
		require(writing || object->frame->written[at], "a read of unwritten stack");
		object->frame->written[at] = true;
	}
	return offset;
}

/* The same, for one that takes the bytes as they come: pointers among them become numbers. */
static void touch_bytes(struct value pointer, uint64_t size, bool writing)
{
	uint64_t offset = touch(pointer, size, writing);

	for (uint64_t at = offset; pointer.object->kind == FRAME && at < offset + size; at++) {
		note_leak(pointer.object->frame->spilled[at / WORD]);
		if (writing)
			pointer.object->frame->spilled[at / WORD] = NULL;
	}
}

static bool is_slot(struct value pointer, uint64_t size)
{
	return pointer.object && pointer.object->kind == FRAME && size == WORD &&
	       pointer.bits % WORD == 0;
}

static struct value load(struct value pointer, unsigned int size)
{
	struct value value = number(0);

	if (is_slot(pointer, size))
		value.object = pointer.object->frame->spilled[touch(pointer, size, false) / WORD];
	else
		touch_bytes(pointer, size, false);
	memcpy(&value.bits, (void *)pointer.bits, size);
	return value;
}

static void store(struct value pointer, unsigned int size, struct value value)
{
	if (is_slot(pointer, size)) {
		pointer.object->frame->spilled[touch(pointer, size, true) / WORD] = value.object;
	} else {
		touch_bytes(pointer, size, true);
		note_leak(value.object);
	}
	memcpy((void *)pointer.bits, &value.bits, size);
}

static struct value moved(struct value pointer, int64_t offset)
{
	pointer.bits += offset;
	return use(pointer);
}

static struct value source_of(const struct bpf_insn *insn, const struct value *r)
{
	return BPF_SOURCE(insn->code) == BPF_X ? use(r[insn->src]) : number((int64_t)insn->imm);
}

/*
 * A proof for any number holds for a pointer's bits too. A typed pointer can be NULL, and so pass
 * the checks that make such a number an offset from another pointer.
 */
static void take_as_offset(struct value *value, struct value other)
{
	if (value->object && value->object->kind >= TASK && other.object &&
	    other.object->kind < TASK)
		value->object = NULL;
}

static struct value arithmetic(const struct bpf_insn *insn, const struct value *r)
{
	unsigned int op = BPF_OP(insn->code);
	struct value dst = op == BPF_MOV ? number(0) : use(r[insn->dst]);
	struct value src = op == BPF_END ? number(0) : source_of(insn, r);
	struct value result = number(compute(insn, dst.bits, src.bits));
	bool whole = BPF_CLASS(insn->code) == BPF_ALU64 && !insn->offset;

	take_as_offset(&dst, src);
	take_as_offset(&src, dst);
	if (whole && op == BPF_SUB && dst.object && dst.object == src.object)
		return result;
	if (whole && (op == BPF_MOV || op == BPF_ADD) && !dst.object) {
		result.object = src.object;
	} else if (whole && (op == BPF_ADD || op == BPF_SUB) && !src.object) {
		result.object = dst.object;
	} else {
		note_leak(dst.object);
		note_leak(src.object);
	}
	return result;
}

static void atomic(const struct bpf_insn *insn, struct value *r)
{
	unsigned int size = bpf_access_size(insn->code);
	struct value pointer = moved(r[insn->dst], insn->offset);
	uint64_t old = as_number(load(pointer, size)), new = as_number(r[insn->src]);
	struct bpf_insn operation = { .code = BPF_ALU64 | BPF_OP(insn->imm) };

	require(pointer.bits % size == 0, "an atomic operation is not aligned");
	if (insn->imm == BPF_CMPXCHG)
		new = memcmp(&old, &(uint64_t){ as_number(r[0]) }, size) == 0 ? new : old;
	else if (insn->imm != BPF_XCHG)
		new = compute(&operation, old, new);
	store(pointer, size, number(new));
	if (insn->imm & BPF_FETCH)
		r[insn->imm == BPF_CMPXCHG ? 0 : insn->src] = number(old);
}

static struct value load_imm64(const struct bpf_insn *insn)
{
	uint64_t high = (uint32_t)insn[1].imm;
	const struct bpf_map_shape *map;

	if (is_function_address(insn))
		return new_object(FUNCTION, target_of(insn, insn - run.code->insns), 0, true);
	map = insn->src ? run.code->maps[insn->imm] : NULL;
	if (!map)
		return number(high << 32 | (uint32_t)insn->imm);
	if (insn->src == BPF_PSEUDO_MAP_IDX)
		return new_object(MAP, (uintptr_t)map, 0, true);
	return moved(new_map_value(map, (uintptr_t)map->values), (int64_t)high);
}

static struct object *whole_object(struct value value, enum kind kind)
{
	require(value.object && value.object->kind == kind && !value.object->gone &&
			value.bits == value.object->start,
		"a helper is given the wrong kind of pointer");
	return value.object;
}

/* Gives the map among them, if there is one. */
static const struct bpf_map_shape *check_arguments(const struct bpf_helper *helper,
						   const struct value *arguments)
{
	const struct bpf_map_shape *map = NULL;

	for (int i = 0; i < BPF_ARGUMENTS && helper->arguments[i]; i++) {
		enum bpf_argument kind = helper->arguments[i];
		struct value value = use(arguments[i]);

		if (kind == BPF_ARG_CONTEXT) {
			whole_object(value, CONTEXT);
		} else if (kind == BPF_ARG_RESERVATION) {
			whole_object(value, RESERVATION)->gone = true;
		} else if (kind == BPF_ARG_TASK) {
			whole_object(value, TASK);
		} else if (kind == BPF_ARG_CALLBACK) {
			whole_object(value, FUNCTION);
			use(arguments[++i]); /* only passed on */
		} else if (kind == BPF_ARG_MAP) {
			map = (const void *)whole_object(value, MAP)->start;
			require(helper->map_types & 1U << map->type, "the wrong type of map");
			require(!helper->writes_map || !map->constant, "a frozen map is changed");
		} else if (map && (kind == BPF_ARG_KEY || kind == BPF_ARG_VALUE)) {
			touch_bytes(value, kind == BPF_ARG_KEY ? map->key_size : map->value_size,
				    false);
		} else if (kind == BPF_ARG_STRING) {
			while (load(value, 1).bits)
				value.bits++;
		} else if (kind == BPF_ARG_READ || kind == BPF_ARG_WRITE) {
			if (arguments[i + 1].bits)
				touch_bytes(value, arguments[i + 1].bits, kind == BPF_ARG_WRITE);
		} else {
			require(as_number(value) || kind != BPF_ARG_SIZE, "a size of 0");
		}
	}
	return map;
}

static struct value new_typed(uint32_t type, uint64_t address)
{
	return type == TYPE_TASK ? new_object(TASK, address, TASK_SIZE, true)
				 : new_object(REGS, address, REGS_SIZE, true);
}

static struct value call_function(uint32_t at, const struct value *arguments);

static struct value call_back(int32_t id, const struct value *r, const struct bpf_map_shape *map)
{
	uint64_t arguments[] = { r[1].bits, r[2].bits, r[3].bits }, bits[BPF_ARGUMENTS];
	uint32_t turns = 0;
	bool stop = false;

	while (!stop && mock_turn(id, arguments, turns, bits)) {
		struct value passed[BPF_ARGUMENTS] = { number(turns++), r[3] };

		if (map) {
			passed[0] = r[1];
			passed[1] = new_object(KEY, bits[1], map->key_size, true);
			passed[2] = new_map_value(map, bits[2]);
			passed[3] = r[3];
		}
		stop = as_number(call_function(r[2].bits, passed));
		if (map)
			passed[1].object->gone = true;
	}
	return number(turns);
}

static struct value call_helper(int32_t id, const struct value *r, const struct bpf_fact *fact)
{
	const struct bpf_helper *helper = bpf_helper_of(id);
	const struct bpf_map_shape *map = check_arguments(helper, &r[1]);
	uint64_t result;

	require(!fact->map || fact->map == map, "the verifier named another map");
	if (helper->arguments[1] == BPF_ARG_CALLBACK)
		return call_back(id, r, map);
	result = bpf_helper_function_of(id, run.code->type)(r[1].bits, r[2].bits, r[3].bits,
							    r[4].bits, r[5].bits);
	if (helper->result == BPF_RESULT_NOTHING)
		return (struct value){ .defined = false };
	if (helper->result == BPF_RESULT_TASK || helper->result == BPF_RESULT_REGS)
		return new_typed(helper->result == BPF_RESULT_TASK ? TYPE_TASK : TYPE_REGS, result);
	if (result && map && helper->result == BPF_RESULT_VALUE_OR_NULL)
		return new_map_value(map, result);
	if (result && helper->result == BPF_RESULT_RESERVATION_OR_NULL)
		return new_object(RESERVATION, result, r[2].bits, false);
	return number(result);
}

static int32_t jump_distance(const struct bpf_insn *insn, const struct value *r)
{
	struct value left, right;

	if (BPF_OP(insn->code) == BPF_JA)
		return BPF_CLASS(insn->code) == BPF_JMP32 ? insn->imm : insn->offset;
	left = use(r[insn->dst]);
	right = source_of(insn, r);

	/* The order of two nearby places in a frame does not depend on where the frame is. */
	if (left.object != right.object || BPF_CLASS(insn->code) != BPF_JMP ||
	    BPF_OP(insn->code) == BPF_JSET || left.bits - right.bits + INT32_MAX > UINT32_MAX) {
		note_leak(left.object);
		note_leak(right.object);
	}
	return condition_holds(insn, left.bits, right.bits) ? insn->offset : 0;
}

static struct value load_any(const struct bpf_insn *insn, struct value pointer, unsigned int size)
{
	const struct object *object = pointer.object;
	uint64_t offset = object ? pointer.bits - object->start : 0, bits;

	if (!object || object->kind < TASK) {
		struct value value = load(pointer, size);

		return object && object->kind == CONTEXT && offset == TASK_ARGUMENT * WORD &&
				       size == WORD
			       ? new_typed(TYPE_TASK, value.bits)
			       : value;
	}
	require(run.code->facts[insn - run.code->insns].guarded, "a typed load is not guarded");
	require(offset <= object->size - size, "a load outside a structure");
	bits = bpf_helper_function_of(BPF_FUNC_guarded_load, run.code->type)(pointer.bits, size, 0,
									     0, 0);
	return offset == TASK_PARENT && size == WORD ? new_typed(TYPE_TASK, bits) : number(bits);
}

static void access_memory(const struct bpf_insn *insn, struct value *r)
{
	unsigned int size = bpf_access_size(insn->code);

	if (BPF_MODE(insn->code) == BPF_ATOMIC) {
		atomic(insn, r);
	} else if (BPF_CLASS(insn->code) == BPF_LDX) {
		r[insn->dst] = load_any(insn, moved(r[insn->src], insn->offset), size);
		if (BPF_MODE(insn->code) == BPF_MEMSX)
			r[insn->dst].bits = sign_extend(r[insn->dst].bits, 8 * size);
	} else {
		store(moved(r[insn->dst], insn->offset), size,
		      BPF_CLASS(insn->code) == BPF_ST ? number((int64_t)insn->imm)
						      : use(r[insn->src]));
	}
}

static struct value call_function(uint32_t at, const struct value *arguments)
{
	unsigned int stack_size = run.code->facts[at].stack_size;
	struct value r[BPF_REGISTERS] = { 0 };
	struct value frame = new_object(FRAME, 0, stack_size, false);

	run.stack_used += stack_size;
	require(++run.depth <= BPF_CALL_DEPTH_MAX && run.stack_used <= BPF_STACK_SIZE,
		"too deep a stack");
	for (unsigned int byte = 0; byte < stack_size; byte++)
		frame.object->frame->written[stack_size - 1 - byte] =
			run.code->facts[at].cleared >> byte / WORD & 1;
	memcpy(&r[1], arguments, BPF_ARGUMENTS * sizeof(*r));
	r[BPF_FRAME_POINTER] = moved(frame, stack_size);
	for (;; at++) {
		const struct bpf_insn *insn;

		require(at < run.code->count, "control leaves the program");
		run.outcome.at = at;
		require(run.code->facts[at].reached, "the verifier took this for unreachable");
		require(++run.steps < STEPS_MAX, "the program does not end");
		insn = &run.code->insns[at];
		if (insn->code == (BPF_JMP | BPF_EXIT))
			break;
		if (insn->code == (BPF_JMP | BPF_CALL)) {
			r[0] = insn->src == BPF_PSEUDO_CALL
				       ? call_function(at + 1 + insn->imm, &r[1])
				       : call_helper(insn->imm, r, &run.code->facts[at]);
			memset(&r[1], 0, BPF_ARGUMENTS * sizeof(*r));
		} else if (insn->code == BPF_LD_IMM64) {
			r[insn->dst] = load_imm64(insn);
			at++;
		} else if (BPF_CLASS(insn->code) == BPF_JMP || BPF_CLASS(insn->code) == BPF_JMP32) {
			at += jump_distance(insn, r);
		} else if (BPF_CLASS(insn->code) == BPF_ALU || BPF_CLASS(insn->code) == BPF_ALU64) {
			r[insn->dst] = arithmetic(insn, r);
		} else {
			access_memory(insn, r);
		}
	}
	frame.object->gone = true;
	run.stack_used -= stack_size;
	run.depth--;
	return r[0];
}

static void run_program(void)
{
	struct value arguments[BPF_ARGUMENTS] = {
		new_object(CONTEXT, (uintptr_t)world.context, run.code->context_used, true),
	};

	run.outcome.result = as_number(call_function(0, arguments));
	for (struct object *object = run.objects; object; object = object->older)
		require(object->kind != RESERVATION || object->gone, "a reservation is kept");
}

struct outcome interpret(const struct bpf_code *code)
{
	memset(&run, 0, sizeof(run));
	run.code = code;
	if (!setjmp(run.stop))
		run_program();
	while (run.objects) {
		struct object *object = run.objects;

		run.objects = object->older;
		free(object);
	}
	return run.outcome;
}
