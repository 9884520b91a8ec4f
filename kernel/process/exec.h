/* What the stages of execve share. */
#ifndef KERNEL_EXEC_INTERNAL_H
#define KERNEL_EXEC_INTERNAL_H

#include "../mm/space.h"

#include <kernel/exec.h>

/* Strings end to end, each with its terminator, as they will lie on the new stack. */
struct string_list {
	char *text;
	size_t size, capacity;
	unsigned int count;
};

/* An ELF file as it lies in the new address space. */
struct elf_image {
	unsigned long entry;
	unsigned long program_headers;
	unsigned int program_header_count;
	bool executable_stack;
};

/* A program being prepared. Until it is committed, the calling task is untouched. */
struct exec {
	struct linux_binprm bprm;
	struct string_list args, env;
	struct mm_struct *mm;
	struct elf_image image;
	unsigned long interpreter_base; /* 0 for a static program */
	unsigned long start; /* the entry point of the interpreter, or else of the program */
	unsigned long stack_pointer;
};

/* exec_elf.c: maps exec->bprm.file, which has ELF's magic. @name is for messages. */
int exec_load_elf(struct exec *exec, const char *name);

/* exec_stack.c. These return 0, -E2BIG, -EFAULT or -ENOMEM. */
int exec_add_string(struct exec *exec, struct string_list *list, const char *string);
int exec_add_user_strings(struct exec *exec, struct string_list *list,
			  const char __user *const __user *vector);

/* Puts @count strings in the place of argv[0]. */
int exec_replace_first_arg(struct exec *exec, const char *const strings[], unsigned int count);

/* Maps the stack and fills it, once the image is loaded. */
int exec_build_stack(struct exec *exec);

#endif
