/*
 * The line editor. It never reads past the end of its line, and never flushes the terminal, so
 * what is typed ahead or pasted reaches the commands and prompts that follow.
 */
#include "editor.h"
#include "complete.h"
#include "display.h"
#include "history.h"
#include "traps.h"

#include <ctype.h>
#include <errno.h>
#include <lib/columns.h>
#include <lib/io.h>
#include <lib/utf8.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#define CONTROL(letter) ((letter)&0x1f)

/* A key is a byte or one of these. */
enum {
	KEY_INTERRUPT = -2,
	KEY_HANGUP = -1,
	KEY_ESCAPE = 0x1b,
	KEY_BACKSPACE = 0x7f,
	KEY_UNKNOWN = 0x100,
	KEY_DELETE,
	KEY_WORD_LEFT,
	KEY_WORD_RIGHT,
};

struct editor {
	struct display display;
	struct buffer line;
	size_t cursor;
	size_t history_index; /* history_count() stands for the new line */
	struct buffer draft;  /* the new line, while an old one is shown */
	sigset_t waiting_mask;
};

static struct buffer killed; /* what Ctrl-Y brings back */

static const struct {
	const char *sequence; /* after the escape */
	int key;
} escape_sequences[] = {
	{ "[A", CONTROL('P') },	 { "OA", CONTROL('P') },      { "[B", CONTROL('N') },
	{ "OB", CONTROL('N') },	 { "[C", CONTROL('F') },      { "OC", CONTROL('F') },
	{ "[D", CONTROL('B') },	 { "OD", CONTROL('B') },      { "[H", CONTROL('A') },
	{ "OH", CONTROL('A') },	 { "[1~", CONTROL('A') },     { "[7~", CONTROL('A') },
	{ "[F", CONTROL('E') },	 { "OF", CONTROL('E') },      { "[4~", CONTROL('E') },
	{ "[8~", CONTROL('E') }, { "[3~", KEY_DELETE },	      { "\177", CONTROL('W') },
	{ "b", KEY_WORD_LEFT },	 { "[1;5D", KEY_WORD_LEFT },  { "[1;3D", KEY_WORD_LEFT },
	{ "f", KEY_WORD_RIGHT }, { "[1;5C", KEY_WORD_RIGHT }, { "[1;3C", KEY_WORD_RIGHT },
};

/* SIGINT gets in only during ppoll(), so a Ctrl-C cannot fall between the test and the sleep. */
static int read_byte(const struct editor *editor)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
	unsigned char byte;

	while (!signal_take(SIGINT)) {
		ssize_t result = ppoll(&input, 1, NULL, &editor->waiting_mask);

		if (result > 0)
			result = read(STDIN_FILENO, &byte, 1);
		if (result > 0)
			return byte;
		if (result == 0 || (errno != EINTR && errno != EAGAIN))
			return KEY_HANGUP;
	}
	return KEY_INTERRUPT;
}

static bool sequence_goes_on(const char *sequence, size_t length)
{
	if (length == 1)
		return *sequence == '[' || *sequence == 'O';
	return sequence[length - 1] < '@'; /* parameters come before the final letter */
}

static int read_key(const struct editor *editor)
{
	char sequence[16] = "";
	size_t length = 0;
	int byte = read_byte(editor);

	if (byte != KEY_ESCAPE)
		return byte;
	do {
		byte = read_byte(editor);
		if (byte == KEY_ESCAPE)
			length = 0;
		else if (byte < ' ')
			return byte;
		else
			sequence[length++] = (char)byte;
	} while (!length || (length < sizeof(sequence) - 1 && sequence_goes_on(sequence, length)));
	sequence[length] = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(escape_sequences); i++) {
		if (strcmp(sequence, escape_sequences[i].sequence) == 0)
			return escape_sequences[i].key;
	}
	return KEY_UNKNOWN;
}

static void insert(struct editor *editor, const char *text, size_t length)
{
	buffer_splice(&editor->line, editor->cursor, 0, text, length);
	editor->cursor += length;
}

static void erase(struct editor *editor, size_t start, size_t end)
{
	buffer_splice(&editor->line, start, end - start, "", 0);
	editor->cursor = start;
}

static void kill_text(struct editor *editor, size_t start, size_t end)
{
	if (start < end)
		buffer_splice(&killed, 0, killed.length, editor->line.data + start, end - start);
	erase(editor, start, end);
}

static size_t word_before(const char *line, size_t at)
{
	while (at && isblank(line[at - 1]))
		at--;
	while (at && !isblank(line[at - 1]))
		at--;
	return at;
}

static size_t word_after(const char *line, size_t at)
{
	at += strspn(line + at, " \t");
	return at + strcspn(line + at, " \t");
}

static void recall(struct editor *editor, size_t index)
{
	const char *text;

	if (index > history_count()) /* a step back from 0 wraps around to here */
		return;
	if (editor->history_index == history_count())
		buffer_splice(&editor->draft, 0, editor->draft.length, editor->line.data,
			      editor->line.length);
	text = index < history_count() ? history_get(index) : buffer_string(&editor->draft);
	erase(editor, 0, editor->line.length);
	insert(editor, text, strlen(text));
	editor->history_index = index;
}

static void list_candidates(struct editor *editor, const struct strings *candidates)
{
	struct buffer listing = { 0 };

	format_columns(&listing, candidates, editor->display.columns);
	display_end(&editor->display, "");
	display_write(listing.data);
	display_begin(&editor->display, editor->display.prompt);
	buffer_free(&listing);
}

