#include <fcntl.h>
#include <lib/cli.h>
#include <lib/input.h>
#include <lib/io.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool input_open(struct input *input, const char *path)
{
	if (strcmp(path, "-") == 0) {
		*input = (struct input){ .name = "(standard input)", .fd = STDIN_FILENO };
		return true;
	}
	*input = (struct input){ .name = path, .fd = open(path, O_RDONLY) };
	if (input->fd < 0)
		report("%s: %m", path);
	return input->fd >= 0;
}

size_t input_read(struct input *input, char *data, size_t size)
{
	ssize_t length;

	flush_output();
	length = read(input->fd, data, size);
	if (length > 0)
		return length;
	if (length < 0) {
		report("%s: %m", input->name);
		input->failed = true;
	}
	input->at_end = true;
	return 0;
}

bool input_line(struct input *input, struct line *line)
{
	struct buffer *pending = &input->pending;
	size_t searched = input->consumed;
	const char *newline;

	while (!(newline = memchr(buffer_string(pending) + searched, '\n',
				  pending->length - searched)) &&
	       !input->at_end) {
		char block[IO_BLOCK_SIZE];

		if (input->consumed)
			buffer_splice(pending, 0, input->consumed, "", 0);
		input->consumed = 0;
		searched = pending->length;
		buffer_add(pending, block, input_read(input, block, sizeof(block)));
	}
	if (input->consumed == pending->length)
		return false;
	line->text = pending->data + input->consumed;
	line->length = newline ? (size_t)(newline - line->text) : pending->length - input->consumed;
	line->has_newline = newline != NULL;
	line->text[line->length] = '\0';
	input->consumed += line->length + line->has_newline;
	return true;
}

bool input_close(struct input *input)
{
	off_t unread = (off_t)(input->pending.length - input->consumed);

	/* Where standard input can seek, the next command resumes after the last line taken. */
	if (input->fd != STDIN_FILENO)
		close(input->fd);
	else if (unread)
		lseek(input->fd, -unread, SEEK_CUR);
	buffer_free(&input->pending);
	return !input->failed;
}

int for_each_input(char **paths, void (*visit)(struct input *input))
{
	static char *standard_input[] = { "-", NULL };
	int status = EXIT_SUCCESS;

	for (paths = *paths ? paths : standard_input; *paths; paths++) {
		struct input input;

		if (!input_open(&input, *paths)) {
			status = EXIT_FAILURE;
			continue;
		}
		visit(&input);
		if (!input_close(&input))
			status = EXIT_FAILURE;
		flush_output();
	}
	return status;
}

void input_print_heading(const struct input *input)
{
	static const char *gap = "";

	printf("%s==> %s <==\n", gap, input->name);
	gap = "\n";
}

void line_print(const struct line *line)
{
	fwrite(line->text, 1, line->length, stdout);
	if (line->has_newline)
		putchar('\n');
}
