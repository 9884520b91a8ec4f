/* Reading a ring by pages. Context: control, on any CPU, while its writers run. */
#ifndef TRACE_RING_SPAN_H
#define TRACE_RING_SPAN_H

#include <trace/ring_read.h>
TRACE_BEGIN_C

/* The share of its slots that hold records. Context: any; a hint without the lock. */
unsigned ring_percent_full(const struct ring *ring);

/* Whether ring_peek_span() may find a finished span. Context: any; a hint without the lock. */
bool ring_has_finished_page(const struct ring *ring);

/* The oldest records that lie together, as the parts of a page in Linux's layout. */
struct ring_span {
	const void *page; /* if not NULL, the parts already lie here as a whole page */
	struct ring_page_header header;
	const void *data;
	size_t length;
	uint64_t lost; /* if not 0, it goes after the data, and the page has room for it */
	bool finished; /* writers have left its page */
	struct ring_cursor after;
};

bool ring_peek_span(struct ring *ring, struct ring_span *span);
void ring_consume_span(struct ring *ring, const struct ring_span *span);

TRACE_END_C
#endif
