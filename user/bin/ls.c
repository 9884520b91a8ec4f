#include <lib/cli.h>
#include <lib/columns.h>
#include <lib/io.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

const char synopsis[] = "[-1ACFRadl] [FILE...]";

static bool option[UCHAR_MAX + 1];
static bool in_columns, headings, printed;
static int status;

static void fail(const char *path)
{
	report("%s: %m", path);
	status = EXIT_FAILURE;
}

/* A name must not be able to send commands to the terminal. */
static void add_name(struct buffer *out, const char *name)
{
	for (; *name; name++)
		buffer_add_char(out, in_columns && (unsigned char)*name < ' ' ? '?' : *name);
}

static void add_mode(struct buffer *out, mode_t mode)
{
	char text[] = "?rwxrwxrwx";

	text[0] = "?pc?d?b?-?l?s???"[(mode & S_IFMT) / S_IFIFO];
	for (int i = 0; i < 9; i++) {
		if (!(mode & (S_IRUSR >> i)))
			text[1 + i] = '-';
	}
	if (mode & S_ISUID)
		text[3] = mode & S_IXUSR ? 's' : 'S';
	if (mode & S_ISGID)
		text[6] = mode & S_IXGRP ? 's' : 'S';
	if (mode & S_ISVTX)
		text[9] = mode & S_IXOTH ? 't' : 'T';
	buffer_add_string(out, text);
}

static void add_owner(struct buffer *out, unsigned id)
{
	if (id)
		buffer_printf(out, " %-5u", id);
	else
		buffer_add_string(out, " root ");
}

static void add_details(struct buffer *out, const struct stat *info)
{
	struct tm time = { 0 };

	add_mode(out, info->st_mode);
	buffer_printf(out, " %3lu", (unsigned long)info->st_nlink);
	add_owner(out, info->st_uid);
	add_owner(out, info->st_gid);
	if (S_ISCHR(info->st_mode) || S_ISBLK(info->st_mode))
		buffer_printf(out, " %4u, %3u", major(info->st_rdev), minor(info->st_rdev));
	else
		buffer_printf(out, " %9ld", (long)info->st_size);
	gmtime_r(&info->st_mtime, &time);
	buffer_printf(out, " %d-%02d-%02d %02d:%02d ", time.tm_year + 1900, time.tm_mon + 1,
		      time.tm_mday, time.tm_hour, time.tm_min);
}

static const char *type_suffix(mode_t mode)
{
	if (S_ISDIR(mode))
		return "/";
	if (S_ISLNK(mode))
		return "@";
	return S_ISREG(mode) && (mode & (S_IXUSR | S_IXGRP | S_IXOTH)) ? "*" : "";
}

static void add_entry(struct strings *entries, const char *path, const char *name)
{
	struct buffer entry = { 0 };
	struct stat info = { 0 };
	char target[PATH_MAX] = "";

	if ((option['l'] || option['F']) && lstat(path, &info) < 0) {
		fail(path);
		return;
	}
	if (option['l'])
		add_details(&entry, &info);
	add_name(&entry, name);
	if (option['l'] && S_ISLNK(info.st_mode) &&
	    readlink(path, target, sizeof(target) - 1) > 0) {
		buffer_add_string(&entry, " -> ");
		add_name(&entry, target);
	} else if (option['F']) {
		buffer_add_string(&entry, type_suffix(info.st_mode));
	}
	strings_add(entries, buffer_take(&entry));
}

static void print_entries(struct strings *entries)
{
	struct buffer text = { 0 };

	/* No two columns fit in a width of 0. */
	format_columns(&text, entries,
		       in_columns && !option['l'] && !option['1'] ? terminal_columns(STDOUT_FILENO)
								  : 0);
	fputs(buffer_string(&text), stdout);
	flush_output();
	printed |= entries->count > 0;
	buffer_free(&text);
	strings_free(entries);
}

static void print_heading(const char *directory)
{
	struct buffer name = { 0 };

	add_name(&name, directory);
	printf("%s%s:\n", printed ? "\n" : "", buffer_string(&name));
	buffer_free(&name);
}

static void list_contents(const char *directory)
{
	struct strings names = { 0 }, entries = { 0 }, subdirectories = { 0 };

	if (option['a']) {
		strings_add(&names, xstrdup("."));
		strings_add(&names, xstrdup(".."));
	}
	if (!list_directory(directory, &names)) {
		fail(directory);
		strings_free(&names);
		return;
	}
	if (headings)
		print_heading(directory);
	printed = true;
	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.items[i];
		char *path = path_join(directory, name);
		struct stat info;

		if (*name != '.' || option['a'] || option['A']) {
			add_entry(&entries, path, name);
			if (option['R'] && !is_dot_or_dot_dot(name) && lstat(path, &info) == 0 &&
			    S_ISDIR(info.st_mode))
				strings_add(&subdirectories, xstrdup(path));
		}
		free(path);
	}
	print_entries(&entries);
	for (size_t i = 0; i < subdirectories.count; i++)
		list_contents(subdirectories.items[i]);
	strings_free(&subdirectories);
	strings_free(&names);
}

int main(int argc, char **argv)
{
	struct strings operands = { 0 }, files = { 0 }, directories = { 0 };
	int letter;

	while ((letter = next_option(argc, argv, "1ACFRadl")) != -1)
		option[letter] = true;
	in_columns = option['C'] || isatty(STDOUT_FILENO);
	headings = option['R'] || argc - optind > 1;
	for (int i = optind; i < argc; i++)
		strings_add(&operands, xstrdup(argv[i]));
	if (!operands.count)
		strings_add(&operands, xstrdup("."));
	strings_sort(&operands);

	for (size_t i = 0; i < operands.count; i++) {
		const char *path = operands.items[i];
		struct stat info;

		if (lstat(path, &info) < 0)
			fail(path);
		else if (!option['d'] && (option['l'] ? S_ISDIR(info.st_mode) : is_directory(path)))
			strings_add(&directories, xstrdup(path));
		else
			add_entry(&files, path, path);
	}
	print_entries(&files);
	for (size_t i = 0; i < directories.count; i++)
		list_contents(directories.items[i]);
	strings_free(&directories);
	strings_free(&operands);
	return status;
}
