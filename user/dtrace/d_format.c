/* The conversions of printf(), read alike by the checker and by whoever prints. */
#include <ctype.h>
#include <dtrace/d.h>
#include <string.h>

#define WIDTH_MAX 1024

static const char *parse_width(const char *text, int *width)
{
	if (*text == '*') {
		*width = D_FROM_ARGUMENT;
		return text + 1;
	}
	for (*width = 0; isdigit((unsigned char)*text) && *width <= WIDTH_MAX; text++)
		*width = *width * 10 + (*text - '0');
	return text;
}

const char *d_parse_conversion(const char *text, struct d_conversion *conversion)
{
	const char *start = text;

	*conversion = (struct d_conversion){ .precision = -1 };
	for (; *text && strchr("-+ #0@", *text); text++) {
		if (*text != '@' && !strchr(conversion->flags, *text))
			conversion->flags[strlen(conversion->flags)] = *text;
	}
	text = parse_width(text, &conversion->width);
	if (*text == '.')
		text = parse_width(text + 1, &conversion->precision);
	text += strspn(text, "@hlzj"); /* a value's own type gives its size */
	conversion->is_result = memchr(start, '@', text - start);
	conversion->letter = *text;
	if (conversion->width > WIDTH_MAX || conversion->precision > WIDTH_MAX)
		return NULL;
	return *text && strchr("diuoxXpcsSaAkY%", *text) ? text + 1 : NULL;
}

bool d_conversion_fits(const struct d_conversion *conversion, struct d_type type)
{
	static const char *const letters[D_ARRAY + 1] = {
		[D_INTEGER] = "diuoxXpcaY",
		[D_STRING] = "sS",
		[D_STACK] = "k",
		[D_SYMBOL] = "aAs",
	};

	return letters[type.kind] && strchr(letters[type.kind], conversion->letter);
}
