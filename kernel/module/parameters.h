/* A parameter's value as text, for its file. Context: task, with module_list_lock held. */
#ifndef KERNEL_MODULE_PARAMETERS_H
#define KERNEL_MODULE_PARAMETERS_H

#include "loader.h"

#include <kernel/text.h>
#include <trace/parse.h>

/* A refused value changes nothing, and leaves its cause in `error`. */
int module_parameter_store(struct loaded_module *module, const struct module_parameter *parameter,
			   struct trace_span value, struct trace_error *error);
void module_parameter_show(const struct module_parameter *parameter, struct text *text);

#endif
