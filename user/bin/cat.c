#include <lib/cli.h>
#include <lib/input.h>
#include <lib/io.h>

const char synopsis[] = "[FILE...]";

/* A tracing file takes one write as one command, of up to this size. */
#define BLOCK_SIZE 65536

static void copy_to_output(struct input *input)
{
	static char block[BLOCK_SIZE];
	size_t length;

	while ((length = input_read(input, block, sizeof(block))))
		write_stdout(block, length);
}

int main(int argc, char **argv)
{
	refuse_options(argc, argv);
	return for_each_input(argv + optind, copy_to_output);
}
