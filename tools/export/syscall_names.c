#include "syscall_names.h"

#include "../../include/uapi/unistd.h"
#include "recording.h"

/* How a file of this kernel is recognised if it has no uname: where its first release has this. */
#define SYSCALL_ENTRY 0xffffffff8010a050

#define NAME_AT(name, number) [number] = #name,
static const char *const x86_64_names[] = { SYSCALL_NUMBERS(NAME_AT) };

/* Where a call's events have another name than its manual page. */
static const struct {
	const char *event, *manual;
} renamed[] = {
	{ "newstat", "stat" },	 { "newfstat", "fstat" },      { "newlstat", "lstat" },
	{ "newuname", "uname" }, { "sendfile64", "sendfile" }, { "umount", "umount2" },
};

static bool is_x86_64_linux(void)
{
	g_autofree char *uname = g_strstrip(g_strdup(recording.uname));

	if (!*uname)
		return equal(symbol_name(SYSCALL_ENTRY), "syscall_entry");
	return g_str_has_prefix(uname, "Linux ") && g_str_has_suffix(uname, " x86_64");
}

static const char *manual_name(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(renamed); i++)
		if (equal(name, renamed[i].event))
			return renamed[i].manual;
	return name;
}

/* Another kernel's or architecture's numbers mean other calls: it has only its own names. */
static GHashTable *known_names(void)
{
	GHashTable *names = recording.syscall_names;

	if (g_hash_table_size(names) || !is_x86_64_linux())
		return names;
	for (size_t i = 0; i < G_N_ELEMENTS(x86_64_names); i++)
		if (x86_64_names[i])
			g_hash_table_insert(names, GINT_TO_POINTER(i),
					    (char *)manual_name(x86_64_names[i]));
	return names;
}

const char *syscall_name(int64_t number)
{
	static GHashTable *names;
	static GString *unknown;

	if (!names)
		names = known_names();

	const char *name = g_hash_table_lookup(names, GINT_TO_POINTER((int)number));

	if (name && number == (int)number)
		return name;
	append(text_reset(&unknown), "syscall ");
	append_decimal(unknown, number, true);
	return unknown->str;
}
