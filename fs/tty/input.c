/* What a typed byte does: signals, flow control, line editing and echo. Context: tty->lock. */
#include "tty.h"

#include <kernel/string.h>

#define CONTROL_TO_LETTER 0x40

static const struct {
	int key, sig;
} signal_keys[] = {
	{ VINTR, SIGINT },
	{ VQUIT, SIGQUIT },
	{ VSUSP, SIGTSTP },
};

static bool is_key(const struct tty *tty, int key, u8 byte)
{
	return byte != VDISABLE && byte == tty->termios.c_cc[key];
}

static bool is_extended_key(const struct tty *tty, int key, u8 byte)
{
	return tty_has(tty, IEXTEN) && is_key(tty, key, byte);
}

static void echo_string(struct tty *tty, const char *string)
{
	if (tty_has(tty, ECHO))
		tty_echo(tty, string, strlen(string));
}

static bool echoes_with_caret(const struct tty *tty, u8 byte)
{
	return tty_has(tty, ECHOCTL) && is_control(byte) && byte != '\t' && byte != '\n';
}

static void echo_byte(struct tty *tty, u8 byte)
{
	if (!tty_has(tty, ECHO) && !(byte == '\n' && tty_has(tty, ICANON | ECHONL)))
		return;
	if (echoes_with_caret(tty, byte))
		tty_echo(tty, (char[]){ '^', (char)(byte ^ CONTROL_TO_LETTER) }, 2);
	else
		tty_echo(tty, (char *)&byte, 1);
}

/* The column that the echo of the line being edited has reached. */
static unsigned line_end_column(struct tty *tty)
{
	unsigned column = tty->line_column;

	for (size_t i = tty->ready; i != tty->head; i++) {
		u8 byte = tty_cell(tty, i)->byte;

		if (byte == '\t')
			column = ALIGN_DOWN(column, TAB_WIDTH) + TAB_WIDTH;
		else if (echoes_with_caret(tty, byte))
			column += 2;
		else if (!is_control(byte) && !is_continuation(tty, byte))
			column++;
	}
	return column;
}

static bool line_is_empty(const struct tty *tty)
{
	return tty->head == tty->ready;
}

static u8 last_byte(struct tty *tty)
{
	return tty_cell(tty, tty->head - 1)->byte;
}

/* Takes the last character, of one byte or several, off the line and off the screen. */
static void erase_character(struct tty *tty, bool visibly)
{
	unsigned width;
	u8 byte;

	if (line_is_empty(tty))
		return;
	do {
		byte = last_byte(tty);
		tty->head--;
	} while (!line_is_empty(tty) && is_continuation(tty, byte));
	if (!visibly)
		return;
	if (byte == '\t')
		width = TAB_WIDTH - line_end_column(tty) % TAB_WIDTH;
	else
		width = echoes_with_caret(tty, byte) ? 2 : !is_control(byte);
	while (width--)
		echo_string(tty, byte == '\t' ? "\b" : "\b \b");
}

static bool is_blank(u8 byte)
{
	return byte == ' ' || byte == '\t';
}

static void erase_word(struct tty *tty)
{
	while (!line_is_empty(tty) && is_blank(last_byte(tty)))
		erase_character(tty, true);
	while (!line_is_empty(tty) && !is_blank(last_byte(tty)))
		erase_character(tty, true);
}

static void erase_line(struct tty *tty, u8 key)
{
	bool visibly = tty_has(tty, ECHOE | ECHOK | ECHOKE);

	if (line_is_empty(tty))
		return;
	while (!line_is_empty(tty))
		erase_character(tty, visibly);
	if (visibly)
		return;
	echo_byte(tty, key);
	if (tty_has(tty, ECHOK))
		echo_string(tty, "\n");
}

static void reprint_line(struct tty *tty, u8 key)
{
	echo_byte(tty, key);
	echo_string(tty, "\n");
	tty->line_column = tty->column;
	for (size_t i = tty->ready; i != tty->head; i++)
		echo_byte(tty, tty_cell(tty, i)->byte);
}

/* Each of the three handlers below returns whether the byte was a key of its kind. */
static bool handle_editing_key(struct tty *tty, u8 byte)
{
	if (is_key(tty, VERASE, byte)) {
		if (!line_is_empty(tty) && !tty_has(tty, ECHOE))
			echo_byte(tty, byte);
		erase_character(tty, tty_has(tty, ECHOE));
	} else if (is_key(tty, VKILL, byte)) {
		erase_line(tty, byte);
	} else if (is_extended_key(tty, VWERASE, byte)) {
		erase_word(tty);
	} else if (is_extended_key(tty, VREPRINT, byte)) {
		reprint_line(tty, byte);
	} else if (is_extended_key(tty, VLNEXT, byte)) {
		tty->literal_next = true;
	} else {
		return false;
	}
	return true;
}

