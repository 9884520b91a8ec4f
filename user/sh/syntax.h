/* The tree that the parser builds and the executor walks, and the rules for words. */
#ifndef SH_SYNTAX_H
#define SH_SYNTAX_H

#include "arena.h"

#include <lib/memory.h>
#include <stdbool.h>

/* Redirections reach the descriptors below this; the shell keeps its own at or above it. */
#define USER_FD_LIMIT 10

enum part_kind {
	PART_TEXT,
	PART_PARAMETER,
	PART_COMMAND,
	PART_ARITHMETIC,
};

enum parameter_operator {
	PARAMETER_VALUE,       /* ${x} */
	PARAMETER_LENGTH,      /* ${#x} */
	PARAMETER_DEFAULT,     /* ${x-word} */
	PARAMETER_ASSIGN,      /* ${x=word} */
	PARAMETER_REQUIRE,     /* ${x?word} */
	PARAMETER_ALTERNATIVE, /* ${x+word} */
	PARAMETER_CUT_PREFIX,  /* ${x#pattern} */
	PARAMETER_CUT_SUFFIX,  /* ${x%pattern} */
};

/* A stretch of a word. The quotes are gone; `quoted` remembers them. */
struct part {
	struct part *next;
	enum part_kind kind;
	bool quoted;
	const char *text; /* the text itself, or the parameter's name */
	enum parameter_operator operation;
	bool empty_is_unset;  /* ${x:-word} and kin */
	bool longest;	      /* ${x##pattern}, ${x%%pattern} */
	struct part *operand; /* the word after the operator, or the arithmetic expression */
	struct node *command;
};

struct word {
	struct word *next;
	struct part *parts;
};

enum redirection_kind {
	REDIRECT_READ,
	REDIRECT_WRITE,
	REDIRECT_APPEND,
	REDIRECT_READ_WRITE,
	REDIRECT_DUPLICATE,
	REDIRECT_HERE_DOCUMENT,
};

struct redirection {
	struct redirection *next;
	enum redirection_kind kind;
	int fd;
	struct part *target; /* a path, a descriptor, or the here-document's body */
};

enum node_kind {
	NODE_SIMPLE,	 /* assignments, words */
	NODE_PIPELINE,	 /* body: the stages */
	NODE_NOT,	 /* body */
	NODE_AND_OR,	 /* body: the pipelines, each with run_if */
	NODE_LIST,	 /* body: the commands */
	NODE_BACKGROUND, /* body */
	NODE_SUBSHELL,	 /* body */
	NODE_IF,	 /* body: NODE_BRANCHes with a condition, or without for `else` */
	NODE_CASE,	 /* words: the subject; body: NODE_BRANCHes with patterns in words */
	NODE_BRANCH,
	NODE_WHILE,    /* condition, body */
	NODE_UNTIL,    /* condition, body */
	NODE_FOR,      /* name, words, body */
	NODE_FUNCTION, /* name, body, arena */
};

enum run_condition {
	RUN_ALWAYS,
	RUN_IF_SUCCEEDED,
	RUN_IF_FAILED,
};

/* Sequences are chained through `next`, so only nesting makes the tree deep. */
struct node {
	struct node *next;
	enum node_kind kind;
	enum run_condition run_if;
	unsigned line;
	const char *text; /* as typed, for the kinds that can become a job */
	const char *name;
	struct word *assignments;
	struct word *words;
	struct redirection *redirections;
	struct node *condition;
	struct node *body;
	struct arena *arena;
};

/* The length of the variable name that `text` starts with. */
size_t name_length(const char *text);
bool is_name(const char *text);
/* Whether the word has the form NAME=VALUE. */
bool is_assignment(const struct part *parts);
bool is_reserved_word(const char *text);
/* Adds `text` in a form that the shell would read back as one word. */
void quote_word(struct buffer *out, const char *text);

#endif
