#include <ctype.h>
#include <lib/cli.h>
#include <lib/input.h>
#include <lib/io.h>
#include <lib/utf8.h>
#include <stdio.h>
#include <string.h>

const char synopsis[] = "[-lwmc] [FILE...]";

enum {
	LINES,
	WORDS,
	CHARACTERS,
	BYTES,
	KINDS
};

static const char letters[] = "lwmc";
static unsigned wanted; /* a bit for each kind */
static int operands;
static size_t totals[KINDS];

static void print_counts(const size_t counts[KINDS], const char *name)
{
	bool alone = operands <= 1 && !(wanted & (wanted - 1));
	const char *separator = "";

	for (int kind = 0; kind < KINDS; kind++) {
		if (wanted & (1U << kind)) {
			printf("%s%*zu", separator, alone ? 0 : 7, counts[kind]);
			separator = " ";
		}
	}
	printf("%s%s\n", operands ? " " : "", operands ? name : "");
}

static void count_input(struct input *input)
{
	size_t counts[KINDS] = { 0 }, length;
	char block[IO_BLOCK_SIZE];
	bool in_word = false;

	while ((length = input_read(input, block, sizeof(block)))) {
		counts[BYTES] += length;
		for (size_t i = 0; i < length; i++) {
			bool space = isspace(block[i]);

			counts[LINES] += block[i] == '\n';
			counts[WORDS] += !space && !in_word;
			counts[CHARACTERS] += !is_utf8_continuation(block[i]);
			in_word = !space;
		}
	}
	for (int kind = 0; kind < KINDS; kind++)
		totals[kind] += counts[kind];
	print_counts(counts, input->name);
}

int main(int argc, char **argv)
{
	int option, status;

	while ((option = next_option(argc, argv, letters)) != -1)
		wanted |= 1U << (strchr(letters, option) - letters);
	if (!wanted)
		wanted = 1U << LINES | 1U << WORDS | 1U << BYTES;
	operands = argc - optind;
	status = for_each_input(argv + optind, count_input);
	if (operands > 1)
		print_counts(totals, "total");
	flush_output();
	return status;
}
