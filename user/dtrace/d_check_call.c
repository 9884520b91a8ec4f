/* The functions: their arguments, and the types of their results. */
#include <dtrace/d_tree.h>
#include <string.h>

#define FRAMES_MAX 127
#define COPY_SIZE_VARIABLE 1024 /* at most, where only the firing tells the size */
#define ARENA_SIZE_MAX 8192
#define WORDS_LENGTH 79 /* of pr_psargs */

#define OUTPUT(action) (FUNCTION_OUTPUT + (action))
#define AGGREGATOR(function) (FUNCTION_AGGREGATOR + (function))
#define IN_D(expression) FUNCTION_EXPANDED, .text = (expression)

/* The path of a mount and a dentry, with `above` for the directory. D has no recursion. */
#define AT_MOUNT "$2->d_parent == $2 && $1 && $1->point.mount"
#define PATH_LEVEL(name, above)                                                      \
	{ name, "ii",                                                                \
	  IN_D(name "_in(" AT_MOUNT " ? $1->point.mount : $1, " AT_MOUNT             \
		    " ? $1->point.dentry : $2)") },                                  \
	{                                                                            \
		name "_in", "ii",                                                    \
			IN_D("$2->d_parent == $2 ? \"\" : strjoin(" above            \
			     "($1, $2->d_parent), strjoin(\"/\", $2->d_name.name))") \
	}

/*
 * In a signature, i is an integer, s a string, a an aggregation and v anything that can be traced.
 * What follows a '|' is optional, and a '*' leaves the rest to the format.
 * Names that start with '_' are the library's own.
 */
