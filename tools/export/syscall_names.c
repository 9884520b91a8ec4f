#include "syscall_names.h"

#include "../../include/uapi/unistd.h"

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

/* Only a 64-bit program has more than 32 bits in an argument. */
static bool has_wide_argument(const struct record *record)
{
	const struct field *field = record_field(record, "args");
	struct bytes bytes = field ? field_bytes(record, field) : (struct bytes){ 0 };

	for (int at = 0; field && at + field->element_size <= bytes.size; at += field->element_size)
		if (field_number(field, bytes.start + at) > UINT32_MAX)
			return true;
	return false;
}

/* Linux has other numbers for a 32-bit program, and its records do not say which they use. */
static bool follow_width(const struct record *record, int64_t number, bool *is_64_bit)
{
	bool is_exec = number == __NR_execve || number == __NR_execveat;
	bool is_entry = record_is(record, "raw_syscalls", "sys_enter");
	/* The exit of an exec has the new program's number for it. */
	bool proven = *is_64_bit || (is_entry ? has_wide_argument(record) : is_exec);

	*is_64_bit = proven && !(is_entry && is_exec);
	return proven;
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

const char *syscall_name(const struct record *record, int64_t number, bool *is_64_bit)
{
	static GHashTable *names;
	static GString *unknown;
	static bool runs_32_bit;

	if (!names) {
		runs_32_bit = !g_hash_table_size(recording.syscall_names) && *recording.uname &&
			      !strstr(recording.uname, "-tracekern ");
		names = known_names();
	}

	void *key = GINT_TO_POINTER((int)number);
	const char *name = number == (int)number ? g_hash_table_lookup(names, key) : NULL;
	bool is_certain = !runs_32_bit || follow_width(record, number, is_64_bit);

	if (name && is_certain)
		return name;
	append(text_reset(&unknown), "syscall ");
	append_decimal(unknown, number, true);
	if (name)
		g_string_append_printf(unknown, " (%s if 64-bit)", name);
	return unknown->str;
}
