/*
 * Fetching a probe's arguments into a record. Context: probe. Memory that cannot be read gives a
 * number as 0, and a string of no length, not even its NUL.
 */
#include "probe.h"
#include <kernel/string.h>
#include <kernel/task.h>
#include <kernel/uaccess.h>
#include <trace/field.h>
#include <trace/function_port.h>
#include <trace/record.h>

/* The address tells whose memory it is, unless the definition insists on the user's. */
static bool read_memory(void *to, u64 address, size_t size, bool user)
{
	user |= address < USER_END;
	return !(user ? copy_from_user_nofault(to, (const void __user *)address, size)
		      : copy_from_kernel_nofault(to, (const void *)address, size));
}

static bool start_value(const struct fetch *fetch, const struct probe_hit *hit, u64 *value)
{
	switch (fetch->source) {
	case FROM_WORD:
		*value = *(const u64 *)((const char *)hit->data + fetch->number);
		return true;
	case FROM_STACK:
		*value = hit->stack;
		return true;
	case FROM_STACK_WORD:
		if (!read_memory(value, hit->stack + fetch->number, sizeof(*value),
				 hit->place->kind == PROBE_USER))
			return false;
		/* A tracer may have taken a return address. Other memory could go meanwhile. */
		if (trace_port_stack_used(hit->stack + fetch->number))
			*value = ftrace_caller((const uintptr_t *)(hit->stack + fetch->number));
		return true;
	case FROM_PLACE:
		*value = hit->addresses[0] + fetch->number;
		return true;
	case FROM_FIELD:
		*value = trace_field_is_number(fetch->field)
				 ? trace_field_number(fetch->field, hit->data)
				 : (uintptr_t)trace_field_bytes(fetch->field, hit->data, hit->size)
					   .at;
		return true;
	case FROM_COMM:
		*value = (uintptr_t)current->comm;
		return true;
	case FROM_TEXT:
		*value = (uintptr_t)fetch->literal.at;
		return true;
	default:
		*value = fetch->number;
		return true;
	}
}

static bool reads_user(const struct fetch *fetch, unsigned read)
{
	return fetch->user_reads >> read & 1;
}

static bool ends_in_user(const struct fetch *fetch)
{
	return fetch->reads && reads_user(fetch, fetch->reads - 1);
}

/* Makes all reads but the last, and gives the address for that; with no read, the value itself. */
static bool follow(const struct fetch *fetch, const struct probe_hit *hit, u64 *value)
{
	bool found = start_value(fetch, hit, value);

	for (unsigned i = 0; found && i < fetch->reads; i++) {
		*value += fetch->offsets[i];
		if (i + 1 < fetch->reads)
			found = read_memory(value, *value, sizeof(*value), reads_user(fetch, i));
	}
	return found;
}

/* The record is zero beforehand, and a failure leaves it so. */
static void fetch_numbers(char *to, const struct fetch *fetch, const struct probe_hit *hit)
{
	size_t size = fetch->type->size, count = fetch->count ?: 1;
	u64 address;

	if (!follow(fetch, hit, &address))
		return;
	for (size_t i = 0; i < count; i++) {
		u64 value = fetch->reads ? 0 : address;

		if (fetch->reads &&
		    !read_memory(&value, address + i * size, size, ends_in_user(fetch)))
			return;
		if (fetch->bits)
			value = value >> fetch->shift & UINT64_MAX >> (64 - fetch->bits);
		if (size == sizeof(value))
			__builtin_memcpy(to + i * size, &value, sizeof(value));
		else
			memcpy(to + i * size, &value, size);
	}
}

/* Copies in pieces, so that measuring needs no room. Gives the length, or -1. */
static long copy_string(char *to, u64 address, size_t limit, bool user)
{
	char piece[128];
	size_t length = 0, size;
	long part;

	user |= address < USER_END;
	do {
		size = min(sizeof(piece), limit - length);
		part = user ? strncpy_from_user_nofault(piece,
							(const char __user *)address + length, size)
			    : strncpy_from_kernel_nofault(piece, (const char *)address + length,
							  size);
		if (part < 0)
			return -1;
		if (to)
			memcpy(to + length, piece, part);
		length += part;
	} while ((size_t)part == size && length < limit);
	return (long)length;
}

