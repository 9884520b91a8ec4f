/* Files whose text is generated in one go and then served at any read size. */
#include <kernel/slab.h>
#include <kernel/string.h>
#include <kernel/text.h>

#define FIRST_CAPACITY 256UL

/* Makes room for size more bytes and a NUL. */
static bool reserve(struct text *text, size_t size)
{
	size_t capacity = max(text->capacity, FIRST_CAPACITY);
	char *data;

	if (text->failed || size < text->capacity - text->length)
		return !text->failed;
	while (capacity <= text->length + size)
		capacity *= 2;
	data = kmalloc(capacity);
	if (!data) {
		text->failed = true;
		return false;
	}
	if (text->data)
		memcpy(data, text->data, text->length);
	kfree(text->data);
	text->data = data;
	text->capacity = capacity;
	return true;
}

void text_append(struct text *text, const void *data, size_t size)
{
	if (!reserve(text, size))
		return;
	memcpy(text->data + text->length, data, size);
	text->length += size;
}

void text_puts(struct text *text, const char *string)
{
	text_append(text, string, strlen(string));
}

void text_printf(struct text *text, const char *format, ...)
{
	size_t length = 0;

	/* The first round formats into the room that is left, and learns how much is needed. */
	while (reserve(text, length)) {
		size_t room = text->capacity - text->length;
		va_list arguments;

		va_start(arguments, format);
		length = vsnprintf(text->data + text->length, room, format, arguments);
		va_end(arguments);
		if (length < room) {
			text->length += length;
			return;
		}
	}
}

void text_free(struct text *text)
{
	if (!text)
		return;
	kfree(text->data);
	kfree(text);
}

static int generate(struct file *file, text_show_fn *show)
{
	struct text *text = kzalloc(sizeof(*text));
	int err;

	if (!text)
		return -ENOMEM;
	err = show(file, text);
	if (!err && text->failed)
		err = -ENOMEM;
	if (err) {
		text_free(text);
		return err;
	}
	text_free(file->text);
	file->text = text;
	WRITE_ONCE(file->text_size, text->capacity);
	return 0;
}

static long serve(const struct text *text, struct io *io, s64 *pos)
{
	size_t start = READ_ONCE(*pos), size; /* once, because lseek takes no lock */

	if (start >= text->length)
		return 0;
	size = min(io->size, text->length - start);
	if (io_copy_out(io, text->data + start, size))
		return -EFAULT;
	*pos = (s64)(start + size);
	return (long)size;
}

long text_read(struct file *file, struct io *io, s64 *pos, text_show_fn *show)
{
	long result = 0;

	mutex_lock(&file->lock);
	if (!file->text || *pos == 0)
		result = generate(file, show);
	if (!result)
		result = serve(file->text, io, pos);
	mutex_unlock(&file->lock);
	return result;
}
