/*
 * What the compiler's passes share: parse, check, then generate. The first mistake leaves by
 * d_fail(); nothing leaks, since all memory belongs to the script. No tree is higher than
 * DEPTH_MAX, which bounds the recursion of every pass.
 */
#ifndef DTRACE_D_TREE_H
#define DTRACE_D_TREE_H

#include <dtrace/d.h>
#include <setjmp.h>
#include <uapi/btf.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define DEPTH_MAX 100
#define TIMERS_MAX 64
#define WORD 8

#define PARAMETERS_MAX 3 /* of an expression of the library */
#define SECOND 1000000000ULL

#define INTEGER(bytes, has_sign)                                            \
	{                                                                   \
		.kind = D_INTEGER, .size = (bytes), .is_signed = (has_sign) \
	}
#define TYPE_INT ((struct d_type)INTEGER(4, true))
#define TYPE_LONG ((struct d_type)INTEGER(8, true))
#define TYPE_ULONG ((struct d_type)INTEGER(8, false))

/* An operator of one character is its own token. */
enum token_kind {
	TOKEN_END = 256,
	TOKEN_NUMBER,
	TOKEN_STRING,
	TOKEN_NAME,
	TOKEN_AGGREGATION,
	TOKEN_PARAMETER, /* $1 and so on, in the library */
	TOKEN_ARROW,
	TOKEN_INCREMENT,
	TOKEN_DECREMENT,
	TOKEN_COMPOUND, /* such as +=; its value is the operator */
	TOKEN_SHIFT_LEFT,
	TOKEN_SHIFT_RIGHT,
	TOKEN_AT_MOST,
	TOKEN_AT_LEAST,
	TOKEN_EQUAL,
	TOKEN_UNEQUAL,
	TOKEN_AND,
	TOKEN_OR,
	TOKEN_XOR,
};

struct token {
	int kind;
	struct d_position position;
	const char *start, *end; /* in the source */
	const char *text;	 /* of a name, or a string without its escapes */
	uint64_t value;
	struct d_type type; /* of a number */
};

struct lexer {
	const char *at, *end, *line_start;
	uint32_t source, line;
	bool in_library;
	struct d_position blamed; /* for all of the library's text: where the script uses it */
};

enum scope {
	SCOPE_GLOBAL,
	SCOPE_THREAD,
	SCOPE_CLAUSE
};

struct variable {
	const char *name;
	enum scope scope;
	struct d_position position; /* of its first mention */
	bool is_defined;	    /* assigned or declared, anywhere in the script */
	bool is_scalar;		    /* it is so without keys */
	bool is_used;
	struct node *first_value; /* the first that is assigned to it, other than 0 */
	struct clause *first_clause;
	struct d_type type; /* unless it is declared, void until the checker first meets it */
	struct d_tuple keys;
	uint32_t place; /* a thread's variable and an array have a map; the others, an offset */
	struct variable *next;
};

struct member {
	const char *name;
	struct d_type type;
	uint32_t bit_offset, bits; /* `bits` is 0 unless it is a bit field */
	struct member *next;
};

/* A structure of the kernel's, of the script's, or of the library's, such as psinfo_t. */
struct d_layout {
	const char *name;
	uint32_t size, alignment;
	uint32_t btf_id;
	struct member *members;
	const struct translator *translator;
};

/* A name that the script declares, other than a variable's. */
struct definition {
	const char *name;
	enum definition_kind {
		DEFINES_TYPE,
		DEFINES_TAG,
		DEFINES_ENUMERATOR,
		DEFINES_INLINE,
	} kind;
	struct d_type type;
	uint64_t value;
	struct lexer lexer; /* with `token`, the start of an inline's expression */
	struct token token;
	struct definition *next;
};

/* The texts are expressions of the library, in which arg0 and the rest are the base's. */
struct d_derivation {
	const char *provider, *name;
	enum d_probe_kind kind;
	const char *base, *condition;
	struct {
		const char *type, *value;
	} arguments[3];
};

