/* Copying and removing, for cp, mv, ln and rm. These report their failures themselves. */
#ifndef LIB_TREE_H
#define LIB_TREE_H

#include <stdbool.h>

bool copy_file(const char *source, const char *destination);
/* Neither of these follows symbolic links. */
bool copy_tree(const char *source, const char *destination);
bool remove_tree(const char *path);
bool is_same_entry(const char *a, const char *b);

/* Takes SOURCE... DESTINATION, where a directory stands for each source's name in it. */
int for_each_source(int count, char **operands,
		    bool (*transfer)(const char *source, const char *destination));

#endif
