/*
 * An event that is enabled in two instances is written to both, back to back, with a time of its
 * own in each. Nothing in a file links the two, so a copy is recognised by its place and contents.
 */
#pragma once

#include "record.h"

struct copies *copies_new(void);

/* Every record of one clock is to be shown to this, in order, with its time in ticks. */
bool copies_recognise(struct copies *copies, const struct record *record);