enum builtin {
	BUILTIN_PID,
	BUILTIN_TID,
	BUILTIN_UID,
	BUILTIN_GID,
	BUILTIN_CPU,
	BUILTIN_TIMESTAMP,
	BUILTIN_WALLTIMESTAMP,
	BUILTIN_TASK,
	BUILTIN_RANDOM,
	BUILTIN_TOO_MANY_ANCESTORS,
	BUILTIN_ERRNO,
	BUILTIN_ID,
	BUILTIN_CALLER,
	BUILTIN_UCALLER,
	BUILTIN_EXECNAME,
	BUILTIN_ARGUMENT,
	BUILTIN_PROBE_PART,
};

enum function {
	FUNCTION_EXPANDED, /* the library defines it in D */
	FUNCTION_COPYIN,
	FUNCTION_ALLOCA,
	FUNCTION_STRLEN,
	FUNCTION_INDEX,
	FUNCTION_RINDEX,
	FUNCTION_LAST_OTHER, /* the last place where a string does not have another */
	FUNCTION_FIRST,	     /* a string's first character */
	/* These give strings. */
	FUNCTION_COPYINSTR,
	FUNCTION_STRINGOF,
	FUNCTION_STRJOIN,
	FUNCTION_SUBSTR,
	FUNCTION_TOUPPER,
	FUNCTION_TOLOWER,
	FUNCTION_LLTOSTR,
	FUNCTION_CHARACTER,
	FUNCTION_WORDS, /* a program's strings, joined by spaces */
	/* These can be keys, or actions. */
	FUNCTION_STACK,
	FUNCTION_SYMBOL,
	/* These are actions. */
	FUNCTION_EXIT,
	FUNCTION_RAISE,
	FUNCTION_OUTPUT,					 /* plus an enum d_action */
	FUNCTION_AGGREGATOR = FUNCTION_OUTPUT + D_NORMALIZE + 1, /* plus an enum d_aggregator */
};

enum node_kind {
	NODE_NUMBER,
	NODE_STRING,
	NODE_BUILTIN,
	NODE_VARIABLE, /* left: the keys */
	NODE_CAST,
	NODE_UNARY,
	NODE_BINARY,
	NODE_CHOICE,
	NODE_ASSIGN,
	NODE_CALL,	  /* left: the arguments */
	NODE_AGGREGATE,	  /* left: the keys; right: the call */
	NODE_AGGREGATION, /* as an argument; its value is its cut */
	NODE_IF,	  /* left and right: statements */
	NODE_LOAD,	  /* left: an address; value: the first bit there */
	NODE_LET,	  /* evaluates left once, for the NODE_BOUNDs in right */
	NODE_BOUND,
	/* The checker turns these into others. */
	NODE_MEMBER,
	NODE_INDEX,
	NODE_SIZEOF,
};

struct binding {
	struct d_type type;
	int offset; /* in the scratch memory */
};

/* The value of a structure or an array is its address. */
struct node {
	enum node_kind kind;
	int op; /* a token, a builtin or a function; in an assignment, the operator of +=, or 0 */
	struct d_position position;
	struct d_type type;
	struct node *condition, *left, *right;
	struct node *next; /* in a list of statements, arguments or keys */
	unsigned int height;
	bool is_checked, in_library;
	bool may_be_cut; /* a copy that is only read as a string, which is shorter anyway */
	bool is_postfix; /* it takes back the step of x++ or x-- */
	/* Of a number; which argument or part of the probe's name; or where copyin() copies to. */
	uint64_t value;
	uint32_t extent; /* the bits of a load, or the bytes of a copy */
	const char *text;
	struct variable *variable;
	struct binding *binding;
	struct d_aggregation *aggregation;
	struct d_output *output; /* of a statement that the reader carries out */
};

struct clause {
	struct d_position position;
	bool *probes; /* whether it matches each of the script's */
	struct node *predicate, *statements;
	uint32_t record_size; /* 0 if it records nothing */
	uint32_t arena_size;  /* for copyin() and alloca() */
	bool exits, always_records;
};

struct kernel_types {
	bool is_read;
	const struct btf_type **types; /* by ID */
	uint32_t count;
	const char *strings;
};

