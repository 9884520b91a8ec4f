/* An event with C++'s types, in a namespace, and the kinds of function that a linker merges. */
#ifndef OBJECTS_H
#define OBJECTS_H

#include "shared.h"

#undef TRACE_SYSTEM
#define TRACE_SYSTEM objects

namespace disk
{
enum class Kind : int8_t {
	read = -1,
	write
};

constexpr unsigned urgent = 1 << 3;

struct Request {
	Kind kind;
	unsigned sector;

	void submit() const;
};

/* clang-format off */
TRACE_EVENT(submit,
	TP_PROTO(const Request &request),
	TP_ARGS(request),
	TP_STRUCT__entry(
		__field(Kind, kind)
		__field(unsigned int, sector)
	),
	TP_fast_assign(
		__entry->kind = request.kind;
		__entry->sector = request.sector;
	),
	TP_printk("kind=%s sector=%s", __print_symbolic((int)__entry->kind, { (int)Kind::read, "read" }),
		  __print_flags(__entry->sector, "|", { urgent, "urgent" }))
);
/* clang-format on */

[[gnu::noinline]] inline void Request::submit() const
{
	trace_submit(*this);
}
} // namespace disk

template <int number> struct Scope {
	[[gnu::noinline]] ~Scope()
	{
		trace_plain(number);
	}
};

void fire_elsewhere();

#endif
