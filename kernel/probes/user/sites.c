/*
 * Which instructions of which files are probed, and making every process agree with that.
 *
 * Code has a site's breakpoint while the site has probes, if it is mapped privately, can run and
 * cannot be written, and is still what the file held. Other code that can run counts as a miss.
 *
 * A site stays listed until no breakpoint of its own is left. A hit finds it under its address
 * space's lock, and keeps it with preemption off. So a pass over all address spaces, and then a
 * wait for probes, outlast every use.
 */
#include "user.h"
#include <arch/site.h>
#include <kernel/printk.h>
#include <kernel/string.h>
#include <kernel/task_hooks.h>

#define BUCKETS 1024

struct probed_file {
	struct vm_object *contents;
	struct list_head link, sites;
};

static DEFINE_MUTEX(sites_lock);
static LIST_HEAD(files); /* sites_lock */
static struct user_site *buckets[BUCKETS];

unsigned long user_generation;

static void next_generation(void)
{
	__atomic_add_fetch(&user_generation, 1, __ATOMIC_SEQ_CST);
}

static struct user_site **bucket_of(u64 offset)
{
	return &buckets[(offset ^ offset / BUCKETS) % BUCKETS];
}

static struct user_site **link_of(const struct vm_object *file, u64 offset)
{
	struct user_site **link = bucket_of(offset);

	while (*link && ((*link)->offset != offset || (*link)->file != file))
		link = &(*link)->next;
	return link;
}

struct user_site *user_site_at(const struct vma *vma, unsigned long address)
{
	u64 offset = vma->index * PAGE_SIZE + (address - vma->start);
	struct user_site *site = trace_acquire(*bucket_of(offset));

	while (site && (site->offset != offset || site->file != vma->object))
		site = trace_acquire(site->next);
	return site;
}

void user_site_missed(const struct user_site *site, bool returns_only)
{
	for_each_user_probe(probe, site) {
		if (!returns_only || place_of_user_probe(probe)->at_return)
			trace_add(probe->missed, 1);
	}
}

/* The page is unmapped meanwhile: QEMU before 8.1 can keep a stale translation of running code. */
int user_code_write(struct mm_struct *mm, unsigned long address, u8 byte)
{
	u8 *to = mm_resolve(mm, address, true);
	pte_t *entry = paging_find(mm->root, address), mapped;

	if (IS_ERR(to))
		return (int)PTR_ERR(to);
	mapped = *entry;
	pte_set(entry, mapped & ~PTE_PRESENT);
	tlb_flush(mm, ALIGN_DOWN(address, PAGE_SIZE), ALIGN_DOWN(address, PAGE_SIZE) + PAGE_SIZE);
	*to = byte;
	pte_set(entry, mapped);
	return 0;
}

/* Where a region shows an offset of a file, or 0. */
static unsigned long address_in(const struct vma *vma, const struct vm_object *file, u64 offset)
{
	offset -= vma->index * PAGE_SIZE;
	return vma->object == file && offset < vma->end - vma->start ? vma->start + offset : 0;
}

static int sync_breakpoint(struct mm_struct *mm, const struct vma *vma, unsigned long address,
			   const struct user_site *site)
{
	const u8 *original = (const u8 *)&site->instruction;
	bool runs = site->probes && (vma->prot & PROT_EXEC);
	bool wanted = runs && !vma->shared && !(vma->prot & PROT_WRITE);
	const pte_t *entry = paging_find(mm->root, address);

	if (runs && !wanted)
		user_site_missed(site, false);
	if (vma->shared || (!wanted && !(entry && *entry)))
		return 0;
	for (unsigned i = 0; i < site->length; i++) {
		const u8 *byte = mm_resolve(mm, address + i, false);

		if (IS_ERR(byte))
			return PTR_ERR(byte) == -ENOMEM ? -ENOMEM : 0;
		if (*byte != (i || wanted ? original[i] : BREAKPOINT_OPCODE)) {
			if (wanted && (i || *byte != BREAKPOINT_OPCODE))
				user_site_missed(site, false); /* the code has been rewritten */
			return 0;
		}
		if (!wanted)
			break;
	}
	return user_code_write(mm, address, wanted ? BREAKPOINT_OPCODE : *original);
}

static struct probed_file *file_of(const struct vm_object *contents)
{
	struct probed_file *file;

	list_for_each_entry(file, &files, link) {
		if (file->contents == contents)
			return file;
	}
	return NULL;
}

/* A USDT counter has the file's value, plus one for each site that uses it. */
static int sync_counter(struct mm_struct *mm, const struct user_site *site)
{
	const struct user_site *each;
	const struct vma *vma;
	u16 value = 0, *counter;

	vm_object_read(site->file, (loff_t)site->counter, &value, sizeof(value));
	list_for_each_entry(each, &file_of(site->file)->sites, link)
		value += each->counter == site->counter && each->probes;
	list_for_each_entry(vma, &mm->vmas, link) {
		unsigned long address = address_in(vma, site->file, site->counter);

		if (!address || vma->shared || !(vma->prot & PROT_WRITE))
			continue;
		counter = mm_resolve(mm, address, true);
		if (!IS_ERR(counter))
			WRITE_ONCE(*counter, value);
		else if (PTR_ERR(counter) == -ENOMEM)
			return -ENOMEM;
	}
	return 0;
}

