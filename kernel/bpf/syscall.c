/* bpf(2): finding a command, and its attributes. */
#include "bpf.h"
#include "btf/object.h"
#include <kernel/string.h>
#include <kernel/syscall.h>
#include <kernel/task.h>

#define UP_TO(member) (offsetof(union bpf_attr, member) + sizeof(((union bpf_attr *)0)->member))

static const struct command {
	long (*run)(const struct bpf_call *call);
	size_t attr_size;
} commands[] = {
	[BPF_MAP_CREATE] = { bpf_map_create, UP_TO(map) },
	[BPF_MAP_LOOKUP_ELEM] = { bpf_map_element, UP_TO(element.flags) },
	[BPF_MAP_UPDATE_ELEM] = { bpf_map_element, UP_TO(element.flags) },
	[BPF_MAP_DELETE_ELEM] = { bpf_map_element, UP_TO(element.key) },
	[BPF_MAP_GET_NEXT_KEY] = { bpf_map_element, UP_TO(element.next_key) },
	[BPF_MAP_LOOKUP_AND_DELETE_ELEM] = { bpf_map_element, UP_TO(element.flags) },
	[BPF_MAP_LOOKUP_BATCH] = { bpf_map_batch, UP_TO(batch) },
	[BPF_MAP_LOOKUP_AND_DELETE_BATCH] = { bpf_map_batch, UP_TO(batch) },
	[BPF_MAP_UPDATE_BATCH] = { bpf_map_batch, UP_TO(batch) },
	[BPF_MAP_DELETE_BATCH] = { bpf_map_batch, UP_TO(batch) },
	[BPF_MAP_FREEZE] = { bpf_map_freeze, UP_TO(element.map_fd) },
	[BPF_PROG_LOAD] = { bpf_program_load, UP_TO(load) },
	[BPF_PROG_BIND_MAP] = { bpf_program_bind_map, UP_TO(bind) },
	[BPF_PROG_TEST_RUN] = { bpf_program_test_run, UP_TO(test) },
	[BPF_RAW_TRACEPOINT_OPEN] = { bpf_raw_tracepoint_open, UP_TO(raw_tracepoint) },
	[BPF_LINK_CREATE] = { bpf_link_create, UP_TO(link) },
	[BPF_LINK_GET_NEXT_ID] = { bpf_next_id, UP_TO(id.next_id) },
	[BPF_LINK_GET_FD_BY_ID] = { bpf_fd_by_id, UP_TO(id) },
	[BPF_BTF_LOAD] = { bpf_btf_load, UP_TO(btf.btf_log_level) },
	[BPF_PROG_GET_NEXT_ID] = { bpf_next_id, UP_TO(id.next_id) },
	[BPF_BTF_GET_NEXT_ID] = { bpf_next_id, UP_TO(id.next_id) },
	[BPF_MAP_GET_NEXT_ID] = { bpf_next_id, UP_TO(id.next_id) },
	[BPF_PROG_GET_FD_BY_ID] = { bpf_fd_by_id, UP_TO(id) },
	[BPF_BTF_GET_FD_BY_ID] = { bpf_fd_by_id, UP_TO(id) },
	[BPF_MAP_GET_FD_BY_ID] = { bpf_fd_by_id, UP_TO(id) },
	[BPF_OBJ_GET_INFO_BY_FD] = { bpf_object_describe, UP_TO(info) },
};

#define COMMANDS_NAMED 64 /* any beyond share the last, so that they cannot flood the log */

static long refuse(unsigned int number, const char *what)
{
	static bool named[COMMANDS_NAMED];
	char text[64];

	snprintf(text, sizeof(text), "bpf: %scommand %u", what, number);
	syscall_name_once(&named[min(number, COMMANDS_NAMED - 1U)], text);
	return -EINVAL;
}

SYSCALL_DEFINE3(bpf, int, cmd, union bpf_attr __user *, uattr, unsigned int, size)
{
	struct bpf_call call = { .command = cmd, .source = uattr, .source_size = size };
	int err;

	if (!capable(CAP_BPF))
		return -EPERM;
	if (size > PAGE_SIZE)
		return -E2BIG;
	if ((unsigned int)cmd >= ARRAY_SIZE(commands) || !commands[cmd].run)
		return refuse(cmd, "");
	memset(&call.attr, 0, sizeof(call.attr));
	err = copy_struct_from_user(&call.attr, commands[cmd].attr_size, uattr, size);
	if (err)
		return err == -E2BIG ? refuse(cmd, "the later attributes of ") : err;
	return commands[cmd].run(&call);
}