static const struct signature {
	const char *name, *takes;
	int op;
	const char *text;
	bool is_user;
	enum d_detail detail;
} functions[] = {
	{ "copyin", "ii", .op = FUNCTION_COPYIN },
	{ "alloca", "i", .op = FUNCTION_ALLOCA },
	{ "copyinstr", "i|i", .op = FUNCTION_COPYINSTR },
	{ "strlen", "s", .op = FUNCTION_STRLEN },
	{ "strjoin", "ss", .op = FUNCTION_STRJOIN },
	{ "substr", "si|i", .op = FUNCTION_SUBSTR },
	{ "index", "ss", .op = FUNCTION_INDEX },
	{ "rindex", "ss", .op = FUNCTION_RINDEX },
	{ "toupper", "s", .op = FUNCTION_TOUPPER },
	{ "tolower", "s", .op = FUNCTION_TOLOWER },
	{ "lltostr", "i", .op = FUNCTION_LLTOSTR },
	{ "_last_other", "ss", .op = FUNCTION_LAST_OTHER },
	{ "_character", "i", .op = FUNCTION_CHARACTER },
	{ "_first", "s", .op = FUNCTION_FIRST },
	{ "_words", "ii", .op = FUNCTION_WORDS },

	{ "index", "ssi", IN_D("_shift(index(substr($1, _larger($3, 0)), $2), _larger($3, 0))") },
	{ "rindex", "ssi", IN_D("$3 < 0 ? -1 : rindex(substr($1, 0, $3 + strlen($2)), $2)") },
	{ "strstr", "ss", IN_D("_tail($1, index($1, $2))") },
	{ "strchr", "si", IN_D("strstr($1, _character($2))") },
	{ "strrchr", "si", IN_D("_tail($1, rindex($1, _character($2)))") },
	{ "basename", "s", IN_D("$1 ? _or_root(_last_name(_trim($1))) : \".\"") },
	{ "dirname", "s", IN_D("$1 ? _parent(_or_root(_trim($1))) : \".\"") },
	{ "rand", "", IN_D("(int)(_random >> 1)") },
	{ "progenyof", "i", IN_D("_is_ancestor(_up16(_up16(curthread, $1), $1), $1)") },
	{ "htons", "i", IN_D("(uint16_t)($1 << 8 | $1 >> 8 & 0xff)") },
	{ "htonl", "i", IN_D("(uint32_t)htons($1) << 16 | htons($1 >> 16)") },
	{ "htonll", "i", IN_D("(uint64_t)htonl($1) << 32 | htonl((uint64_t)$1 >> 32)") },
	{ "ntohs", "i", IN_D("htons($1)") },
	{ "ntohl", "i", IN_D("htonl($1)") },
	{ "ntohll", "i", IN_D("htonll($1)") },
	{ "_larger", "ii", IN_D("$1 > $2 ? $1 : $2") },
	{ "_shift", "ii", IN_D("$1 < 0 ? -1 : (int)($1 + $2)") },
	{ "_tail", "si", IN_D("$2 < 0 ? \"\" : substr($1, $2)") },
	{ "_trim", "s", IN_D("substr($1, 0, _last_other($1, \"/\") + 1)") },
	{ "_or_root", "s", IN_D("_or($1, \"/\")") },
	{ "_last_name", "s", IN_D("substr($1, rindex($1, \"/\") + 1)") },
	{ "_parent", "s", IN_D("_before($1, rindex($1, \"/\"))") },
	{ "_before", "si", IN_D("$2 < 0 ? \".\" : _or_root(_trim(substr($1, 0, $2)))") },
	{ "_is_ancestor", "ii",
	  IN_D("$1->tgid == $2 || ($1->real_parent && _too_many_ancestors)") },
	{ "_up", "ii", IN_D("$1->tgid != $2 && $1->real_parent ? $1->real_parent : $1") },
	{ "_up4", "ii", IN_D("_up(_up(_up(_up($1, $2), $2), $2), $2)") },
	{ "_up16", "ii", IN_D("_up4(_up4(_up4(_up4($1, $2), $2), $2), $2)") },
	{ "_path", "i", IN_D("_or(_path10($1->mount, $1->dentry), $1->dentry->d_name.name)") },
	{ "_or", "ss", IN_D("$1 ? $1 : $2") },
	PATH_LEVEL("_path10", "_path9"),
	PATH_LEVEL("_path9", "_path8"),
	PATH_LEVEL("_path8", "_path7"),
	PATH_LEVEL("_path7", "_path6"),
	PATH_LEVEL("_path6", "_path5"),
	PATH_LEVEL("_path5", "_path4"),
	PATH_LEVEL("_path4", "_path3"),
	PATH_LEVEL("_path3", "_path2"),
	PATH_LEVEL("_path2", "_path1"),
	PATH_LEVEL("_path1", "_path0"),
	{ "_path0", "ii", IN_D("$2->d_parent == $2 && !$1->point.mount ? \"\" : \"...\"") },

	{ "stack", "|i", .op = FUNCTION_STACK },
	{ "ustack", "|i", FUNCTION_STACK, .is_user = true },
	{ "func", "i", FUNCTION_SYMBOL, .detail = D_TO_FUNCTION },
	{ "sym", "i", FUNCTION_SYMBOL, .detail = D_TO_FUNCTION },
	{ "mod", "i", FUNCTION_SYMBOL, .detail = D_TO_MODULE },
	{ "uaddr", "i", FUNCTION_SYMBOL, .is_user = true },
	{ "ufunc", "i", FUNCTION_SYMBOL, .is_user = true, .detail = D_TO_FUNCTION },
	{ "usym", "i", FUNCTION_SYMBOL, .is_user = true, .detail = D_TO_FUNCTION },
	{ "umod", "i", FUNCTION_SYMBOL, .is_user = true, .detail = D_TO_MODULE },

	{ "exit", "i", .op = FUNCTION_EXIT },
	{ "raise", "i", .op = FUNCTION_RAISE },
	{ "trace", "v", .op = OUTPUT(D_TRACE) },
	{ "printf", "*", .op = OUTPUT(D_PRINTF) },
	{ "system", "*", .op = OUTPUT(D_SYSTEM) },
	{ "printa", "*", .op = OUTPUT(D_PRINTA) },
	{ "trunc", "a|i", .op = OUTPUT(D_TRUNC) },
	{ "clear", "a", .op = OUTPUT(D_CLEAR) },
	{ "normalize", "ai", .op = OUTPUT(D_NORMALIZE) },
	{ "denormalize", "a", .op = OUTPUT(D_NORMALIZE) },

	{ "count", "", .op = AGGREGATOR(D_COUNT) },
	{ "sum", "i", .op = AGGREGATOR(D_SUM) },
	{ "min", "i", .op = AGGREGATOR(D_MIN) },
	{ "max", "i", .op = AGGREGATOR(D_MAX) },
	{ "avg", "i", .op = AGGREGATOR(D_AVG) },
	{ "stddev", "i", .op = AGGREGATOR(D_STDDEV) },
	{ "quantize", "i|i", .op = AGGREGATOR(D_QUANTIZE) },
	{ "lquantize", "iii|ii", .op = AGGREGATOR(D_LQUANTIZE) },
	{ "llquantize", "iiiii|i", .op = AGGREGATOR(D_LLQUANTIZE) },
};

