/* Near misses: one small change to a program that was accepted. */
#include "machine.h"

#define CLASS_WIDTH_OF_ALU (BPF_ALU ^ BPF_ALU64)
#define CLASS_WIDTH_OF_JUMP (BPF_JMP ^ BPF_JMP32)

static int nudge(void)
{
	static const int steps[] = { -8, -4, -1, -1, 1, 1, 4, 8 };

	return steps[random_below(TRACE_COUNT(steps))];
}

static void change_width(struct bpf_insn *insn)
{
	unsigned int class = BPF_CLASS(insn->code);

	if (class == BPF_ALU || class == BPF_ALU64)
		insn->code ^= CLASS_WIDTH_OF_ALU;
	else if (class == BPF_JMP || class == BPF_JMP32)
		insn->code ^= CLASS_WIDTH_OF_JUMP;
	else
		insn->code ^= BPF_SIZE(random_below(256));
}

void program_mutate(struct program *program)
{
	struct bpf_insn *insn = &program->insns[random_below(program->count)];

	switch (random_below(10)) {
	case 0:
	case 1:
		insn->imm = (int32_t)((uint32_t)insn->imm + nudge());
		break;
	case 2:
		insn->imm = (int32_t)random_number();
		break;
	case 3:
		insn->offset += nudge();
		break;
	case 4:
		insn->dst = random_below(BPF_REGISTERS);
		break;
	case 5:
		insn->src = random_below(BPF_REGISTERS);
		break;
	case 6:
		insn->code ^= BPF_OP(random_below(256));
		break;
	case 7:
		change_width(insn);
		break;
	case 8:
		*insn = program->insns[random_below(program->count)];
		break;
	default:
		*insn = (struct bpf_insn){ .code = BPF_JMP | BPF_JA };
	}
	/* A changed call goes to a helper that has a mock. */
	if (insn->code == (BPF_JMP | BPF_CALL) && !insn->src)
		insn->imm = random_helper();
}
