/*
 * Typing and erasing at the end of the line send only what a plain terminal would echo. That keeps
 * a serial transcript readable, and works even where the width is not known. Anything else redraws.
 *
 * A terminal that has filled its last column stays on that row until the next character comes. A
 * position whose column equals the width stands for that state.
 */
#include "display.h"

#include <lib/columns.h>
#include <lib/io.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#define CSI "\033["

struct position {
	size_t row, column;
};

struct glyph {
	size_t length; /* in bytes */
	size_t width;
	char substitute; /* shown in place of what cannot be printed */
};

static struct glyph glyph_at(const char *text)
{
	mbstate_t state = { 0 };
	wchar_t character;
	size_t length = mbrtowc(&character, text, strnlen(text, 4), &state);
	bool valid = length >= 1 && length <= 4;

	if (!valid || wcwidth(character) < 0)
		return (struct glyph){ valid ? length : 1, 1, *text == '\t' ? ' ' : '?' };
	return (struct glyph){ length, wcwidth(character), '\0' };
}

size_t character_after(const char *text, size_t offset)
{
	while (text[offset]) {
		offset += glyph_at(text + offset).length;
		if (glyph_at(text + offset).width)
			break;
	}
	return offset;
}

size_t character_before(const char *text, size_t offset)
{
	size_t start = 0;

	for (size_t next = 0; next < offset; next = character_after(text, next))
		start = next;
	return start;
}

/* Moves `at` over the text, and adds the text to `out` unless that is NULL. */
static void lay_out(const struct display *display, struct position *at, const char *text,
		    size_t length, struct buffer *out)
{
	for (size_t offset = 0; offset < length;) {
		struct glyph glyph = glyph_at(text + offset);

		if (at->column + glyph.width > display->columns)
			*at = (struct position){ at->row + 1, 0 };
		at->column += glyph.width;
		if (out && glyph.substitute)
			buffer_add_char(out, glyph.substitute);
		else if (out)
			buffer_add(out, text + offset, glyph.length);
		offset += glyph.length;
	}
}

static struct position locate(const struct display *display, const char *line, size_t length,
			      struct buffer *out)
{
	struct position at = { 0 };

	lay_out(display, &at, display->prompt, strlen(display->prompt), out);
	lay_out(display, &at, line, length, out);
	return at;
}

void display_write(const char *text)
{
	write_all(STDERR_FILENO, text, strlen(text));
}

static void flush(struct buffer *out)
{
	display_write(buffer_string(out));
	buffer_free(out);
}

void display_begin(struct display *display, const char *prompt)
{
	struct buffer out = { 0 };

	buffer_free(&display->shown);
	*display = (struct display){ .prompt = prompt, .columns = terminal_columns(STDERR_FILENO) };
	display->row = locate(display, "", 0, &out).row;
	flush(&out);
}

static void move_cursor(struct display *display, struct position to, struct buffer *out)
{
	if (to.row < display->row)
		buffer_printf(out, CSI "%zuA", display->row - to.row);
	for (; display->row < to.row; display->row++)
		buffer_add_char(out, '\n');
	buffer_add_char(out, '\r');
	if (to.column)
		buffer_printf(out, CSI "%zuC", to.column);
	display->row = to.row;
}

static void redraw(struct display *display, const char *line, size_t cursor, struct buffer *out)
{
	struct position at;

	move_cursor(display, (struct position){ 0 }, out);
	buffer_add_string(out, CSI "J");
	display->row = locate(display, line, strlen(line), out).row;
	if (!line[cursor])
		return;
	at = locate(display, line, cursor, NULL);
	if (at.column + glyph_at(line + cursor).width > display->columns)
		at = (struct position){ at.row + 1, 0 };
	move_cursor(display, at, out);
}

/* Handles text added to the end, or taken from the end of the last row. */
static bool update_end(struct display *display, const char *line, struct buffer *out)
{
	const struct buffer *shown = &display->shown;
	size_t length = strlen(line), common = length < shown->length ? length : shown->length;
	struct position from, to;

	if (display->cursor != shown->length || memcmp(line, buffer_string(shown), common) != 0)
		return false;
	from = locate(display, buffer_string(shown), shown->length, NULL);
	if (length >= shown->length) {
		lay_out(display, &from, line + common, length - common, out);
		display->row = from.row;
		return true;
	}
	to = locate(display, line, length, NULL);
	if (to.row != from.row || from.column == display->columns)
		return false;
	for (; from.column > to.column; from.column--)
		buffer_add_string(out, "\b \b");
	return true;
}

void display_update(struct display *display, const char *line, size_t cursor)
{
	struct buffer out = { 0 };

	if (cursor == display->cursor && strcmp(line, buffer_string(&display->shown)) == 0)
		return;
	if (line[cursor] || !update_end(display, line, &out))
		redraw(display, line, cursor, &out);
	flush(&out);
	buffer_splice(&display->shown, 0, display->shown.length, line, strlen(line));
	display->cursor = cursor;
}

void display_end(struct display *display, const char *suffix)
{
	struct buffer out = { 0 };

	if (display->cursor != display->shown.length)
		redraw(display, display->shown.data, display->shown.length, &out);
	buffer_printf(&out, "%s\n", suffix);
	flush(&out);
	buffer_free(&display->shown);
}
