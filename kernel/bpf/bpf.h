/*
 * BPF's objects in the kernel: maps, programs and links.
 *
 * An object is held by its descriptors, a map also by the programs that use it, and a program by
 * what it is attached to. Detaching waits for running probes before it drops its reference, so no
 * CPU is using a program or its maps when they are destroyed.
 */
#ifndef KERNEL_BPF_BPF_H
#define KERNEL_BPF_BPF_H

#include <bpf/code.h>
#include <kernel/file.h>
#include <kernel/list.h>

struct bpf_object;

struct bpf_object_kind {
	const char *file_name;
	const struct file_ops
		*file_ops; /* with bpf_object_release(); file->private is the object */
	void (*destroy)(struct bpf_object *object);

	/* Fills in what BPF_OBJ_GET_INFO_BY_FD gives, over what the program passed. */
	int (*describe)(struct bpf_object *object, void *info);
	size_t info_size;
};

struct bpf_object {
	const struct bpf_object_kind *kind; /* immutable */
	char name[BPF_OBJ_NAME_LEN];	    /* immutable */
	u32 id;				    /* immutable once it has a descriptor */
	unsigned int refs;		    /* object.c's lock */
	struct list_head link;		    /* the same */
};

extern const struct bpf_object_kind bpf_map_kind, bpf_program_kind, bpf_link_kind, bpf_btf_kind;

/* Gives it one reference, whatever the result; -EINVAL for a bad name. */
int bpf_object_init(struct bpf_object *object, const struct bpf_object_kind *kind,
		    const char *name);

/* Gives it an id, if it has none, by which it can be found. */
void bpf_object_publish(struct bpf_object *object);

/* Publishes it, and gives a descriptor with the access mode `flags`. Takes over a reference, even
 * on failure. */
int bpf_object_install(struct bpf_object *object, unsigned flags);

/* Gives a reference, or an ERR_PTR. A `kind` of NULL accepts any. */
struct bpf_object *bpf_object_from_fd(int fd, const struct bpf_object_kind *kind);

void bpf_object_get(struct bpf_object *object);

/* Context: task; may sleep, and may close files. */
void bpf_object_put(struct bpf_object *object);
void bpf_object_release(struct file *file);

/* The O_* mode that BPF_F_RDONLY and BPF_F_WRONLY in `flags` ask for, or -EINVAL. */
static inline int bpf_access_mode(u32 flags)
{
	if (flags & BPF_F_RDONLY)
		return flags & BPF_F_WRONLY ? -EINVAL : O_RDONLY;
	return flags & BPF_F_WRONLY ? O_WRONLY : O_RDWR;
}

/* The commands. Their caller is root, and what lies beyond their attributes is zero. */
struct bpf_call {
	enum bpf_command command;
	union bpf_attr attr;
	union bpf_attr __user *source;
	size_t source_size;
};

long bpf_map_create(const struct bpf_call *call);
long bpf_map_element(const struct bpf_call *call); /* look-ups, updates, deletions and next keys */
long bpf_map_batch(const struct bpf_call *call);
long bpf_map_freeze(const struct bpf_call *call);
long bpf_program_load(const struct bpf_call *call);
long bpf_program_bind_map(const struct bpf_call *call);
long bpf_program_test_run(const struct bpf_call *call);
long bpf_raw_tracepoint_open(const struct bpf_call *call);
long bpf_link_create(const struct bpf_call *call);
long bpf_next_id(const struct bpf_call *call);
long bpf_fd_by_id(const struct bpf_call *call);
long bpf_object_describe(const struct bpf_call *call);

/* Every kind of map starts with this. */
struct bpf_map {
	struct bpf_map_shape shape;
	struct bpf_object object;
	const struct bpf_map_ops *ops; /* immutable */
	struct bpf_object *btf;	       /* immutable; held, and NULL if it has no types */
	u32 key_type, value_type;      /* immutable */
	struct mutex lock;	       /* serialises freezing with the commands that write */
	bool frozen;		       /* lock */
	struct vm_object *mapped;      /* lock: what mmap has shown, if anything */
};

#endif
