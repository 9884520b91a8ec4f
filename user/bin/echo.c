#include <lib/cli.h>
#include <lib/echo.h>
#include <lib/io.h>

int main(int argc, char **argv)
{
	struct buffer text = { 0 };

	echo_format(&text, argv + (argc > 0));
	if (!write_all(STDOUT_FILENO, text.data, text.length))
		die("write error: %m");
	return 0;
}