static const struct signature *find_function(struct compiler *c, const struct node *call)
{
	size_t count = list_length(call->left);
	const char *fault = NULL;

	for (size_t i = 0; i < COUNT_OF(functions); i++) {
		const char *takes = functions[i].takes;
		size_t fewest = strcspn(takes, "|"), most = strlen(takes) - !!takes[fewest];

		if (strcmp(functions[i].name, call->text) != 0 ||
		    (*call->text == '_' && !call->in_library))
			continue;
		if (count >= fewest && (count <= most || *takes == '*'))
			return &functions[i];
		fault = count < fewest ? "few" : "many";
	}
	if (fault)
		d_fail(c, call->position, "too %s arguments for %s()", fault, call->text);
	d_refuse_if_lacking(c, call->text, call->position);
	d_fail(c, call->position, "unknown function %s()", call->text);
}

void d_check_traceable(struct compiler *c, struct node *node)
{
	d_check_expression(c, node);
	if (node->type.kind != D_STACK && node->type.kind != D_SYMBOL)
		d_check_value(c, node);
}

static void check_arguments(struct compiler *c, const char *takes, struct node *argument)
{
	for (; argument && *takes != '*'; argument = argument->next, takes++) {
		takes += *takes == '|';
		if (*takes == 'i')
			d_check_integer(c, argument);
		else if (*takes == 's')
			d_check_string(c, argument);
		else if (*takes == 'a')
			d_check_aggregation(c, argument);
		else
			d_check_traceable(c, argument);
	}
}

/* A word of zeros follows each copy, so that it can be read as a string. */
static void reserve_copy(struct compiler *c, struct node *call, const struct node *size)
{
	uint64_t bytes = size->kind == NODE_NUMBER ? size->value : COPY_SIZE_VARIABLE;

	if (bytes > ARENA_SIZE_MAX || c->clause->arena_size + bytes > ARENA_SIZE_MAX)
		d_fail(c, call->position, "the clause copies over %d bytes", ARENA_SIZE_MAX);
	call->value = c->clause->arena_size;
	call->extent = bytes;
	c->clause->arena_size += string_type(bytes).size;
}

static uint32_t count_frames(struct compiler *c, const struct node *depth, bool is_user)
{
	int64_t frames;

	if (!depth)
		return is_user ? c->script->options.user_stack_frames
			       : c->script->options.stack_frames;
	frames = d_constant(c, depth);
	if (frames < 1 || frames > FRAMES_MAX)
		d_fail(c, depth->position, "the depth must be a number from 1 to %d", FRAMES_MAX);
	return frames;
}

static struct d_type result_type(struct compiler *c, struct node *call,
				 const struct signature *function)
{
	const struct node *first = call->left;
	uint32_t words = function->is_user ? sizeof(struct d_space) / WORD : 0;

	switch (function->op) {
	case FUNCTION_COPYIN:
	case FUNCTION_ALLOCA:
		reserve_copy(c, call, first->next ? first->next : first);
		return d_pointer_to(c, (struct d_type){ 0 });
	case FUNCTION_STRLEN:
		return TYPE_ULONG;
	case FUNCTION_INDEX:
	case FUNCTION_RINDEX:
	case FUNCTION_LAST_OTHER:
	case FUNCTION_FIRST:
		return TYPE_INT;
	case FUNCTION_COPYINSTR:
		return bounded_string(c, SIZE_MAX);
	case FUNCTION_STRJOIN:
		return bounded_string(c, first->type.size + first->next->type.size - 2);
	case FUNCTION_SUBSTR:
	case FUNCTION_TOUPPER:
	case FUNCTION_TOLOWER:
		return first->type;
	case FUNCTION_LLTOSTR:
		return string_type(strlen("-9223372036854775808"));
	case FUNCTION_CHARACTER:
		return string_type(1);
	case FUNCTION_WORDS:
		return bounded_string(c, WORDS_LENGTH);
	case FUNCTION_STACK:
	case FUNCTION_SYMBOL:
		words += function->op == FUNCTION_STACK ? count_frames(c, first, function->is_user)
							: 1;
		c->script->names_user_code |= function->is_user;
		return (struct d_type){ .kind = function->op == FUNCTION_STACK ? D_STACK : D_SYMBOL,
					.size = words * WORD,
					.is_user = function->is_user,
					.detail = function->detail };
	default:
		return (struct d_type){ 0 };
	}
}

void d_resolve_call(struct compiler *c, struct node *call)
{
	const struct signature *function = find_function(c, call);

	call->is_checked = true;
	call->op = function->op;
	check_arguments(c, function->takes, call->left);
	if (function->text)
		d_expand(c, call, function->text, call->left);
	else
		call->type = result_type(c, call, function);
}
