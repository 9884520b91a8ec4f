/* The registers, by the names that probes' definitions use. */
#include <arch/probes.h>
#include <kernel/compiler.h>

#define REGISTER(name)                                \
	{                                             \
#name, offsetof(struct pt_regs, name) \
	}

/* First the arguments, in order, and then the others that a return probe has. */
static const struct {
	const char *name;
	int offset;
} registers[] = {
	REGISTER(di),	   REGISTER(si),  REGISTER(dx),	   REGISTER(cx),  REGISTER(r8),
	REGISTER(r9),	   REGISTER(ax),  REGISTER(ip),	   REGISTER(sp),  REGISTER(bx),
	REGISTER(bp),	   REGISTER(r10), REGISTER(r11),   REGISTER(r12), REGISTER(r13),
	REGISTER(r14),	   REGISTER(r15), REGISTER(flags), REGISTER(cs),  REGISTER(ss),
	REGISTER(orig_ax),
};

#define SURVIVORS (REGISTER_ARGUMENTS + 3)

int register_named(struct trace_span name)
{
	for (size_t i = 0; i < ARRAY_SIZE(registers); i++) {
		if (trace_span_is(name, registers[i].name))
			return registers[i].offset;
	}
	return -1;
}

int register_of_argument(unsigned index)
{
	return registers[index].offset;
}

bool register_survives(int offset)
{
	for (size_t i = 0; i < SURVIVORS; i++) {
		if (registers[i].offset == offset)
			return true;
	}
	return false;
}
