#include <lib/cli.h>
#include <lib/input.h>
#include <lib/io.h>
#include <stdio.h>

const char synopsis[] = "[-q] [-n LINES | -LINES | -c BYTES] [FILE...]";

static long count = 10;
static bool count_bytes, headings;

static void print_head(struct input *input)
{
	char block[IO_BLOCK_SIZE];
	size_t left = count, length;
	struct line line;

	if (headings)
		input_print_heading(input);
	if (!count_bytes) {
		for (; left && input_line(input, &line); left--)
			line_print(&line);
		return;
	}
	for (; left && !input->at_end; left -= length) {
		length = input_read(input, block, left < sizeof(block) ? left : sizeof(block));
		fwrite(block, 1, length, stdout);
	}
}

int main(int argc, char **argv)
{
	bool quiet = false;
	int option;

	spell_out_line_count(argc, argv);
	while ((option = next_option(argc, argv, "c:n:q")) != -1) {
		if (option == 'q') {
			quiet = true;
		} else {
			count = count_argument(optarg);
			count_bytes = option == 'c';
		}
	}
	headings = !quiet && argc - optind > 1;
	return for_each_input(argv + optind, print_head);
}
