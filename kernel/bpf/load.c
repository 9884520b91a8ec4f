/* BPF_PROG_LOAD: from a program's request to verified code. */
#include "helpers.h"
#include "link.h"
#include <kernel/licence.h>
#include <kernel/slab.h>
#include <kernel/string.h>
#include <kernel/syscall.h>
#include <kernel/task.h>

#define LICENCE_MAX 128
#define LOG_LEVEL_MASK 3 /* the next bit asks for statistics, which always come */
#define LOG_FLAGS_MASK 15
#define LOG_SIZE_MAX (1 * MiB)

/* Clients load socket filters to learn what a kernel can do. Nothing here runs them. */
static bool is_known_type(u32 type)
{
	return type == BPF_PROG_TYPE_TRACEPOINT || type == BPF_PROG_TYPE_RAW_TRACEPOINT ||
	       type == BPF_PROG_TYPE_PERF_EVENT || type == BPF_PROG_TYPE_SOCKET_FILTER ||
	       type == BPF_PROG_TYPE_KPROBE || type == BPF_PROG_TYPE_TRACING;
}

/* A descriptor of 0 stands for it too. No other BTF has a name. */
static bool is_kernel_btf(int fd)
{
	struct bpf_object *object = fd ? bpf_object_from_fd(fd, &bpf_btf_kind) : NULL;
	bool named;

	if (!fd || IS_ERR(object))
		return !fd;
	named = *object->name;
	bpf_object_put(object);
	return named;
}

static bool is_known_target(const struct bpf_load_attr *attr)
{
	u32 type = attr->expected_attach_type;

	if (attr->prog_type != BPF_PROG_TYPE_TRACING)
		return !type && !attr->attach_btf_id && !attr->attach_prog_fd;
	return type != BPF_PERF_EVENT && bpf_link_ops_of(type) &&
	       is_kernel_btf((int)attr->attach_prog_fd);
}

static int check_request(const struct bpf_load_attr *attr)
{
	if (!attr->insn_cnt || attr->insn_cnt > BPF_INSNS_MAX)
		return -E2BIG;
	if (!is_known_type(attr->prog_type)) {
		syscall_unsupported(
			"bpf: programs other than for tracepoints, functions and perf events");
		return -EINVAL;
	}
	if (attr->prog_flags || attr->prog_ifindex || !is_known_target(attr) ||
	    attr->core_relo_cnt) {
		syscall_unsupported("bpf: a program's flags, attach types and relocations");
		return -EINVAL;
	}
	if ((attr->log_level & ~LOG_FLAGS_MASK) || !attr->log_buf != !attr->log_size ||
	    (attr->log_buf && !attr->log_level))
		return -EINVAL;
	return 0;
}

static int read_program(struct bpf_code *code, const struct bpf_load_attr *attr,
			struct bpf_insn **insns)
{
	size_t size = attr->insn_cnt * sizeof(**insns);
	char licence[LICENCE_MAX];

	if (strncpy_from_user(licence, (const char __user *)attr->license, sizeof(licence)) < 0)
		return -EFAULT;
	licence[sizeof(licence) - 1] = '\0';
	code->gpl_compatible = licence_is_gpl_compatible(licence);
	code->type = attr->prog_type;
	code->count = attr->insn_cnt;
	code->insns = *insns = kmalloc(size);
	return *insns ? copy_from_user(*insns, (const void __user *)attr->insns, size) : -ENOMEM;
}

/* Gives the map's index in code->maps, which holds it. */
static int use_map(struct bpf_code *code, int fd)
{
	struct bpf_object *object = bpf_object_from_fd(fd, &bpf_map_kind);
	struct bpf_map *map = container_of(object, struct bpf_map, object);
	u32 index = 0;

	if (IS_ERR(object))
		return (int)PTR_ERR(object);
	while (index < code->map_count && code->maps[index] != &map->shape)
		index++;
	if (index < code->map_count || index == BPF_MAPS_MAX) {
		bpf_object_put(object);
		return index == BPF_MAPS_MAX ? -E2BIG : (int)index;
	}
	code->maps[index] = &map->shape;
	__atomic_store_n(&code->map_count, index + 1, __ATOMIC_RELEASE);
	return (int)index;
}

/* Makes a program hold a map that its instructions do not name. */
long bpf_program_bind_map(const struct bpf_call *call)
{
	static struct mutex bind_lock;
	const struct bpf_bind_attr *attr = &call->attr.bind;
	struct bpf_object *object;
	int index;

	if (attr->flags)
		return -EINVAL;
	object = bpf_object_from_fd((int)attr->prog_fd, &bpf_program_kind);
	if (IS_ERR(object))
		return PTR_ERR(object);
	mutex_lock(&bind_lock);
	index = use_map(&container_of(object, struct bpf_program, object)->code, (int)attr->map_fd);
	mutex_unlock(&bind_lock);
	bpf_object_put(object);
	return min(index, 0);
}

