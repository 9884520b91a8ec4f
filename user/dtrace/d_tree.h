/*
 * What the compiler's passes share: parse, check, then generate. The first mistake leaves by
 * d_fail(); nothing leaks, since all memory belongs to the script. No tree is higher than
 * DEPTH_MAX, which bounds the recursion of every pass.
 */
#ifndef DTRACE_D_TREE_H
#define DTRACE_D_TREE_H

#include <dtrace/d.h>
#include <setjmp.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define DEPTH_MAX 100
#define TIMERS_MAX 64
#define WORD 8

#define TYPE_INT ((struct d_type){ D_INTEGER, 4, true })
#define TYPE_LONG ((struct d_type){ D_INTEGER, 8, true })

/* An operator of one character is its own token. */
enum token_kind {
	TOKEN_END = 256,
	TOKEN_NUMBER,
	TOKEN_STRING,
	TOKEN_NAME,
	TOKEN_AGGREGATION,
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
};

enum scope {
	SCOPE_GLOBAL,
	SCOPE_THREAD,
	SCOPE_CLAUSE
};

struct variable {
	const char *name;
	enum scope scope;
	bool assigned;	    /* anywhere in the script */
	struct d_type type; /* void until the checker first meets it */
	uint32_t place;	    /* a thread's variable has a map; the others, an offset */
	struct variable *next;
};

enum builtin {
	BUILTIN_PID,
	BUILTIN_TID,
	BUILTIN_UID,
	BUILTIN_CPU,
	BUILTIN_TIMESTAMP,
	BUILTIN_EXECNAME,
	BUILTIN_ARGUMENT,
	BUILTIN_PROBE_PART,
};

enum function {
	FUNCTION_COPYINSTR,
	FUNCTION_STRINGOF,
	FUNCTION_STACK,
	FUNCTION_PRINTF,
	FUNCTION_TRACE,
	FUNCTION_EXIT,
	FUNCTION_AGGREGATOR, /* plus an enum d_aggregator */
};

enum node_kind {
	NODE_NUMBER,
	NODE_STRING,
	NODE_BUILTIN,
	NODE_VARIABLE,
	NODE_CAST,
	NODE_UNARY,
	NODE_BINARY,
	NODE_CHOICE,
	NODE_ASSIGN,
	NODE_CALL,	/* left: the arguments */
	NODE_AGGREGATE, /* left: the keys; right: the call */
};

struct node {
	enum node_kind kind;
	int op; /* a token, a builtin or a function; in an assignment, the operator of +=, or 0 */
	struct d_position position;
	struct d_type type;
	struct node *condition, *left, *right;
	struct node *next; /* in a list of statements, arguments or keys */
	unsigned int height;
	uint64_t value; /* of a number; or which argument, or which part of the probe's name */
	const char *text;
	struct variable *variable;
	struct d_aggregation *aggregation;
	struct d_output *output; /* of a statement that prints */
};

struct clause {
	struct d_position position;
	bool *probes; /* whether it matches each of the script's */
	struct node *predicate, *statements;
	uint32_t record_size; /* 0 if it records nothing */
	bool exits;
};

struct compiler {
	const struct d_request *request;
	struct d_script *script;
	struct d_diagnostic *diagnostic;
	jmp_buf failure;

	struct lexer lexer;
	struct token token; /* the next one to parse */
	unsigned int depth;
	bool in_predicate;

	size_t probe_capacity;
	struct clause clauses[D_CLAUSES_MAX];
	uint32_t clause_count;
	struct variable *variables;
	uint32_t variable_count, globals_size, locals_size;
};

/* d_compile.c */
__attribute__((format(printf, 3, 4))) _Noreturn void
d_fail(struct compiler *c, struct d_position position, const char *format, ...);
__attribute__((returns_nonnull)) void *d_allocate(struct compiler *c, size_t size);
char *d_copy_text(struct compiler *c, const char *text, size_t length);
uint32_t d_add_map(struct compiler *c, struct d_position position, struct d_map map);

/* d_lex.c */
void d_advance(struct compiler *c);
/* Reads the current token anew, as a probe's description. */
const char *d_lex_description(struct compiler *c);
/* Whether the current '/' ends a predicate, rather than divides. */
bool d_slash_ends_predicate(struct compiler *c);
bool d_accept(struct compiler *c, int kind);
void d_expect(struct compiler *c, int kind, const char *wanted);
_Noreturn void d_unexpected(struct compiler *c, const char *wanted);

/* d_names.c */
bool d_find_builtin(const char *name, struct node *node);
struct variable *d_find_variable(struct compiler *c, enum scope scope, const char *name);
bool d_at_type(const struct compiler *c);
struct d_type d_parse_type(struct compiler *c);

/* d_match.c */
void d_gather_probes(struct compiler *c);
/* Gives the number of probes that are new to the clause. */
size_t d_match(struct compiler *c, struct clause *clause, const char *description,
	       struct d_position position);

void d_parse(struct compiler *c, uint32_t source);

/* d_check.c and d_check_action.c */
void d_check_expression(struct compiler *c, struct node *node);
void d_check_integer(struct compiler *c, struct node *node);
void d_check_value(struct compiler *c, struct node *node);
void d_check_call(struct compiler *c, struct node *call);
const char *d_kind_name(struct d_type type);
struct d_type d_common_type(struct d_type a, struct d_type b);
void d_check(struct compiler *c);

void d_generate(struct compiler *c);

static inline uint32_t stored_size(struct d_type type)
{
	return type.kind == D_INTEGER ? WORD : type.size;
}

static inline struct d_type string_type(size_t length)
{
	return (struct d_type){ D_STRING, (length / WORD + 1) * WORD, false };
}

#endif
