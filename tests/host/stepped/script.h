/*
 * Scenes for one CPU's ring of two slots, written as scripts. A letter is an action. Each group in
 * brackets after it is an interrupt, which lands after any one of its instructions, and may itself
 * be interrupted; so "s(h(s))" nests three writers, and in "s(h)(s)" two follow one another.
 *
 * Events, from the site on:
 *	s  small		m  too large for a short header, or for a probe's stack
 *	h  half a page		x  too large for any ring
 *	f  small, and rejected by the filter		F  as large as m, and rejected
 * Another CPU:
 *	r  consumes one record	R  consumes all		i  iterates over all
 *	g  refuses writers, as a clear does before it waits for writers
 * Settings:
 *	t  more time passes than a delta can hold	c  another clock than the port's
 *	d  a full ring drops, rather than overwrites	?  a filter, so the slow path is taken
 */
#ifndef SCRIPT_H
#define SCRIPT_H

/* Plays a script and checks the ring, as a run for explore(). Returns how records were lost. */
unsigned script_play(const void *script);

#endif
