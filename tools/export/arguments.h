/*
 * The arguments of an event or a slice. They are kept as text: members of a JSON object, each ended
 * by a newline. No value has a raw newline, and no field's name has a colon or a space.
 */
#pragma once

#include "record.h"

#define START_MISSING "\"start missing\":true\n"
#define END_MISSING "\"end missing\":true\n"
#define EXACT_IN_JSON (1ULL << 53)

void arguments_add_text(GString *to, const char *name, const char *text);
void arguments_add_number(GString *to, const char *name, uint64_t bits, bool is_signed);
void arguments_add_field(GString *to, const struct record *record, const struct field *field);

/* All of a record's fields but `omitted`, which may be NULL. It lasts until the next call. */
const char *arguments_of(const struct record *record, const struct field *omitted);

/* Appends both, each member ended by `end`. Where both have a name, `later` gives the value. */
void arguments_merge(GString *to, const char *earlier, const char *later, char end);
