/*
 * Loads a module of /lib/modules/RELEASE by name, after those whose symbols it needs. The files'
 * own symbol tables tell which those are, so there is no index to keep up to date.
 */
#include <fnmatch.h>
#include <lib/cli.h>
#include <lib/io.h>
#include <lib/module.h>
#include <modprobe/symbols.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

const char synopsis[] = "MODULE [PARAMETER=VALUE]... | -r MODULE...";

struct module_file {
	char *name;
	char *path;
	struct module_symbols symbols;
	bool waiting; /* for its dependencies to load */
};

static char *directory;
static struct module_file *files;
static size_t file_count;
static struct strings inserted; /* the names that this run has loaded, in order */

static void read_directory(void)
{
	struct strings entries = { 0 };
	struct utsname system;

	uname(&system);
	directory = path_join("/lib/modules", system.release);
	if (!list_directory(directory, &entries))
		die("%s: %m", directory);
	files = xzalloc((entries.count + 1) * sizeof(*files));
	for (size_t i = 0; i < entries.count; i++) {
		struct module_file *file = &files[file_count];

		if (fnmatch("*.ko", entries.items[i], 0) != 0)
			continue;
		file->name = module_name(entries.items[i]);
		file->path = path_join(directory, entries.items[i]);
		module_symbols_read(file->path, &file->symbols);
		file_count++;
	}
	strings_free(&entries);
}

/* Each line of modules.builtin is the path that a part of the system would have as a module. */
static bool is_built_in(const char *name)
{
	char *path = path_join(directory, "modules.builtin"), *text;
	struct buffer contents = { 0 };
	bool found = false;

	text = read_file(path, &contents) ? contents.data : NULL;
	for (char *line; !found && (line = strsep(&text, "\n")) && *line;) {
		char *listed = module_name(line);

		found = strcmp(listed, name) == 0;
		free(listed);
	}
	buffer_free(&contents);
	free(path);
	return found;
}

static struct module_file *find_or_report(const char *name)
{
	for (size_t i = 0; i < file_count; i++) {
		if (strcmp(files[i].name, name) == 0)
			return &files[i];
	}
	if (is_built_in(name))
		report("%s is built in", name);
	else
		report("%s is not in %s", name, directory);
	return NULL;
}

static bool exports(const struct module_file *file, const char *symbol)
{
	for (size_t i = 0; i < file->symbols.exports.count; i++) {
		if (strcmp(file->symbols.exports.items[i], symbol) == 0)
			return true;
	}
	return false;
}

/* NULL if a loaded module exports the symbol, or if no file does: then the kernel may. */
static struct module_file *file_to_load_for(const char *symbol)
{
	struct module_file *first = NULL;

	for (size_t i = 0; i < file_count; i++) {
		if (!exports(&files[i], symbol))
			continue;
		if (module_is_loaded(files[i].name))
			return NULL;
		first = first ? first : &files[i];
	}
	return first;
}

static bool insert_with_dependencies(struct module_file *file, const char *parameters)
{
	if (file->waiting) {
		report("%s depends on itself, through other modules", file->name);
		return false;
	}
	file->waiting = true;
	for (size_t i = 0; i < file->symbols.imports.count; i++) {
		struct module_file *needed = file_to_load_for(file->symbols.imports.items[i]);

		if (needed && !insert_with_dependencies(needed, ""))
			return false;
	}
	file->waiting = false;
	if (!module_insert(file->path, parameters, true))
		return false;
	strings_add(&inserted, xstrdup(file->name));
	return true;
}

/* Each argument is one parameter, so a value with spaces gets the quotes that the shell took. */
static char *join_parameters(char **arguments)
{
	struct buffer text = { 0 };

	for (char *argument; (argument = *arguments); arguments++) {
		char *equals = strchr(argument, '=');

		if (text.length)
			buffer_add_char(&text, ' ');
		if (equals && strpbrk(equals, " \t\n") && !strchr(equals, '"'))
			buffer_printf(&text, "%.*s=\"%s\"", (int)(equals - argument), argument,
				      equals + 1);
		else
			buffer_add_string(&text, argument);
	}
	return buffer_take(&text);
}

/* A failure takes out the dependencies that were loaded for it. */
static bool load(const char *operand, char **arguments)
{
	char *name = module_name(operand), *parameters = join_parameters(arguments);
	bool loaded = module_is_loaded(name) || is_built_in(name);

	if (!loaded) {
		struct module_file *file = find_or_report(name);

		loaded = file && insert_with_dependencies(file, parameters);
	}
	for (size_t i = inserted.count; !loaded && i > 0; i--)
		module_remove(inserted.items[i - 1]);
	free(parameters);
	free(name);
	return loaded;
}

static bool is_used_by(const struct loaded_module *module, const char *user)
{
	char *users = xasprintf(",%s,", module->users), *wanted = xasprintf(",%s,", user);
	bool found = strstr(users, wanted);

	free(wanted);
	free(users);
	return found;
}

static bool is_unused(const char *name)
{
	struct loaded_module *list = loaded_modules_read();
	const struct loaded_module *module = loaded_modules_find(list, name);
	bool unused = module && module->use_count == 0;

	loaded_modules_free(list);
	return unused;
}

static bool remove_with_dependencies(const char *name)
{
	struct loaded_module *before = loaded_modules_read();
	bool removed = module_remove(name);

	for (const struct loaded_module *other = before; removed && other; other = other->next) {
		if (is_used_by(other, name) && is_unused(other->name))
			removed = remove_with_dependencies(other->name);
	}
	loaded_modules_free(before);
	return removed;
}

/* A module that is not loaded needs no removing, unless its name is a mistake. */
static bool unload(char *operand)
{
	char *name = module_name(operand);
	bool gone = module_is_loaded(name) ? remove_with_dependencies(name)
					   : find_or_report(name) != NULL;

	free(name);
	return gone;
}

int main(int argc, char **argv)
{
	bool removing = false;

	while (next_option(argc, argv, "r") != -1)
		removing = true;
	if (optind == argc)
		die_usage();
	if (!removing && strchr(argv[optind], '/'))
		die("%s: expected a module's name; insmod loads a file", argv[optind]);
	read_directory();
	if (removing)
		return for_each_operand(argv + optind, unload);
	return !load(argv[optind], argv + optind + 1);
}