struct compiler {
	const struct d_request *request;
	struct d_script *script;
	struct d_diagnostic *diagnostic;
	jmp_buf failure;

	struct lexer lexer;
	struct token token; /* the next one to parse */
	unsigned int depth, node_count;
	bool in_predicate;
	struct binding *parameters[PARAMETERS_MAX];
	size_t arguments_used;

	size_t probe_capacity;
	struct clause clauses[D_CLAUSES_MAX];
	uint32_t clause_count;
	struct clause *clause; /* that is being parsed or checked */
	struct definition *definitions;
	struct variable *variables;
	uint32_t variable_count, globals_size, locals_size;
	unsigned int look_aheads;
	struct kernel_types btf;
};

/* d_compile.c */
__attribute__((format(printf, 3, 4))) _Noreturn void
d_fail(struct compiler *c, struct d_position position, const char *format, ...);
__attribute__((returns_nonnull)) void *d_allocate(struct compiler *c, size_t size);
char *d_copy_text(struct compiler *c, const char *text, size_t length);
uint32_t d_add_map(struct compiler *c, struct d_position position, struct d_map map);

/* d_options.c */
void d_default_options(struct compiler *c);
void d_set_option(struct compiler *c, const char *setting, struct d_position position);
/* Of a rate such as 10hz or 5ms. */
uint64_t d_period_ns(struct compiler *c, const char *rate, struct d_position position);

/* d_lex.c */
void d_advance(struct compiler *c);
/* Reads the current token anew, as a probe's description. */
const char *d_lex_description(struct compiler *c);
/* The first character of the token after the current one, or 0 at the end. */
int d_peek(struct compiler *c);
bool d_accept(struct compiler *c, int kind);
bool d_at_word(const struct compiler *c, const char *word);
bool d_accept_word(struct compiler *c, const char *word);
void d_expect(struct compiler *c, int kind, const char *wanted);
_Noreturn void d_unexpected(struct compiler *c, const char *wanted);

/* d_macro.c: these take a name with its '$'. */
void d_read_macro(struct compiler *c, struct token *token);
const char *d_substitute_macros(struct compiler *c, const char *text, struct d_position position);

/* d_names.c */
/* With `is_reserved`, only among those that a script cannot use for its own variables. */
bool d_find_builtin(const char *name, bool is_reserved, struct node *node);
struct variable *d_known_variable(const struct compiler *c, enum scope scope, const char *name);
struct variable *d_find_variable(struct compiler *c, enum scope scope, const struct token *name);
struct definition *d_find_definition(const struct compiler *c, enum definition_kind kind,
				     const char *name);
struct definition *d_define(struct compiler *c, enum definition_kind kind,
			    const struct token *name);

/* d_types.c */
const char *d_kind_name(struct d_type type);
struct d_type d_promoted(struct d_type type);
struct d_type d_common_type(struct d_type a, struct d_type b);
struct d_type d_pointer_to(struct compiler *c, struct d_type target);
uint32_t d_size_of(struct d_type type);
bool d_same_type(struct d_type a, struct d_type b);
struct member d_find_member(struct compiler *c, struct d_type type, const struct token *name);
int64_t d_constant(struct compiler *c, const struct node *node);

/* d_btf.c: these give false for what the kernel lacks. */
bool d_kernel_type(struct compiler *c, enum btf_kind kind, const char *name, struct d_type *type);
bool d_kernel_member(struct compiler *c, uint32_t id, const char *name, struct member *member);
bool d_kernel_enumerator(struct compiler *c, const char *name, struct node *node);
bool d_kernel_argument(struct compiler *c, const struct d_probe *probe, uint64_t index,
		       struct d_type *type);

/* d_declare.c */
bool d_at_type(struct compiler *c);
struct d_type d_parse_type(struct compiler *c);
/* Parses a declaration, if one is next. A clause can hold only those of self and this. */
bool d_accept_declaration(struct compiler *c, bool in_clause);
void d_declare_variable(struct variable *variable, struct d_type type, bool is_scalar);

