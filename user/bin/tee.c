#include <fcntl.h>
#include <lib/cli.h>
#include <lib/io.h>
#include <lib/refusal.h>
#include <stdlib.h>

const char synopsis[] = "[-a] [FILE...]";

int main(int argc, char **argv)
{
	int flags = O_WRONLY | O_CREAT | O_TRUNC, *fds;
	char block[IO_BLOCK_SIZE];
	bool failed = false;
	ssize_t length;

	while (next_option(argc, argv, "a") != -1)
		flags = O_WRONLY | O_CREAT | O_APPEND;
	fds = xzalloc(argc * sizeof(*fds));
	for (int i = optind; i < argc; i++) {
		fds[i] = open(argv[i], flags, 0666);
		failed |= !check_call(fds[i], argv[i]);
	}
	while ((length = read(STDIN_FILENO, block, sizeof(block))) > 0) {
		write_stdout(block, length);
		for (int i = optind; i < argc; i++) {
			if (fds[i] >= 0 && !write_or_explain(fds[i], argv[i], block, length)) {
				fds[i] = -1;
				failed = true;
			}
		}
	}
	free(fds);
	return !check_call(length, "standard input") || failed;
}
