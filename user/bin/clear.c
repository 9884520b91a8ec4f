#include <lib/cli.h>
#include <lib/io.h>
#include <string.h>

const char synopsis[] = "";

int main(int argc, char **argv)
{
	refuse_options(argc, argv);
	return !write_all(STDOUT_FILENO, CLEAR_SCREEN, strlen(CLEAR_SCREEN));
}