static bool handle_flow_key(struct tty *tty, u8 byte)
{
	if (!(tty->termios.c_iflag & IXON))
		return false;
	if (is_key(tty, VSTART, byte) || is_key(tty, VSTOP, byte)) {
		tty->stopped = !is_key(tty, VSTART, byte);
		return true;
	}
	if (tty->termios.c_iflag & IXANY)
		tty->stopped = false;
	return false;
}

static bool handle_signal_key(struct tty *tty, u8 byte)
{
	for (size_t i = 0; i < ARRAY_SIZE(signal_keys) && tty_has(tty, ISIG); i++) {
		if (!is_key(tty, signal_keys[i].key, byte))
			continue;
		if (!tty_has(tty, NOFLSH))
			tty_flush_input(tty);
		tty->stopped = false;
		echo_byte(tty, byte);
		tty_signal_foreground(tty, signal_keys[i].sig);
		return true;
	}
	return false;
}

static enum tty_mark mark_of(const struct tty *tty, u8 byte)
{
	if (!tty_has(tty, ICANON))
		return MARK_NONE;
	if (byte == '\n' || is_key(tty, VEOL, byte) || is_extended_key(tty, VEOL2, byte))
		return MARK_LINE_END;
	return is_key(tty, VEOF, byte) ? MARK_EOF : MARK_NONE;
}

static bool store(struct tty *tty, u8 byte, enum tty_mark mark)
{
	bool ends_line = mark != MARK_NONE || !tty_has(tty, ICANON);

	/* No reader can make room in a line that never ends, so its excess has to go. */
	if (!ends_line && tty->head - tty->ready >= TTY_INPUT_SIZE - 1)
		return true;
	if (tty->head - tty->read == TTY_INPUT_SIZE)
		return false;
	if (line_is_empty(tty))
		tty->line_column = tty->column;
	if (mark != MARK_EOF)
		echo_byte(tty, byte);
	*tty_cell(tty, tty->head++) = (struct tty_cell){ byte, mark };
	if (ends_line)
		WRITE_ONCE(tty->ready, tty->head);
	return true;
}

bool tty_receive(struct tty *tty, u8 byte)
{
	u32 flags = tty->termios.c_iflag;

	if (flags & ISTRIP)
		byte &= DELETE;
	if (tty->literal_next) {
		tty->literal_next = !store(tty, byte, MARK_NONE);
		return !tty->literal_next;
	}
	if (handle_flow_key(tty, byte) || handle_signal_key(tty, byte))
		return true;
	if (byte == '\r' && flags & IGNCR)
		return true;
	if (byte == '\r' && flags & ICRNL)
		byte = '\n';
	else if (byte == '\n' && flags & INLCR)
		byte = '\r';
	if (tty_has(tty, ICANON) && handle_editing_key(tty, byte))
		return true;
	return store(tty, byte, mark_of(tty, byte));
}

void tty_flush_input(struct tty *tty)
{
	tty->read = tty->head;
	tty->ready = tty->head;
	tty->literal_next = false;
}

/*
 * Text that was typed ahead belongs to whichever program reads it, so it is divided afresh under
 * the new mode: a paste works although a shell's line editor and its commands take turns.
 */
static void divide_again(struct tty *tty, bool map_returns)
{
	tty->ready = tty_has(tty, ICANON) ? tty->read : tty->head;
	tty->literal_next = false;
	for (size_t i = tty->read; i != tty->head; i++) {
		struct tty_cell *cell = tty_cell(tty, i);

		if (cell->byte == '\r' && map_returns)
			cell->byte = '\n';
		cell->mark = mark_of(tty, cell->byte);
		if (cell->mark != MARK_NONE)
			tty->ready = i + 1;
	}
	/* A line that fills the ring could never be ended. */
	if (tty->head - tty->ready == TTY_INPUT_SIZE)
		tty->ready = tty->head;
}

void tty_set_termios(struct tty *tty, const struct termios *termios)
{
	bool mode_changes = (tty->termios.c_lflag ^ termios->c_lflag) & ICANON;
	bool map_returns = termios->c_iflag & ~tty->termios.c_iflag & ICRNL;

	tty->termios = *termios;
	if (mode_changes)
		divide_again(tty, map_returns);
	if (!(termios->c_iflag & IXON))
		tty->stopped = false;
}