static void complete(struct editor *editor)
{
	struct completion completion;

	/* Indentation, as in a pasted script, is not a request to complete. */
	if (strspn(editor->line.data, " \t") >= editor->cursor) {
		insert(editor, "\t", 1);
		return;
	}
	completion_find(&completion, editor->line.data, editor->cursor);
	if (completion.insertion.length)
		insert(editor, completion.insertion.data, completion.insertion.length);
	else if (completion.candidates.count > 1)
		list_candidates(editor, &completion.candidates);
	completion_free(&completion);
}

static bool move_cursor(struct editor *editor, int key)
{
	const char *line = editor->line.data;

	if (key == CONTROL('A'))
		editor->cursor = 0;
	else if (key == CONTROL('E'))
		editor->cursor = editor->line.length;
	else if (key == CONTROL('B'))
		editor->cursor = character_before(line, editor->cursor);
	else if (key == CONTROL('F'))
		editor->cursor = character_after(line, editor->cursor);
	else if (key == KEY_WORD_LEFT)
		editor->cursor = word_before(line, editor->cursor);
	else if (key == KEY_WORD_RIGHT)
		editor->cursor = word_after(line, editor->cursor);
	else
		return false;
	return true;
}

static void apply_key(struct editor *editor, int key)
{
	const char *line = editor->line.data;
	size_t cursor = editor->cursor;
	char byte = (char)key;

	switch (key) {
	case KEY_BACKSPACE:
	case CONTROL('H'):
		erase(editor, character_before(line, cursor), cursor);
		break;
	case KEY_DELETE:
	case CONTROL('D'):
		erase(editor, cursor, character_after(line, cursor));
		break;
	case CONTROL('K'):
		kill_text(editor, cursor, editor->line.length);
		break;
	case CONTROL('U'):
		kill_text(editor, 0, cursor);
		break;
	case CONTROL('W'):
		kill_text(editor, word_before(line, cursor), cursor);
		break;
	case CONTROL('Y'):
		insert(editor, buffer_string(&killed), killed.length);
		break;
	case CONTROL('P'):
		recall(editor, editor->history_index - 1);
		break;
	case CONTROL('N'):
		recall(editor, editor->history_index + 1);
		break;
	case CONTROL('L'):
		display_write(CLEAR_SCREEN);
		display_begin(&editor->display, editor->display.prompt);
		break;
	case '\t':
		complete(editor);
		break;
	default:
		if (!move_cursor(editor, key) && key >= ' ' && key < KEY_UNKNOWN)
			insert(editor, &byte, 1);
	}
}

/* Whether the cursor is within a UTF-8 sequence whose other bytes are still to come. */
static bool awaits_continuation(const struct editor *editor)
{
	for (size_t have = 1; have <= 3 && have <= editor->cursor; have++) {
		unsigned char byte = editor->line.data[editor->cursor - have];

		if (!is_utf8_continuation((char)byte))
			return byte >= 0xc0 && have < 2U + (byte >= 0xe0) + (byte >= 0xf0);
	}
	return false;
}

static enum read_result edit(struct editor *editor)
{
	for (;;) {
		int key = read_key(editor);

		if (key == '\n' || key == '\r')
			return READ_OK;
		if (key == KEY_INTERRUPT || key == CONTROL('C'))
			return READ_INTERRUPTED;
		if (key == KEY_HANGUP || (key == CONTROL('D') && !editor->line.length))
			return READ_END;
		apply_key(editor, key);
		if (!awaits_continuation(editor))
			display_update(&editor->display, editor->line.data, editor->cursor);
	}
}

enum read_result read_plain_line(struct buffer *text)
{
	size_t start = text->length;
	char byte = '\0';

	while (byte != '\n') {
		ssize_t result = read(STDIN_FILENO, &byte, 1);

		if (result > 0)
			buffer_add_char(text, byte);
		else if (result == 0 || errno != EINTR)
			break;
	}
	return text->length > start ? READ_OK : READ_END;
}

enum read_result read_edited_line(struct buffer *text, const char *prompt)
{
	struct editor editor = { .history_index = history_count() };
	struct termios cooked, raw;
	enum read_result result;
	sigset_t interrupt;

	if (tcgetattr(STDIN_FILENO, &cooked) < 0) {
		display_write(prompt);
		return read_plain_line(text);
	}
	/* ISIG and ICRNL stay, as bytes that arrive now may be read by the next command. */
	raw = cooked;
	raw.c_lflag &= ~(ICANON | ECHO | IEXTEN);
	raw.c_cc[VMIN] = 1;
	raw.c_cc[VTIME] = 0;
	raw.c_cc[VSUSP] = raw.c_cc[VQUIT] = _POSIX_VDISABLE;
	tcsetattr(STDIN_FILENO, TCSANOW, &raw);
	sigemptyset(&interrupt);
	sigaddset(&interrupt, SIGINT);
	sigprocmask(SIG_BLOCK, &interrupt, &editor.waiting_mask);

	insert(&editor, "", 0);
	display_begin(&editor.display, prompt);
	result = edit(&editor);

	sigprocmask(SIG_SETMASK, &editor.waiting_mask, NULL);
	tcsetattr(STDIN_FILENO, TCSANOW, &cooked);
	display_end(&editor.display, result == READ_INTERRUPTED ? "^C" : "");
	if (result == READ_OK) {
		history_add(editor.line.data);
		buffer_printf(text, "%s\n", editor.line.data);
	}
	buffer_free(&editor.line);
	buffer_free(&editor.draft);
	return result;
}
