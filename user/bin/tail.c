#include <lib/cli.h>
#include <lib/input.h>
#include <lib/io.h>
#include <stdio.h>
#include <string.h>

const char synopsis[] = "[-fq] [-n [+]LINES | -LINES | -c [+]BYTES] [FILE...]";

#define FOLLOW_INTERVAL_MICROSECONDS 100000

static long count = 10;
static bool count_bytes, from_start, headings, follow;

/* The offset at which the last `count` lines or bytes begin. */
static size_t start_of_tail(const struct buffer *text)
{
	size_t start = text->length;

	if (count_bytes)
		return start > (size_t)count ? start - count : 0;
	for (long lines = 0; lines < count && start; lines++) {
		const char *newline = memrchr(text->data, '\n', start - 1);

		start = newline ? newline + 1 - text->data : 0;
	}
	return start;
}

static void print_last(struct input *input)
{
	struct buffer text = { 0 };
	char block[IO_BLOCK_SIZE];
	size_t kept = 0;

	while (!input->at_end) {
		buffer_add(&text, block, input_read(input, block, sizeof(block)));
		/* Trimming only once the text has doubled keeps the work linear. */
		if (input->at_end || text.length > 2 * kept) {
			buffer_splice(&text, 0, start_of_tail(&text), "", 0);
			kept = text.length;
		}
	}
	fwrite(buffer_string(&text), 1, text.length, stdout);
	buffer_free(&text);
}

static void print_after(struct input *input, long skipped)
{
	char block[IO_BLOCK_SIZE];
	size_t length;

	while ((length = input_read(input, block, sizeof(block)))) {
		size_t start = 0;

		for (; skipped > 0 && start < length; start++)
			skipped -= count_bytes || block[start] == '\n';
		fwrite(block + start, 1, length - start, stdout);
	}
}

static void print_tail(struct input *input)
{
	if (headings)
		input_print_heading(input);
	if (from_start)
		print_after(input, count - 1);
	else
		print_last(input);
	while (follow && !input->failed && lseek(input->fd, 0, SEEK_CUR) >= 0) {
		print_after(input, 0);
		usleep(FOLLOW_INTERVAL_MICROSECONDS);
	}
}

int main(int argc, char **argv)
{
	bool quiet = false;
	int option;

	spell_out_line_count(argc, argv);
	while ((option = next_option(argc, argv, "c:fn:q")) != -1) {
		if (option == 'q') {
			quiet = true;
		} else if (option == 'f') {
			follow = true;
		} else {
			count = count_argument(optarg + (*optarg == '-'));
			count_bytes = option == 'c';
			from_start = *optarg == '+';
		}
	}
	if (follow && argc - optind > 1)
		die("-f follows only one file");
	headings = !quiet && argc - optind > 1;
	return for_each_input(argv + optind, print_tail);
}
