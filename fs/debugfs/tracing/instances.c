/* instances/: mkdir makes an instance, and rmdir removes it. */
#include "tracing.h"
#include <kernel/tracing.h>

void instances_list(const struct debugfs_entry *directory, struct debugfs_visit *visit)
{
	static const struct debugfs_node instance_node = { .children = tracefs_root };
	struct debugfs_entry child = *directory;

	child.node = &instance_node;
	child.instance = trace_instances->next;
	while (child.instance &&
	       debugfs_offer_at(visit, child.instance->serial, child.instance->name, &child))
		child.instance = child.instance->next;
}

__linux_name int tracefs_create_dir(const char *name)
{
	struct trace_instance *instance;

	return trace_instance_create(name, tracing_default_kib(), &instance);
}

int instances_rmdir(const struct debugfs_entry *child)
{
	return trace_instance_destroy(child->instance);
}
