#include <ctype.h>
#include <lib/cli.h>
#include <lib/input.h>
#include <lib/io.h>
#include <limits.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

const char synopsis[] =
	"[-EFHchilnoqrvwx] [-m MAX] [-A|-B|-C LINES] PATTERN|-e PATTERN... [FILE...]";

enum {
	STATUS_FOUND,
	STATUS_NONE_FOUND,
	STATUS_TROUBLE
};

struct pattern {
	const char *literal; /* NULL if it needs the regex */
	regex_t regex;
};

struct span {
	size_t start, end;
};

/* The search of one file. */
struct search {
	const char *name;
	long line_number;
	long last_printed;
	long selected;
	long context_left;
	struct strings before; /* the unprinted lines just above this one */
};

static bool option[UCHAR_MAX + 1];
static long max_selected = LONG_MAX, lines_after, lines_before;
static struct pattern *patterns;
static size_t pattern_count;
static bool show_names, found, trouble;

static char *escape_literal(const char *text)
{
	struct buffer escaped = { 0 };

	for (; *text; text++) {
		if (strchr("\\.*[^$", *text))
			buffer_add_char(&escaped, '\\');
		buffer_add_char(&escaped, *text);
	}
	return buffer_take(&escaped);
}

static void compile(struct pattern *pattern, const char *text)
{
	int flags =
		(option['E'] && !option['F'] ? REG_EXTENDED : 0) | (option['i'] ? REG_ICASE : 0);
	char *source, cause[80];
	int error;

	/* Most patterns are plain words, which memmem() finds many times faster. */
	if (!option['i'] && (option['F'] || !strpbrk(text, "\\.*[^$+?(){|"))) {
		pattern->literal = text;
		return;
	}
	source = option['F'] ? escape_literal(text) : xstrdup(text);
	error = regcomp(&pattern->regex, source, flags);
	free(source);
	if (error) {
		regerror(error, &pattern->regex, cause, sizeof(cause));
		report("%s: %s", text, cause);
		exit(STATUS_TROUBLE);
	}
}

static bool find_from(const struct pattern *pattern, const struct line *line, size_t from,
		      struct span *span)
{
	bool needs_span = option['o'] || option['w'] || option['x'];
	regmatch_t match = { 0 };

	if (pattern->literal) {
		size_t length = strlen(pattern->literal);
		const char *at =
			memmem(line->text + from, line->length - from, pattern->literal, length);

		if (at)
			*span = (struct span){ at - line->text, at - line->text + length };
		return at != NULL;
	}
	if (regexec(&pattern->regex, line->text + from, needs_span, &match, from ? REG_NOTBOL : 0))
		return false;
	*span = (struct span){ from + match.rm_so, from + match.rm_eo };
	return true;
}

static bool is_word_character(char c)
{
	return isalnum(c) || c == '_';
}

static bool find_pattern(const struct pattern *pattern, const struct line *line, size_t from,
			 struct span *span)
{
	for (; from <= line->length && find_from(pattern, line, from, span);
	     from = span->start + 1) {
		if (option['x'])
			return span->start == 0 && span->end == line->length;
		if (!option['w'] ||
		    (!is_word_character(line->text[span->end]) &&
		     !(span->start && is_word_character(line->text[span->start - 1]))))
			return true;
	}
	return false;
}

/* The leftmost match of any pattern, and of those the longest. */
static bool find_any(const struct line *line, size_t from, struct span *best)
{
	bool any = false;

	for (size_t i = 0; i < pattern_count; i++) {
		struct span span;

		if (!find_pattern(&patterns[i], line, from, &span))
			continue;
		if (!any || span.start < best->start ||
		    (span.start == best->start && span.end > best->end))
			*best = span;
		any = true;
	}
	return any;
}

static void print_text(struct search *search, long number, char mark, const char *text,
		       size_t length)
{
	static bool printed;

	if ((lines_after || lines_before) && printed &&
	    (!search->last_printed || number > search->last_printed + 1))
		puts("--");
	if (show_names)
		printf("%s%c", search->name, mark);
	if (option['n'])
		printf("%ld%c", number, mark);
	fwrite(text, 1, length, stdout);
	putchar('\n');
	search->last_printed = number;
	printed = true;
}

