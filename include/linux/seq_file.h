/* Files whose whole text comes from one function. */
#ifndef LINUX_SEQ_FILE_H
#define LINUX_SEQ_FILE_H

#include <kernel/text.h>
#include <linux/fs.h>

struct seq_file {
	struct text *text; /* the file's lock */
	int (*show)(struct seq_file *seq, void *unused);
	void *private;
};

int single_open(struct file *file, int (*show)(struct seq_file *seq, void *unused), void *data);
int single_release(struct inode *inode, struct file *file);
ssize_t seq_read(struct file *file, char __user *buffer, size_t size, loff_t *pos);

#define seq_lseek file_llseek
#define seq_printf(seq, ...) text_printf((seq)->text, __VA_ARGS__)
#define seq_puts(seq, string) text_puts((seq)->text, string)
#define seq_putc(seq, character) text_printf((seq)->text, "%c", character)

#endif
