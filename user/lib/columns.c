#include <lib/columns.h>
#include <lib/utf8.h>
#include <sys/ioctl.h>

#define DEFAULT_COLUMNS 80
#define COLUMN_GAP 2

size_t terminal_columns(int fd)
{
	struct winsize size;

	return ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : DEFAULT_COLUMNS;
}

static size_t column_width(const struct strings *names, size_t first, size_t rows)
{
	size_t widest = 0;

	for (size_t i = first; i < first + rows && i < names->count; i++) {
		size_t width = utf8_length(names->items[i]);

		if (width > widest)
			widest = width;
	}
	return widest + COLUMN_GAP;
}

static bool fits(const struct strings *names, size_t rows, size_t width)
{
	size_t total = 0;

	for (size_t first = 0; first < names->count; first += rows) {
		total += column_width(names, first, rows);
		if (total - COLUMN_GAP >= width)
			return false;
	}
	return true;
}

void format_columns(struct buffer *out, const struct strings *names, size_t width)
{
	size_t rows = names->count;

	for (size_t columns = 2; columns <= names->count && columns < width / COLUMN_GAP;
	     columns++) {
		size_t needed = (names->count + columns - 1) / columns;

		if (fits(names, needed, width))
			rows = needed;
	}
	for (size_t row = 0; row < rows; row++) {
		for (size_t i = row; i < names->count; i += rows) {
			size_t padding = 0;

			if (i + rows < names->count)
				padding = column_width(names, i - row, rows) -
					  utf8_length(names->items[i]);
			buffer_printf(out, "%s%*s", names->items[i], (int)padding, "");
		}
		buffer_add_char(out, '\n');
	}
}
