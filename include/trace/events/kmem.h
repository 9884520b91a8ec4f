/* The kernel's heap and the page allocator. */
#ifndef TRACE_EVENTS_KMEM_H
#define TRACE_EVENTS_KMEM_H

#include <kernel/page.h>
#include <kernel/slab.h>
#include <trace/tracepoint.h>

#undef TRACE_SYSTEM
#define TRACE_SYSTEM kmem

/* Tools know Linux's allocation flags, so ours are recorded as the nearest of those. */
#define KMEM_GFP_KERNEL 0xcc0UL
#define KMEM_GFP_HIGHUSER 0x100cc2UL
#define KMEM_GFP_ZERO 0x100UL

#define KMEM_NO_NODE (-1)
#define KMEM_NO_PFN (-1UL)

/* For tools, which find a page's descriptor by the expression in the event's format. */
#define KMEM_DESCRIPTOR_SIZE 32
_Static_assert(sizeof(struct page) == KMEM_DESCRIPTOR_SIZE, "kmem events misplace descriptors");

static inline unsigned long kmem_gfp_flags(unsigned int flags)
{
	return (flags & (ALLOC_USER | ALLOC_BULK) ? KMEM_GFP_HIGHUSER : KMEM_GFP_KERNEL) |
	       (flags & ALLOC_ZERO ? KMEM_GFP_ZERO : 0);
}

/* clang-format off */
#define kmem_show_gfp_flags(flags)				\
	__print_flags(flags, "|",				\
		{ KMEM_GFP_HIGHUSER, "GFP_HIGHUSER" },		\
		{ KMEM_GFP_KERNEL, "GFP_KERNEL" },		\
		{ KMEM_GFP_ZERO, "__GFP_ZERO" })

#define kmem_show_page(pfn) (PAGE_ARRAY_BASE + ((pfn) * KMEM_DESCRIPTOR_SIZE))

TRACE_EVENT(kmalloc,
	TP_PROTO(unsigned long call_site, const void *ptr, size_t bytes_req, size_t bytes_alloc,
		 unsigned int flags),
	TP_ARGS(call_site, ptr, bytes_req, bytes_alloc, flags),
	TP_STRUCT__entry(
		__field(unsigned long, call_site)
		__field(const void *, ptr)
		__field(size_t, bytes_req)
		__field(size_t, bytes_alloc)
		__field(unsigned long, gfp_flags)
		__field(int, node)
	),
	TP_fast_assign(
		__entry->call_site = call_site;
		__entry->ptr = ptr;
		__entry->bytes_req = bytes_req;
		__entry->bytes_alloc = bytes_alloc;
		__entry->gfp_flags = kmem_gfp_flags(flags);
		__entry->node = KMEM_NO_NODE;
	),
	TP_printk("call_site=%pS ptr=%p bytes_req=%zu bytes_alloc=%zu gfp_flags=%s node=%d accounted=false",
		  (void *)__entry->call_site, __entry->ptr, __entry->bytes_req,
		  __entry->bytes_alloc, kmem_show_gfp_flags(__entry->gfp_flags), __entry->node)
);

TRACE_EVENT(kfree,
	TP_PROTO(unsigned long call_site, const void *ptr),
	TP_ARGS(call_site, ptr),
	TP_STRUCT__entry(
		__field(unsigned long, call_site)
		__field(const void *, ptr)
	),
	TP_fast_assign(
		__entry->call_site = call_site;
		__entry->ptr = ptr;
	),
	TP_printk("call_site=%pS ptr=%p", (void *)__entry->call_site, __entry->ptr)
);

TRACE_EVENT(kmem_cache_alloc,
	TP_PROTO(unsigned long call_site, const void *ptr, struct kmem_cache *s,
		 unsigned int flags),
	TP_ARGS(call_site, ptr, s, flags),
	TP_STRUCT__entry(
		__field(unsigned long, call_site)
		__field(const void *, ptr)
		__field(size_t, bytes_req)
		__field(size_t, bytes_alloc)
		__field(unsigned long, gfp_flags)
		__field(int, node)
		__field(bool, accounted)
	),
	TP_fast_assign(
		__entry->call_site = call_site;
		__entry->ptr = ptr;
		__entry->bytes_req = s->object_size;
		__entry->bytes_alloc = s->size;
		__entry->gfp_flags = kmem_gfp_flags(flags);
		__entry->node = KMEM_NO_NODE;
		__entry->accounted = false;
	),
	TP_printk("call_site=%pS ptr=%p bytes_req=%zu bytes_alloc=%zu gfp_flags=%s node=%d accounted=%s",
		  (void *)__entry->call_site, __entry->ptr, __entry->bytes_req,
		  __entry->bytes_alloc, kmem_show_gfp_flags(__entry->gfp_flags), __entry->node,
		  __entry->accounted ? "true" : "false")
);

TRACE_EVENT(kmem_cache_free,
	TP_PROTO(unsigned long call_site, const void *ptr, const struct kmem_cache *cache),
	TP_ARGS(call_site, ptr, cache),
	TP_STRUCT__entry(
		__field(unsigned long, call_site)
		__field(const void *, ptr)
		__string(name, cache->name)
	),
	TP_fast_assign(
		__entry->call_site = call_site;
		__entry->ptr = ptr;
		__assign_str(name);
	),
	TP_printk("call_site=%pS ptr=%p name=%s",
		  (void *)__entry->call_site, __entry->ptr, __get_str(name))
);

/* Also fires, with no page, for a request that failed. */
TRACE_EVENT(mm_page_alloc,
	TP_PROTO(struct page *page, unsigned int order, unsigned int flags),
	TP_ARGS(page, order, flags),
	TP_STRUCT__entry(
		__field(unsigned long, pfn)
		__field(unsigned int, order)
		__field(unsigned long, gfp_flags)
		__field(int, migratetype)
	),
	TP_fast_assign(
		__entry->pfn = page ? page_to_pfn(page) : KMEM_NO_PFN;
		__entry->order = order;
		__entry->gfp_flags = kmem_gfp_flags(flags);
		__entry->migratetype = 0;
	),
	TP_printk("page=%p pfn=0x%lx order=%d migratetype=%d gfp_flags=%s",
		  (void *)(__entry->pfn == KMEM_NO_PFN ? 0 : kmem_show_page(__entry->pfn)),
		  __entry->pfn == KMEM_NO_PFN ? 0 : __entry->pfn,
		  __entry->order, __entry->migratetype, kmem_show_gfp_flags(__entry->gfp_flags))
);

TRACE_EVENT(mm_page_free,
	TP_PROTO(struct page *page, unsigned int order),
	TP_ARGS(page, order),
	TP_STRUCT__entry(
		__field(unsigned long, pfn)
		__field(unsigned int, order)
	),
	TP_fast_assign(
		__entry->pfn = page_to_pfn(page);
		__entry->order = order;
	),
	TP_printk("page=%p pfn=0x%lx order=%d",
		  (void *)kmem_show_page(__entry->pfn), __entry->pfn, __entry->order)
);
/* clang-format on */

#endif
