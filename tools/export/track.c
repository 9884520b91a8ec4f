#include "track.h"

#define MAX_DEPTH 256 /* Bounds the memory of a track whose slices never end. */

void track_name(const struct track *track, const char *name)
{
	json_name_thread(track->pid, track->tid, name);
}

void track_instant(struct track *track, const struct slice *instant)
{
	track->used = true;
	json_thread_instant(track->pid, track->tid, instant);
}

void track_add(struct track *track, const struct slice *slice, int64_t end, const char *more)
{
	track->used = true;
	json_thread_slice(track->pid, track->tid, slice, end, more);
}

struct open_slice *track_begin(struct track *track, const struct slice *slice)
{
	if (track->depth == MAX_DEPTH)
		track_end(track, slice->start, END_MISSING);
	if (track->depth == track->room)
		track->open = g_renew(struct open_slice, track->open, ++track->room);
	track->open[track->depth] = (struct open_slice){ .slice = slice_copy(slice) };
	return &track->open[track->depth++];
}

void track_end(struct track *track, int64_t end, const char *more)
{
	struct slice *top = &track->open[--track->depth].slice;

	track_add(track, top, end, more);
	slice_free(top);
}