static void print_selected(struct search *search, const struct line *line)
{
	struct strings *before = &search->before;
	struct span span;

	if (option['o']) {
		for (size_t from = 0; find_any(line, from, &span);
		     from = span.end + (span.end == span.start)) {
			if (span.end > span.start)
				print_text(search, search->line_number, ':',
					   line->text + span.start, span.end - span.start);
		}
		return;
	}
	for (size_t i = 0; i < before->count; i++)
		print_text(search, search->line_number - (long)(before->count - i), '-',
			   before->items[i], strlen(before->items[i]));
	strings_free(before);
	print_text(search, search->line_number, ':', line->text, line->length);
	search->context_left = lines_after;
}

static void search_line(struct search *search, const struct line *line)
{
	struct span span;

	search->line_number++;
	if (search->selected < max_selected && find_any(line, 0, &span) != option['v']) {
		if (option['q'])
			exit(STATUS_FOUND);
		found = true;
		search->selected++;
		if (!option['c'] && !option['l'])
			print_selected(search, line);
	} else if (search->context_left) {
		search->context_left--;
		print_text(search, search->line_number, '-', line->text, line->length);
	} else if (lines_before) {
		strings_add(&search->before, xstrdup(line->text));
		strings_remove_first(&search->before, search->before.count > (size_t)lines_before);
	}
}

static void search_file(const char *path)
{
	struct search search = { 0 };
	struct input input;
	struct line line;

	if (!input_open(&input, path)) {
		trouble = true;
		return;
	}
	search.name = input.name;
	while ((search.selected < max_selected || search.context_left) && input_line(&input, &line))
		search_line(&search, &line);
	if (option['l'] && search.selected)
		puts(search.name);
	else if (option['c'] && !option['l'] && !option['q'])
		printf("%s%s%ld\n", show_names ? search.name : "", show_names ? ":" : "",
		       search.selected);
	strings_free(&search.before);
	trouble |= !input_close(&input);
	flush_output();
}

/* An empty `directory` is the working one, whose files are named without a prefix. */
static void search_directory(const char *directory)
{
	struct strings names = { 0 };

	if (!list_directory(*directory ? directory : ".", &names)) {
		report("%s: %m", directory);
		trouble = true;
	}
	show_names = !option['h'];
	for (size_t i = 0; i < names.count; i++) {
		char *path = path_join(directory, names.items[i]);
		struct stat info;

		if (lstat(path, &info) < 0 || S_ISREG(info.st_mode))
			search_file(path);
		else if (S_ISDIR(info.st_mode))
			search_directory(path);
		free(path);
	}
	strings_free(&names);
}

static void add_patterns(struct strings *texts, char *lines)
{
	for (const char *text; (text = strsep(&lines, "\n"));)
		strings_add(texts, xstrdup(text));
}

static void parse_arguments(int argc, char **argv)
{
	static struct strings texts;
	int letter;

	while ((letter = next_option(argc, argv, "A:B:C:EFHce:hilm:noqrvwx")) != -1) {
		option[letter] = true;
		if (letter == 'e')
			add_patterns(&texts, optarg);
		if (letter == 'm')
			max_selected = count_argument(optarg);
		if (letter == 'A' || letter == 'C')
			lines_after = count_argument(optarg);
		if (letter == 'B' || letter == 'C')
			lines_before = count_argument(optarg);
	}
	if (!option['e'] && optind < argc)
		add_patterns(&texts, argv[optind++]);
	if (!texts.count)
		die_usage();
	if (option['l'] && max_selected)
		max_selected = 1;
	patterns = xzalloc(texts.count * sizeof(*patterns));
	for (; pattern_count < texts.count; pattern_count++)
		compile(&patterns[pattern_count], texts.items[pattern_count]);
}

int main(int argc, char **argv)
{
	parse_arguments(argc, argv);
	show_names = option['H'] || (!option['h'] && argc - optind > 1);
	if (optind == argc && option['r'])
		search_directory("");
	else if (optind == argc)
		search_file("-");
	for (char **path = argv + optind; *path; path++) {
		if (option['r'] && is_directory(*path))
			search_directory(*path);
		else
			search_file(*path);
	}
	if (trouble)
		return STATUS_TROUBLE;
	return found ? STATUS_FOUND : STATUS_NONE_FOUND;
}