/* d_match.c */
void d_gather_probes(struct compiler *c);
/* Gives the number of probes that are new to the clause. */
size_t d_match(struct compiler *c, struct clause *clause, const char *description,
	       struct d_position position);

/* d_providers.c */
extern const struct d_derivation d_derivations[];
extern const size_t d_derivation_count;

/* d_parse.c and d_parse_clause.c */
void d_descend(struct compiler *c); /* the caller then decrements c->depth */
struct node *d_new_node(struct compiler *c, enum node_kind kind, const struct token *token,
			struct node *left, struct node *right);
struct node *d_parse_expression(struct compiler *c);
void d_parse(struct compiler *c, uint32_t source);

/* d_library.c. A node that is expanded becomes the checked expression, in place. */
struct node *d_library_expression(struct compiler *c, const char *text, struct d_position position);
struct d_type d_library_type(struct compiler *c, const char *text, struct d_position position);
void d_expand(struct compiler *c, struct node *node, const char *text, struct node *arguments);
bool d_expand_name(struct compiler *c, struct node *node);
bool d_translated_type(struct compiler *c, const char *name, struct d_type *type);
void d_translate(struct compiler *c, struct node *member, const struct translator *translator);
/* Fails if the name is D's, but not ours. */
void d_refuse_if_lacking(struct compiler *c, const char *name, struct d_position position);

/* d_check.c */
void d_check_expression(struct compiler *c, struct node *node);
void d_check_integer(struct compiler *c, struct node *node);
void d_check_string(struct compiler *c, struct node *node);
/* An integer or a string. */
void d_check_value(struct compiler *c, struct node *node);
/* Beside a string, 0 is the empty one, and a pointer to char is what it points to. */
void d_adapt(struct compiler *c, struct node *node, struct d_type other);
/* Turns a node into one of another kind, with what it was on its left. */
void d_wrap(struct compiler *c, struct node *node, enum node_kind kind, struct d_type type);
void d_become(struct node *node, const struct node *other);

/* d_check_variable.c */
void d_check_variable(struct compiler *c, struct node *node);
void d_check_assignment(struct compiler *c, struct node *node);
/* Each use can widen a key, so a tuple's layout is final only when all have been checked. */
void d_check_keys(struct compiler *c, const struct node *node, const char *name, bool is_first,
		  struct d_tuple *tuple);
void d_place_variables(struct compiler *c);

/* d_check_pointer.c */
void d_check_member(struct compiler *c, struct node *node);
void d_check_index(struct compiler *c, struct node *node);
void d_check_indirection(struct compiler *c, struct node *node);
void d_check_typed_argument(struct compiler *c, struct node *node);

/* d_check_call.c */
/* Sets call->op, and checks the arguments, except for those that a format governs. */
void d_resolve_call(struct compiler *c, struct node *call);
/* A value, a stack or a symbol. */
void d_check_traceable(struct compiler *c, struct node *node);

/* d_check_aggregate.c */
void d_check_aggregate(struct compiler *c, struct node *node);
void d_check_aggregation(struct compiler *c, struct node *node);
void d_describe_aggregations(struct compiler *c);

/* d_check_action.c */
void d_check(struct compiler *c);

void d_generate(struct compiler *c);

static inline uint32_t stored_size(struct d_type type)
{
	return type.kind == D_INTEGER ? WORD : type.size;
}

static inline struct d_type string_type(size_t length)
{
	return (struct d_type){ .kind = D_STRING, .size = (length / WORD + 1) * WORD };
}

/* A string of that length, or the longest that the script can have. */
static inline struct d_type bounded_string(const struct compiler *c, size_t length)
{
	size_t longest = c->script->options.string_size - 1;

	return string_type(length < longest ? length : longest);
}

static inline bool is_pointer(struct d_type type)
{
	return type.kind == D_INTEGER && type.target;
}

static inline bool is_zero(const struct node *node)
{
	return node->kind == NODE_NUMBER && !node->value;
}

static inline size_t list_length(const struct node *list)
{
	size_t length = 0;

	for (; list; list = list->next)
		length++;
	return length;
}

#endif