static int resolve_map(struct bpf_code *code, struct bpf_insn *insn, const int __user *fds)
{
	bool by_index = insn->src == BPF_PSEUDO_MAP_IDX || insn->src == BPF_PSEUDO_MAP_IDX_VALUE;
	bool is_value = insn->src == BPF_PSEUDO_MAP_VALUE || insn->src == BPF_PSEUDO_MAP_IDX_VALUE;
	int fd = insn->imm, index;

	if (!by_index && !is_value && insn->src != BPF_PSEUDO_MAP_FD)
		return 0;
	if (by_index && get_user(fd, fds + (u32)insn->imm))
		return -EFAULT;
	index = use_map(code, fd);
	if (index < 0)
		return index;
	insn->src = is_value ? BPF_PSEUDO_MAP_IDX_VALUE : BPF_PSEUDO_MAP_IDX;
	insn->imm = index;
	return 0;
}

static int resolve_maps(struct bpf_code *code, struct bpf_insn *insns, const int __user *fds,
			struct bpf_log *log)
{
	for (u32 i = 0; i < code->count; i++) {
		int err = insns[i].code == BPF_LD_IMM64 ? resolve_map(code, &insns[i], fds) : 0;

		if (err) {
			trace_printf(&log->text, "%u: %s\n", i,
				     err == -E2BIG ? "too many maps"
						   : "the descriptor is no map's");
			return err;
		}
	}
	return 0;
}

static bool load_abandoned(void)
{
	return fatal_signal_pending();
}

/* As on Linux, a log that was cut gives -ENOSPC, which clients answer with a larger buffer. */
static int hand_over_log(const struct bpf_call *call, struct trace_text *text, int err)
{
	const struct bpf_load_attr *attr = &call->attr.load;
	bool cut = text->length >= text->size;
	const char *string;

	if (attr->log_level && call->source_size >= sizeof(*attr) &&
	    put_user((u32)text->length + 1, &call->source->load.log_true_size))
		return -EFAULT;
	if (!attr->log_buf)
		return err;
	string = trace_text_string(text);
	if (copy_to_user((void __user *)attr->log_buf, string, strlen(string) + 1))
		return -EFAULT;
	return cut && attr->log_size < LOG_SIZE_MAX ? -ENOSPC : err;
}

/* Indexing the kernel's BTF takes time and memory, which most programs can spare it. */
static bool needs_types(const struct bpf_code *code)
{
	for (u32 i = 0; i < code->count; i++) {
		const struct bpf_insn *insn = &code->insns[i];

		if (insn->code == (BPF_JMP | BPF_CALL) &&
		    insn->imm == BPF_FUNC_get_current_task_btf)
			return true;
	}
	return code->type == BPF_PROG_TYPE_TRACING;
}

static int find_types(struct bpf_program *program, const struct bpf_load_attr *attr,
		      struct trace_text *log)
{
	program->code.types = bpf_kernel_types();
	if (!program->code.types)
		return -ENOMEM;
	program->target =
		(struct bpf_target){ attr->expected_attach_type, attr->attach_btf_id, NULL };
	return program->code.type == BPF_PROG_TYPE_TRACING ? bpf_program_aim(program, log) : 0;
}

static void put_source(const struct bpf_code *code, u32 at, struct trace_text *text)
{
	bpf_source_put_line(&container_of(code, struct bpf_program, code)->source, at, text);
}

static int verify(struct bpf_program *program, struct bpf_insn *insns, const struct bpf_call *call)
{
	const struct bpf_load_attr *attr = &call->attr.load;
	struct bpf_code *code = &program->code;
	size_t log_size = min_t(size_t, attr->log_size, LOG_SIZE_MAX);
	struct bpf_log log = { trace_text_on(kmalloc(log_size + 1), log_size),
			       attr->log_level & LOG_LEVEL_MASK, load_abandoned };
	int err;

	if (!log.text.data)
		return -ENOMEM;
	code->put_source = put_source;
	err = bpf_source_read(&program->source, attr, &log.text);
	if (!err)
		err = resolve_maps(code, insns, (const int __user *)attr->fd_array, &log);
	if (!err && needs_types(code))
		err = find_types(program, attr, &log.text);
	if (!err)
		err = bpf_verify(code, &log) ?: bpf_source_check(&program->source, code, &log.text);
	err = hand_over_log(call, &log.text, err);
	kfree(log.text.data);
	return err;
}

long bpf_program_load(const struct bpf_call *call)
{
	const struct bpf_load_attr *attr = &call->attr.load;
	struct bpf_program *program;
	struct bpf_insn *insns;
	int err = check_request(attr);

	if (err)
		return err;
	program = kzalloc(sizeof(*program));
	if (!program)
		return -ENOMEM;
	program->code.facts = kcalloc(attr->insn_cnt, sizeof(*program->code.facts));
	err = bpf_object_init(&program->object, &bpf_program_kind, attr->prog_name);
	if (!err)
		err = program->code.facts ? read_program(&program->code, attr, &insns) : -ENOMEM;
	if (!err)
		err = verify(program, insns, call);
	if (!err)
		err = bpf_printk_prepare(&program->code);
	if (!err)
		err = bpf_program_compile(program);
	kfree(program->code.facts);
	program->code.facts = NULL;
	if (!err)
		return bpf_object_install(&program->object, O_RDWR);
	bpf_object_put(&program->object);
	return err;
}
