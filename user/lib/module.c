#include <errno.h>
#include <fcntl.h>
#include <lib/cli.h>
#include <lib/io.h>
#include <lib/module.h>
#include <lib/refusal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#define MODULE_LIST "/proc/modules"

char *module_name(const char *name_or_path)
{
	const char *slash = strrchr(name_or_path, '/');
	char *name = xstrdup(slash ? slash + 1 : name_or_path);
	char *dot = strrchr(name, '.');

	if (dot && strcmp(dot, ".ko") == 0)
		*dot = '\0';
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

/* EEXIST alone does not tell: it may be about a symbol or an event, or come from the init. */
static bool is_file_loaded(const char *path)
{
	char *name = module_name(path);
	bool loaded = module_is_loaded(name);

	free(name);
	return loaded;
}

bool module_insert(const char *path, const char *parameters, bool may_be_loaded)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC), error;
	uint64_t start = refusal_clock();

	if (!check_call(fd, path))
		return false;
	error = syscall(SYS_finit_module, fd, parameters, 0) == 0 ? 0 : errno;
	close(fd);
	if (!error || (error == EEXIST && may_be_loaded && is_file_loaded(path)))
		return true;
	/* The file is there, so ENOENT's usual text would mislead. */
	report("%s: %s", path, error == ENOENT ? "Unknown symbol or parameter" : strerror(error));
	refusal_explain_from_kernel_log(start);
	return false;
}

static void report_in_use(const char *name)
{
	struct loaded_module *list = loaded_modules_read();
	const struct loaded_module *module = loaded_modules_find(list, name);

	if (module && *module->users)
		report("%s is in use by %s", name, module->users);
	else
		report("%s is in use", name);
	loaded_modules_free(list);
}

bool module_remove(const char *name)
{
	uint64_t start = refusal_clock();

	if (syscall(SYS_delete_module, name, O_NONBLOCK) == 0)
		return true;
	if (errno == ENOENT) {
		report("%s is not loaded", name);
	} else if (errno == EWOULDBLOCK) {
		report_in_use(name);
	} else {
		report("%s: %m", name);
		refusal_explain_from_kernel_log(start);
	}
	return false;
}

static char *next_column(char **rest)
{
	if (!*rest)
		die(MODULE_LIST ": a line is too short");
	return strsep(rest, " ");
}

/* "NAME SIZE COUNT USERS STATE ADDRESS", where USERS is "-", or has a comma after each name. */
static struct loaded_module *parse_line(char *line)
{
	struct loaded_module *module = xzalloc(sizeof(*module));
	const char *users;

	module->name = xstrdup(next_column(&line));
	module->size = strtoul(next_column(&line), NULL, 10);
	module->use_count = (int)strtol(next_column(&line), NULL, 10);
	users = next_column(&line);
	module->users = xstrndup(users, *users ? strlen(users) - 1 : 0);
	return module;
}

struct loaded_module *loaded_modules_read(void)
{
	struct loaded_module *list = NULL, **end = &list;
	struct buffer text = { 0 };
	char *rest, *line;

	if (!read_file(MODULE_LIST, &text))
		die(MODULE_LIST ": %m");
	for (rest = text.data; (line = strsep(&rest, "\n")) && rest; end = &(*end)->next)
		*end = parse_line(line);
	buffer_free(&text);
	return list;
}

const struct loaded_module *loaded_modules_find(const struct loaded_module *list, const char *name)
{
	while (list && strcmp(list->name, name) != 0)
		list = list->next;
	return list;
}

void loaded_modules_free(struct loaded_module *list)
{
	while (list) {
		struct loaded_module *next = list->next;

		free(list->name);
		free(list->users);
		free(list);
		list = next;
	}
}

bool module_is_loaded(const char *name)
{
	struct loaded_module *list = loaded_modules_read();
	bool loaded = loaded_modules_find(list, name);

	loaded_modules_free(list);
	return loaded;
}
