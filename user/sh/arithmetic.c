/* $((...)), evaluated while it is parsed, by precedence climbing. */
#include "expand.h"
#include "shell.h"
#include "variables.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define MAX_DEPTH 200
#define SHIFT_MASK 63

struct evaluator {
	const char *expression;
	const char *next;
	unsigned depth;
	unsigned skipping; /* within a branch not taken, which has no effects and cannot fail */
};

enum operation {
	OR,
	AND,
	SHL,
	SHR,
	EQ,
	NE,
	LE,
	GE,
	LT,
	GT,
	BIT_OR,
	XOR,
	BIT_AND,
	ADD,
	SUB,
	MUL,
	DIV,
	MOD
};

/* A symbol comes before any that it starts with. */
static const struct binary {
	char symbol[3];
	int precedence;
} binaries[] = {
	[OR] = { "||", 1 },	[AND] = { "&&", 2 }, [SHL] = { "<<", 8 },   [SHR] = { ">>", 8 },
	[EQ] = { "==", 6 },	[NE] = { "!=", 6 },  [LE] = { "<=", 7 },    [GE] = { ">=", 7 },
	[LT] = { "<", 7 },	[GT] = { ">", 7 },   [BIT_OR] = { "|", 3 }, [XOR] = { "^", 4 },
	[BIT_AND] = { "&", 5 }, [ADD] = { "+", 9 },  [SUB] = { "-", 9 },    [MUL] = { "*", 10 },
	[DIV] = { "/", 10 },	[MOD] = { "%", 10 },
};

static long evaluate_assignment(struct evaluator *evaluator);

/* Dropping the rest of the text makes every level return. */
static long fail(struct evaluator *evaluator, const char *cause)
{
	shell_abort("$((%.60s)): %s", evaluator->expression, cause);
	evaluator->next = "";
	evaluator->skipping++;
	return 0;
}

static const char *skip_spaces(const char *text)
{
	while (isspace(*text))
		text++;
	return text;
}

static bool accept(struct evaluator *evaluator, const char *symbol)
{
	evaluator->next = skip_spaces(evaluator->next);
	if (!starts_with(evaluator->next, symbol))
		return false;
	evaluator->next += strlen(symbol);
	return true;
}

static const struct binary *binary_at(const char *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(binaries); i++) {
		if (starts_with(text, binaries[i].symbol))
			return &binaries[i];
	}
	return NULL;
}

static long divide(struct evaluator *evaluator, long left, long right, bool remainder)
{
	if (!right)
		return evaluator->skipping ? 0 : fail(evaluator, "division by zero");
	if (right == -1) /* the processor traps on LONG_MIN / -1 */
		return remainder ? 0 : (long)-(unsigned long)left;
	return remainder ? left % right : left / right;
}

static long apply(struct evaluator *evaluator, const struct binary *binary, long left, long right)
{
	unsigned long wrapping = left;

	/* clang-format off */
	switch ((enum operation)(binary - binaries)) {
	case OR:	return left || right;
	case AND:	return left && right;
	case SHL:	return (long)(wrapping << (right & SHIFT_MASK));
	case SHR:	return left >> (right & SHIFT_MASK);
	case EQ:	return left == right;
	case NE:	return left != right;
	case LE:	return left <= right;
	case GE:	return left >= right;
	case LT:	return left < right;
	case GT:	return left > right;
	case BIT_OR:	return left | right;
	case XOR:	return left ^ right;
	case BIT_AND:	return left & right;
	case ADD:	return (long)(wrapping + right);
	case SUB:	return (long)(wrapping - right);
	case MUL:	return (long)(wrapping * right);
	default:	return divide(evaluator, left, right, binary == &binaries[MOD]);
	}
	/* clang-format on */
}

static long load(struct evaluator *evaluator, const char *name)
{
	const char *text = variable_get_or(name, "");
	char *end;
	long value = (long)strtoul(text, &end, 0);

	if (*skip_spaces(end) && !evaluator->skipping)
		return fail(evaluator, "a variable does not hold a number");
	return value;
}

static long store(struct evaluator *evaluator, const char *name, long value)
{
	char *text = xasprintf("%ld", value);

	if (!evaluator->skipping)
		variable_set(name, text, 0);
	free(text);
	return value;
}

