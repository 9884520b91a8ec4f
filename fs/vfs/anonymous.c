/* Open files that are in no directory, and have a layer's operations. */
#include <kernel/path.h>

struct file *file_create_anonymous(const char *name, unsigned mode, const struct file_ops *ops,
				   void *private, unsigned flags)
{
	struct file *file;
	struct path path;

	if (path_create_anonymous(name, mode, &path))
		return NULL;
	file = file_create(&path, flags);
	path_put(&path);
	if (file) {
		file->ops = ops;
		file->private = private;
	}
	return file;
}
