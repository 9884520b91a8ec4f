/*
 * Globs: *, ?, [a-z], [!a-z] and \ before a character that is meant literally.
 *
 * All but a star match exactly one character. So after a mismatch it is enough to let the latest
 * star take one more: whatever an earlier star could reach by growing, this one can too.
 */
#include "glob.h"

/*
 * `at` is just after a `[`. Returns the end of the class, or NULL if nothing closes it.
 * A `]` that comes first, and a `-` that comes first or last, stand for themselves.
 */
static const char *match_class(const char *at, const char *end, unsigned char character,
			       bool *matches)
{
	bool negated = at < end && *at == '!';
	const char *first = at + negated;
	bool found = false;

	for (at = first; at < end; at++) {
		unsigned char low = (unsigned char)*at;

		if (low == ']' && at != first) {
			*matches = found != negated;
			return at + 1;
		}
		if (end - at > 2 && at[1] == '-' && at[2] != ']')
			at += 2;
		found |= character >= low && character <= (unsigned char)*at;
	}
	return NULL;
}

/*
 * Takes one element, not a star, and tells whether it matches. From `*unclosed` on, a `[` is known
 * to be an ordinary character, which saves searching for its `]` on every attempt.
 */
static bool take_element(struct trace_span *pattern, const char **unclosed, char character)
{
	const char *element = pattern->at++;

	if (*element == '?')
		return true;
	if (*element == '\\')
		return !trace_span_empty(*pattern) && *pattern->at++ == character;
	if (*element == '[' && element < *unclosed) {
		bool matches;
		const char *end =
			match_class(pattern->at, pattern->end, (unsigned char)character, &matches);

		if (end) {
			pattern->at = end;
			return matches;
		}
		*unclosed = element;
	}
	return *element == character;
}

bool trace_glob_match(struct trace_span pattern, struct trace_span string)
{
	const char *unclosed = pattern.end;
	const char *after_star = NULL; /* in the pattern */
	const char *star_end = NULL;   /* in the string */

	while (!trace_span_empty(string)) {
		if (!trace_span_empty(pattern) && *pattern.at == '*') {
			after_star = ++pattern.at;
			star_end = string.at;
			if (trace_span_empty(pattern))
				return true;
		} else if (!trace_span_empty(pattern) &&
			   take_element(&pattern, &unclosed, *string.at)) {
			string.at++;
		} else if (after_star) {
			pattern.at = after_star;
			string.at = ++star_end;
		} else {
			return false;
		}
	}
	while (!trace_span_empty(pattern) && *pattern.at == '*')
		pattern.at++;
	/* A backslash with nothing after it stands for nothing. */
	return trace_span_empty(pattern) ||
	       (trace_span_length(pattern) == 1 && *pattern.at == '\\');
}
