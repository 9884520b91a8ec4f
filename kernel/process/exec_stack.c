/*
 * A new program's arguments and environment, and the stack that carries them. From the top down:
 *
 *	a null word, the path, the environment's strings, the arguments' strings,
 *	the platform's name and random bytes,
 *	the auxiliary vector, envp[], argv[], argc	<- the stack pointer
 */
#include "exec.h"

#include <kernel/random.h>
#include <kernel/string.h>
#include <kernel/task.h>
#include <kernel/uaccess.h>
#include <uapi/elf.h>

/* Linux's limits: on one string, and on all of them with their pointers. */
#define STRING_MAX (128 * KiB)
#define STRINGS_TOTAL_MIN (128 * KiB)
#define STRINGS_TOTAL_MAX (6 * MiB)
#define STRINGS_STACK_DIVISOR 4

#define FIRST_CAPACITY 1024UL
#define STACK_ALIGNMENT 16
#define FIRST_STACK_ROOM (128 * KiB)

/* What the auxiliary vector points to. */
struct auxiliary_data {
	u8 random[16];
	char platform[8];
};

static bool over_limit(const struct exec *exec)
{
	size_t limit = clamp(current_rlimit(RLIMIT_STACK) / STRINGS_STACK_DIVISOR,
			     STRINGS_TOTAL_MIN, STRINGS_TOTAL_MAX);
	size_t pointers = ((size_t)exec->args.count + exec->env.count) * sizeof(char *);

	return exec->args.size + exec->env.size + pointers > limit;
}

static int make_room(struct string_list *list, size_t room)
{
	size_t capacity = max(list->capacity, FIRST_CAPACITY);
	char *text;

	if (list->capacity - list->size >= room)
		return 0;
	while (capacity - list->size < room)
		capacity *= 2;
	text = kmalloc(capacity);
	if (!text)
		return -ENOMEM;
	memcpy(text, list->text, list->size);
	kfree(list->text);
	list->text = text;
	list->capacity = capacity;
	return 0;
}

/* Accepts the string of @len bytes that has been put at the end of the list. */
static int accept_string(struct exec *exec, struct string_list *list, size_t len)
{
	list->size += len + 1;
	list->count++;
	return len >= STRING_MAX || over_limit(exec) ? -E2BIG : 0;
}

int exec_add_string(struct exec *exec, struct string_list *list, const char *string)
{
	size_t len = strlen(string);
	int err = make_room(list, len + 1);

	if (err)
		return err;
	memcpy(list->text + list->size, string, len + 1);
	return accept_string(exec, list, len);
}

static int add_user_string(struct exec *exec, struct string_list *list, const char __user *string)
{
	for (size_t len = 0; len < STRING_MAX;) {
		int err = make_room(list, len + 1);
		size_t room = min(list->capacity - list->size, STRING_MAX);
		long copied = err ? err : strncpy_from_user(list->text + list->size, string, room);

		if (copied < 0)
			return (int)copied;
		len = copied;
		if (len < room)
			return accept_string(exec, list, len);
	}
	return -E2BIG;
}

int exec_add_user_strings(struct exec *exec, struct string_list *list,
			  const char __user *const __user *vector)
{
	for (; vector; vector++) {
		const char __user *string;
		int err = get_user(string, vector);

		if (!err && string)
			err = add_user_string(exec, list, string);
		if (err || !string)
			return err;
	}
	return 0;
}

int exec_replace_first_arg(struct exec *exec, const char *const strings[], unsigned int count)
{
	struct string_list old = exec->args;
	const char *next = old.text;
	int err = 0;

	exec->args = (struct string_list){ 0 };
	for (unsigned int i = 0; i < count && !err; i++)
		err = exec_add_string(exec, &exec->args, strings[i]);
	for (unsigned int i = 1; i < old.count && !err; i++) {
		next += strlen(next) + 1;
		err = exec_add_string(exec, &exec->args, next);
	}
	kfree(old.text);
	return err;
}

