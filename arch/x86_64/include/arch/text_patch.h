/* Rewriting the kernel's own instructions. */
#ifndef ARCH_TEXT_PATCH_H
#define ARCH_TEXT_PATCH_H

#include <kernel/mutex.h>

/* Held throughout a batch, and by whatever adds or removes kernel text. */
extern struct mutex text_mutex;

/*
 * Takes text_mutex, turns interrupts off and holds every other CPU still. Until text_patch_end()
 * the caller must take no lock and pass no site that it patches.
 * Context: task; may sleep. Also early boot.
 */
void text_patch_begin(void);
void text_patch_write(void *address, const void *bytes, size_t length);

/* When this returns, no CPU can execute the old instructions. */
void text_patch_end(void);

/* Holds this CPU if a batch is waiting for it. For loops that wait with interrupts off. */
void text_patch_poll(void);

#endif