/* Takes "++" or "--", and returns what it adds. */
static long accept_step(struct evaluator *evaluator)
{
	if (accept(evaluator, "++"))
		return 1;
	return accept(evaluator, "--") ? -1 : 0;
}

static long evaluate_variable(struct evaluator *evaluator, long step_before)
{
	const char *start = skip_spaces(evaluator->next);
	char *name = xstrndup(start, name_length(start));
	long value, step_after;

	evaluator->next = start + strlen(name);
	step_after = accept_step(evaluator);
	value = apply(evaluator, &binaries[ADD], load(evaluator, name), step_before);
	if (step_before || step_after)
		store(evaluator, name, apply(evaluator, &binaries[ADD], value, step_after));
	free(name);
	return value;
}

static long evaluate_operand(struct evaluator *evaluator)
{
	const char *start = skip_spaces(evaluator->next);
	long step = accept_step(evaluator), value;
	char *end;

	if (name_length(skip_spaces(evaluator->next)))
		return evaluate_variable(evaluator, step);
	evaluator->next = start;
	if (isdigit(*start)) {
		value = (long)strtoul(start, &end, 0);
		evaluator->next = end;
		return isalnum(*end) ? fail(evaluator, "bad number") : value;
	}
	if (accept(evaluator, "(")) {
		value = evaluate_assignment(evaluator);
		return accept(evaluator, ")") ? value : fail(evaluator, "missing )");
	}
	if (!*start || !strchr("+-~!", *start))
		return fail(evaluator, "missing operand");
	if (evaluator->depth >= MAX_DEPTH)
		return fail(evaluator, "nested too deeply");
	evaluator->next++;
	evaluator->depth++;
	value = evaluate_operand(evaluator);
	evaluator->depth--;
	if (*start == '-')
		return apply(evaluator, &binaries[SUB], 0, value);
	if (*start == '~')
		return ~value;
	return *start == '!' ? !value : value;
}

static long evaluate_binary(struct evaluator *evaluator, int above)
{
	long left = evaluate_operand(evaluator);
	const struct binary *binary;

	while ((binary = binary_at(skip_spaces(evaluator->next))) && binary->precedence > above) {
		bool decided = binary == &binaries[left ? OR : AND];
		long right;

		accept(evaluator, binary->symbol);
		evaluator->skipping += decided;
		right = evaluate_binary(evaluator, binary->precedence);
		evaluator->skipping -= decided;
		left = apply(evaluator, binary, left, right);
	}
	return left;
}

static long evaluate_branch(struct evaluator *evaluator, bool taken)
{
	long value;

	evaluator->skipping += !taken;
	value = evaluate_assignment(evaluator);
	evaluator->skipping -= !taken;
	return value;
}

static long evaluate_conditional(struct evaluator *evaluator)
{
	long condition = evaluate_binary(evaluator, 0), if_true, if_false;

	if (!accept(evaluator, "?"))
		return condition;
	if_true = evaluate_branch(evaluator, condition);
	if (!accept(evaluator, ":"))
		return fail(evaluator, "missing :");
	if_false = evaluate_branch(evaluator, !condition);
	return condition ? if_true : if_false;
}

static long evaluate_assignment(struct evaluator *evaluator)
{
	const char *start = skip_spaces(evaluator->next);
	size_t length = name_length(start);
	const char *symbol = skip_spaces(start + length);
	const struct binary *binary = binary_at(symbol);
	const char *equals = binary ? symbol + strlen(binary->symbol) : symbol;
	long value;

	if (evaluator->depth >= MAX_DEPTH)
		return fail(evaluator, "nested too deeply");
	evaluator->depth++;
	if (length && *equals == '=') {
		char *name = xstrndup(start, length);

		evaluator->next = equals + 1;
		value = evaluate_assignment(evaluator);
		if (binary)
			value = apply(evaluator, binary, load(evaluator, name), value);
		store(evaluator, name, value);
		free(name);
	} else {
		value = evaluate_conditional(evaluator);
	}
	evaluator->depth--;
	return value;
}

long arithmetic_evaluate(const char *expression)
{
	struct evaluator evaluator = { .expression = expression, .next = expression };
	long value = *skip_spaces(expression) ? evaluate_assignment(&evaluator) : 0;

	return *skip_spaces(evaluator.next) ? fail(&evaluator, "missing operator") : value;
}