/* Writes the addresses that the strings have when they lie at @address, and a null. */
static unsigned long *put_pointers(unsigned long *word, const struct string_list *list,
				   unsigned long address)
{
	for (size_t offset = 0; offset < list->size; offset += strlen(list->text + offset) + 1)
		*word++ = address + offset;
	*word++ = 0;
	return word;
}

static int map_stack(struct exec *exec)
{
	struct vma stack = {
		.start = ALIGN_DOWN(exec->stack_pointer, PAGE_SIZE) - FIRST_STACK_ROOM,
		.end = USER_END,
		.prot = PROT_READ | PROT_WRITE | (exec->image.executable_stack ? PROT_EXEC : 0),
		.max_prot = PROT_ALL,
		.grows_down = true,
	};
	int err;

	mm_lock(exec->mm);
	err = vma_map(exec->mm, &stack);
	mm_unlock(exec->mm);
	return err;
}

/* Chooses the stack pointer, maps the stack, and writes everything below the strings. */
static int write_vectors(struct exec *exec)
{
	const struct mm_layout *layout = &exec->mm->layout;
	const struct cred *cred = current->cred;
	struct auxiliary_data data = { .platform = "x86_64" };
	unsigned long data_address = layout->arg_start - sizeof(data);
	const unsigned long auxiliary[][2] = {
		{ AT_HWCAP, cpu_features.hwcap },
		{ AT_HWCAP2, 0 },
		{ AT_PAGESZ, PAGE_SIZE },
		{ AT_CLKTCK, USER_HZ },
		{ AT_PHDR, exec->image.program_headers },
		{ AT_PHENT, sizeof(struct elf_segment) },
		{ AT_PHNUM, exec->image.program_header_count },
		{ AT_BASE, exec->interpreter_base },
		{ AT_FLAGS, 0 },
		{ AT_ENTRY, exec->image.entry },
		{ AT_UID, cred->uid.val },
		{ AT_EUID, cred->euid.val },
		{ AT_GID, cred->gid.val },
		{ AT_EGID, cred->egid.val },
		{ AT_SECURE, cred->uid.val != cred->euid.val || cred->gid.val != cred->egid.val },
		{ AT_RANDOM, data_address + offsetof(struct auxiliary_data, random) },
		{ AT_PLATFORM, data_address + offsetof(struct auxiliary_data, platform) },
		{ AT_EXECFN, layout->env_end },
		{ AT_NULL, 0 },
	};
	size_t words = 1 + (exec->args.count + 1UL) + (exec->env.count + 1UL);
	size_t size = words * sizeof(unsigned long) + sizeof(auxiliary);
	unsigned long *vectors = kmalloc(size);
	unsigned long *word = vectors;
	int err;

	if (!vectors)
		return -ENOMEM;
	*word++ = exec->args.count;
	word = put_pointers(word, &exec->args, layout->arg_start);
	word = put_pointers(word, &exec->env, layout->env_start);
	memcpy(word, auxiliary, sizeof(auxiliary));
	random_bytes(data.random, sizeof(data.random));

	exec->stack_pointer = ALIGN_DOWN(data_address - size, STACK_ALIGNMENT);
	err = map_stack(exec);
	if (!err)
		err = mm_write(exec->mm, exec->stack_pointer, vectors, size);
	if (!err)
		err = mm_write(exec->mm, data_address, &data, sizeof(data));
	kfree(vectors);
	return err;
}

int exec_build_stack(struct exec *exec)
{
	struct mm_layout *layout = &exec->mm->layout;
	size_t path_size = strlen(exec->bprm.filename) + 1;
	int err;

	layout->env_end = USER_END - sizeof(unsigned long) - path_size;
	layout->env_start = layout->env_end - exec->env.size;
	layout->arg_end = layout->env_start;
	layout->arg_start = layout->arg_end - exec->args.size;

	err = write_vectors(exec);
	layout->start_stack = exec->stack_pointer;
	if (!err)
		err = mm_write(exec->mm, layout->arg_start, exec->args.text, exec->args.size);
	if (!err)
		err = mm_write(exec->mm, layout->env_start, exec->env.text, exec->env.size);
	if (!err)
		err = mm_write(exec->mm, layout->env_end, exec->bprm.filename, path_size);
	return err;
}
