/*
 * receive-file PATH SIZE: copies SIZE bytes from the terminal to PATH, for the test harness.
 *
 * A terminal drops input that overflows its buffer, so each chunk is asked for with an ENQ byte.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <termios.h>
#include <unistd.h>

#define CHUNK_SIZE 1024 /* as in harness.py */
#define ENQ "\005"

static int copy_chunk(int file, size_t size)
{
	char chunk[CHUNK_SIZE];

	if (write(STDOUT_FILENO, ENQ, 1) != 1)
		return -1;
	for (size_t done = 0; done < size;) {
		ssize_t got = read(STDIN_FILENO, chunk + done, size - done);

		if (got <= 0)
			return -1;
		done += (size_t)got;
	}
	return write(file, chunk, size) == (ssize_t)size ? 0 : -1;
}

int main(int argc, char **argv)
{
	struct termios saved, raw;
	int file, failed = 0;

	if (argc != 3)
		errx(2, "usage: receive-file PATH SIZE");
	file = open(argv[1], O_WRONLY | O_CREAT | O_TRUNC, 0755);
	if (file < 0)
		err(1, "%s", argv[1]);
	if (tcgetattr(STDIN_FILENO, &saved))
		err(1, "tcgetattr");
	raw = saved;
	cfmakeraw(&raw);
	if (tcsetattr(STDIN_FILENO, TCSANOW, &raw))
		err(1, "tcsetattr");

	for (size_t left = strtoul(argv[2], NULL, 10); left && !failed;) {
		size_t size = left < CHUNK_SIZE ? left : CHUNK_SIZE;

		failed = copy_chunk(file, size);
		left -= size;
	}
	if (tcsetattr(STDIN_FILENO, TCSANOW, &saved) || failed)
		err(1, "%s", argv[1]);
	return 0;
}
