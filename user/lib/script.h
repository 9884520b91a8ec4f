/* Scripts as editors save them: with a byte order mark, or with carriage returns. */
#ifndef LIB_SCRIPT_H
#define LIB_SCRIPT_H

#include <lib/memory.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
#define UTF16_COMPLAINT "the text starts with UTF-16's byte order mark: save it as UTF-8"

/*
 * From `start` on, drops a leading byte order mark. If every line ends in CR LF, or every line in
 * CR, makes that LF. In any other text, a carriage return may be meant, and stays.
 */
void script_normalise(struct buffer *text, size_t start);

bool script_is_utf16(const char *text);

#endif