/* Gives the bytes that it takes, with its NUL, cut to fit `room`. With `to` NULL, only measures. */
static size_t fetch_string(char *to, size_t room, const struct fetch *fetch, unsigned element,
			   const struct probe_hit *hit)
{
	size_t limit = room - 1;
	u64 value;

	if (!room || !follow(fetch, hit, &value))
		return 0;
	/* An array holds the strings' addresses. */
	if ((fetch->count || (fetch->reads && fetch->type->form == FORM_SYMBOL_STRING)) &&
	    !read_memory(&value, value + element * sizeof(value), sizeof(value),
			 ends_in_user(fetch)))
		return 0;
	if (fetch->type->form == FORM_SYMBOL_STRING) {
		struct trace_text text = trace_text_on(to, to ? limit : 0);

		trace_printf(&text, "%pS", (void *)value);
		return min(text.length, limit) + 1;
	}
	if (fetch->source == FROM_TEXT)
		limit = min(limit, trace_span_length(fetch->literal));
	else if (fetch->source == FROM_FIELD && !fetch->reads &&
		 !trace_field_is_number(fetch->field))
		limit = min(limit, trace_span_length(
					   trace_field_bytes(fetch->field, hit->data, hit->size)));
	return copy_string(to, value, limit,
			   fetch->type->form == FORM_USER_STRING || ends_in_user(fetch)) +
	       1;
}

size_t fetch_measure(const struct probe_hit *hit, u16 *rooms)
{
	const struct probe_place *place = hit->place;
	size_t size = place->event->fixed_size;

	for (const struct fetch *fetch = place->fetches; fetch < place->fetches + place->count;
	     fetch++) {
		for (unsigned i = 0; fetch_is_string(fetch) && i < (fetch->count ?: 1u); i++) {
			*rooms = fetch_string(NULL, PROBE_RECORD_MAX - size, fetch, i, hit);
			size += *rooms++;
		}
	}
	return size;
}

/* A string may have grown since it was measured, so it is cut to the room that it had then. */
void fetch_all(char *record, size_t size, const u16 *rooms, const struct probe_hit *hit)
{
	const struct probe_place *place = hit->place;
	const struct trace_field *field = place->event->fields + place->event->own_fields;
	size_t end = place->event->fixed_size;

	trace_record_zero(record, size);
	for (const struct fetch *fetch = place->fetches; fetch < place->fetches + place->count;
	     fetch++, field++) {
		if (!fetch_is_string(fetch)) {
			fetch_numbers(record + field->offset, fetch, hit);
			continue;
		}
		for (unsigned i = 0; i < (fetch->count ?: 1u); i++, end += *rooms++) {
			/* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): it was measured */
			u32 location =
				fetch_string(record + end, *rooms, fetch, i, hit) << 16 | end;

			__builtin_memcpy(record + field->offset + i * sizeof(location), &location,
					 sizeof(location));
		}
	}
}

bool fetch_reads_memory(const struct probe_place *place)
{
	for (const struct fetch *fetch = place->fetches; fetch < place->fetches + place->count;
	     fetch++) {
		if (fetch->reads || fetch->source == FROM_STACK_WORD ||
		    (fetch->source == FROM_NUMBER && fetch_is_string(fetch)))
			return true;
	}
	return false;
}

void fetch_foresee(const struct probe_hit *hit, void (*touch)(u64 address))
{
	const struct probe_place *place = hit->place;

	for (const struct fetch *fetch = place->fetches; fetch < place->fetches + place->count;
	     fetch++) {
		u64 value, address = 0;
		bool found;

		if (fetch->source == FROM_STACK_WORD)
			touch(hit->stack + fetch->number);
		found = start_value(fetch, hit, &value);
		if (found && !fetch->reads && fetch_is_string(fetch))
			touch(value);
		for (unsigned i = 0; found && i < fetch->reads; i++) {
			address = value + fetch->offsets[i];
			touch(address);
			found = read_memory(&value, address, sizeof(value), true);
		}
		for (unsigned i = 0; found && fetch_is_string(fetch) && i < fetch->count; i++) {
			if (read_memory(&value, address + i * sizeof(value), sizeof(value), true))
				touch(value);
		}
	}
}
