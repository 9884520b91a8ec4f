#include <lib/cli.h>
#include <lib/io.h>
#include <lib/signals.h>

int main(int argc, char **argv)
{
	struct buffer out = { 0 };
	const struct kill_context context = { .out = &out, .report = report };
	int status = kill_command(&context, argv + (argc > 0));

	write_stdout(out.data, out.length);
	return status;
}
