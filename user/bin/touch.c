#include <errno.h>
#include <fcntl.h>
#include <lib/cli.h>
#include <sys/stat.h>

const char synopsis[] = "FILE...";

static bool touch(char *path)
{
	int result = utimensat(AT_FDCWD, path, NULL, 0);

	if (result < 0 && errno == ENOENT && (result = open(path, O_WRONLY | O_CREAT, 0666)) >= 0)
		close(result);
	return check_call(result, path);
}

int main(int argc, char **argv)
{
	refuse_options(argc, argv);
	return for_each_operand(argv + optind, touch);
}
