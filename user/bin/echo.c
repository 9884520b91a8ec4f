#include <lib/echo.h>
#include <lib/io.h>

int main(int argc, char **argv)
{
	struct buffer text = { 0 };

	echo_format(&text, argv + (argc > 0));
	write_stdout(text.data, text.length);
	return 0;
}
