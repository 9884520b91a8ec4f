/* Files whose text is generated in one go and then served at any read size. */
#ifndef KERNEL_TEXT_H
#define KERNEL_TEXT_H

#include <kernel/file.h>

/* A growing buffer. If it cannot grow, it remembers that, and the read fails with ENOMEM. */
struct text {
	char *data;
	size_t length, capacity;
	bool failed;
};

void text_free(struct text *text); /* one from kmalloc(), or NULL */
void text_append(struct text *text, const void *data, size_t size);
void text_puts(struct text *text, const char *string);
void text_put_cpus(struct text *text, u64 cpus); /* a mask, as in "0-2,5" */
void text_printf(struct text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Writes a file's whole text; returns 0 or a negative errno. Runs under file->lock. */
typedef int text_show_fn(struct file *file, struct text *text);

/*
 * The body of a read operation; use file_llseek beside it. Calls show on the first read, and
 * again on a later read from position 0. The text is freed with the file.
 */
long text_read(struct file *file, struct io *io, s64 *pos, text_show_fn *show);

#endif