/* A process that only reads the file, as a linker does, sees no change. */
static int sync_site(struct mm_struct *mm, const void *data)
{
	const struct user_site *site = data;
	const struct vma *vma;
	bool runs = false;
	int err = 0;

	list_for_each_entry(vma, &mm->vmas, link) {
		unsigned long address = address_in(vma, site->file, site->offset);

		if (address) {
			runs |= !vma->shared && (vma->prot & PROT_EXEC);
			err = sync_breakpoint(mm, vma, address, site) ?: err;
		}
	}
	return runs && site->counter ? sync_counter(mm, site) ?: err : err;
}

static int do_nothing(struct mm_struct *mm __maybe_unused, const void *data __maybe_unused)
{
	return 0;
}

static int read_instruction(struct user_site *site)
{
	u8 bytes[INSTRUCTION_ROOM] = { 0 }, code[DISPLACED_MAX];
	size_t size = vm_object_read(site->file, (loff_t)site->offset, bytes, sizeof(bytes));

	site->length = instruction_length(bytes);
	if (!size || site->counter % sizeof(u16) ||
	    site->counter >= (u64)vm_object_size(site->file))
		return -EINVAL;
	if (!site->length || site->length > size || !instruction_displace(bytes, 0, code, 0))
		return -EOPNOTSUPP;
	memcpy(&site->instruction, bytes, site->length);
	return 0;
}

static int site_create(const struct user_probe *probe, struct user_site **link)
{
	struct probed_file *file = file_of(probe->file), *first = NULL;
	struct user_site *site = kzalloc(sizeof(*site));
	int err = -ENOMEM;

	if (!file)
		file = first = kzalloc(sizeof(*file));
	if (site && file) {
		*site = (struct user_site){ .file = probe->file,
					    .offset = probe->offset,
					    .counter = probe->counter };
		err = read_instruction(site);
	}
	if (err) {
		kfree(site);
		kfree(first);
		return err;
	}
	if (first) {
		first->contents = probe->file;
		vm_object_add_mapping(first->contents, false);
		INIT_LIST_HEAD(&first->sites);
		list_add_tail(&first->link, &files);
	}
	list_add_tail(&site->link, &file->sites);
	trace_publish(*link, site);
	return 0;
}

static void site_destroy(struct user_site *site)
{
	struct probed_file *file = file_of(site->file);

	trace_publish(*link_of(site->file, site->offset), site->next);
	next_generation();
	mm_for_each(do_nothing, NULL);
	trace_port_wait_for_probes();
	list_del(&site->link);
	kfree(site);
	if (list_empty(&file->sites)) {
		list_del(&file->link);
		vm_object_remove_mapping(file->contents, false);
		kfree(file);
	}
}

/* If memory is too short to take out every breakpoint, the site stays, and they do no harm. */
static void detach(struct user_probe *probe)
{
	struct user_site *site = *link_of(probe->file, probe->offset);
	struct user_probe **link;

	KASSERT(site);
	for (link = &site->probes; *link != probe; link = &(*link)->next)
		continue;
	trace_publish(*link, probe->next);
	if (!mm_for_each(sync_site, site) && !site->probes)
		site_destroy(site);
}

static int attach(struct user_probe *probe)
{
	struct user_site **site = link_of(probe->file, probe->offset);
	int err = *site ? 0 : site_create(probe, site);
	struct user_probe **link;

	if (err || (*site)->counter != probe->counter)
		return err ?: -EINVAL;
	for (link = &(*site)->probes; *link; link = &(*link)->next)
		continue;
	probe->next = NULL;
	trace_publish(*link, probe);
	next_generation();
	err = mm_for_each(sync_site, *site);
	if (err)
		detach(probe);
	return err;
}

int user_probe_attach(struct user_probe *probe)
{
	int err;

	mutex_lock(&sites_lock);
	err = attach(probe);
	mutex_unlock(&sites_lock);
	return err;
}

void user_probe_detach(struct user_probe *probe)
{
	mutex_lock(&sites_lock);
	detach(probe);
	mutex_unlock(&sites_lock);
}

static bool maps(struct mm_struct *mm, const struct vm_object *file, unsigned long start,
		 unsigned long end)
{
	for (const struct vma *vma = vma_find(mm, start); vma && vma->start < end;
	     vma = vma_next(mm, vma)) {
		if (vma->object == file)
			return true;
	}
	return false;
}

/* A file that is listed after the first test is reached by its own pass over the address spaces. */
static void sync_range(unsigned long start, unsigned long end)
{
	struct mm_struct *mm = current->mm;
	const struct probed_file *file;
	const struct user_site *site;

	if (READ_ONCE(files.next) == &files)
		return;
	next_generation();
	mutex_lock(&sites_lock);
	mm_lock(mm);
	list_for_each_entry(file, &files, link) {
		if (!maps(mm, file->contents, start, end))
			continue;
		list_for_each_entry(site, &file->sites, link) {
			if (sync_site(mm, site))
				user_site_missed(site, false);
		}
	}
	mm_unlock(mm);
	mutex_unlock(&sites_lock);
}

static void sync_all(void)
{
	sync_range(0, USER_END);
}

/* The child's address space may be where one that has gone was. */
static void forked(struct task_struct *child __maybe_unused)
{
	next_generation();
}

TABLE_ENTRY(task_hooks) = {
	.forked = forked, .execed = sync_all, .mapped = sync_range, .refilled = sync_range
};
