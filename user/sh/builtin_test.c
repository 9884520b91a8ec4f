/* test and [. Where a word could be an operator or an operand, the words left decide. */
#include "builtins.h"
#include "shell.h"

#include <errno.h>
#include <lib/cli.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_DEPTH 200

enum {
	LESS = 1,
	EQUAL = 2,
	GREATER = 4
};

static const struct comparison {
	const char *name;
	unsigned true_if;
} comparisons[] = {
	{ "=", EQUAL },	    { "==", EQUAL },	     { "!=", LESS | GREATER },	 { "<", LESS },
	{ ">", GREATER },   { "-eq", EQUAL },	     { "-ne", LESS | GREATER },	 { "-lt", LESS },
	{ "-gt", GREATER }, { "-le", LESS | EQUAL }, { "-ge", GREATER | EQUAL },
};

struct tester {
	char **next, **end;
	unsigned depth;
	bool failed;
};

static bool test_or(struct tester *tester);

static bool fail(struct tester *tester, const char *word, const char *cause)
{
	if (!tester->failed)
		shell_error("%s: %s", word, cause);
	tester->failed = true;
	tester->next = tester->end;
	return false;
}

static bool accept(struct tester *tester, const char *word)
{
	if (tester->next == tester->end || strcmp(*tester->next, word) != 0)
		return false;
	tester->next++;
	return true;
}

static long integer(struct tester *tester, const char *text)
{
	char *end;
	long value;

	errno = 0;
	value = strtol(text, &end, 10);
	if (end == text || end[strspn(end, " \t\n")] || errno)
		fail(tester, text, "not an integer");
	return value;
}

static const struct comparison *comparison_at(const struct tester *tester)
{
	for (size_t i = 0; tester->end - tester->next >= 3 && i < ARRAY_SIZE(comparisons); i++) {
		if (strcmp(tester->next[1], comparisons[i].name) == 0)
			return &comparisons[i];
	}
	return NULL;
}

static bool test_comparison(struct tester *tester, const struct comparison *comparison)
{
	char **words = tester->next;
	long left = strcmp(words[0], words[2]), right = 0;

	tester->next += 3;
	if (*comparison->name == '-') {
		left = integer(tester, words[0]);
		right = integer(tester, words[2]);
	}
	if (left == right)
		return comparison->true_if & EQUAL;
	return comparison->true_if & (left < right ? LESS : GREATER);
}

static bool test_file(char letter, const char *path)
{
	static const char letters[] = "fdbcpShL";
	static const mode_t types[] = { S_IFREG, S_IFDIR,  S_IFBLK, S_IFCHR,
					S_IFIFO, S_IFSOCK, S_IFLNK, S_IFLNK };
	const char *type = strchr(letters, letter);
	struct stat info;

	if ((letter == 'h' || letter == 'L' ? lstat : stat)(path, &info) < 0)
		return false;
	if (type)
		return (info.st_mode & S_IFMT) == types[type - letters];
	return letter == 'e' || info.st_size > 0;
}

static bool is_unary(const char *word)
{
	return word[0] == '-' && word[1] && !word[2] && strchr("nztrwxesfdbcpShL", word[1]);
}

static bool test_unary(struct tester *tester, char letter, const char *operand)
{
	switch (letter) {
	case 'n':
		return *operand;
	case 'z':
		return !*operand;
	case 't':
		return isatty((int)integer(tester, operand));
	case 'r':
		return access(operand, R_OK) == 0;
	case 'w':
		return access(operand, W_OK) == 0;
	case 'x':
		return access(operand, X_OK) == 0;
	default:
		return test_file(letter, operand);
	}
}

static bool test_primary(struct tester *tester)
{
	const struct comparison *comparison = comparison_at(tester);
	char **words = tester->next;
	bool value;

	if (words == tester->end)
		return fail(tester, words[-1], "an operand must follow");
	if (comparison)
		return test_comparison(tester, comparison);
	tester->next++;
	if (tester->next == tester->end)
		return **words;
	if (is_unary(*words))
		return test_unary(tester, words[0][1], *tester->next++);
	if (strcmp(*words, "!") != 0 && strcmp(*words, "(") != 0)
		return **words;
	if (++tester->depth > MAX_DEPTH)
		return fail(tester, *words, "nested too deeply");
	value = **words == '!' ? !test_primary(tester) : test_or(tester);
	tester->depth--;
	if (**words == '(' && !accept(tester, ")"))
		return fail(tester, "(", "missing )");
	return value;
}

static bool test_and(struct tester *tester)
{
	bool value = test_primary(tester);

	while (accept(tester, "-a"))
		value &= test_primary(tester);
	return value;
}

static bool test_or(struct tester *tester)
{
	bool value = test_and(tester);

	while (accept(tester, "-o"))
		value |= test_and(tester);
	return value;
}

static int test_words(char **words, char **end)
{
	struct tester tester = { .next = words, .end = end };
	bool value = words != end && test_or(&tester);

	if (tester.next != end)
		fail(&tester, *tester.next, "unexpected word");
	return tester.failed ? STATUS_USAGE : !value;
}

static char **end_of(char **words)
{
	while (*words)
		words++;
	return words;
}

int builtin_test(char **arguments)
{
	return test_words(arguments, end_of(arguments));
}

int builtin_bracket(char **arguments)
{
	char **end = end_of(arguments);

	if (end == arguments || strcmp(end[-1], "]") != 0) {
		shell_error("missing ]");
		return STATUS_USAGE;
	}
	return test_words(arguments, end - 1);
}
