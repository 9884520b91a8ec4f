/* What the files that handle BTF share. */
#ifndef KERNEL_BPF_BTF_INTERNAL_H
#define KERNEL_BPF_BTF_INTERNAL_H

#include <kernel/btf.h>
#include <trace/text.h>

/* The kernel's, in its image. */
extern const struct btf_header __start_BTF;

/* The strings come last. */
static inline size_t btf_total_size(const struct btf_header *header)
{
	return (size_t)header->hdr_len + header->str_off + header->str_len;
}

/* The bytes of a type of a known kind, with what follows it. */
size_t btf_record_size(const struct btf_type *type);

/* Fills in `btf` for bytes whose types are whole. kfree() frees btf->types. */
int btf_index(struct btf *btf, const struct btf_header *header);

/*
 * The same for any bytes, aligned to 4. If they are malformed, gives -EINVAL and says why. Free
 * btf->types whatever the result.
 */
int btf_check(struct btf *btf, const void *bytes, size_t size, struct trace_text *log);

#endif
