#include <lib/cli.h>
#include <lib/io.h>
#include <lib/signals.h>

int main(int argc, char **argv)
{
	struct buffer out = { 0 };
	const struct kill_context context = { .out = &out, .report = report };
	int status = kill_command(&context, argv + (argc > 0));

	if (!write_all(STDOUT_FILENO, out.data, out.length))
		die("write error: %m");
	return status;
}
