#include "waiting.h"

/* The waiters that share a key. */
struct line {
	char *key;
	GQueue waiters;
	GList link; /* in waiting.keys */
};

static struct line *find_line(struct waiting *waiting, const char *key)
{
	if (!waiting->by_key)
		waiting->by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	return g_hash_table_lookup(waiting->by_key, key);
}

void waiting_put(struct waiting *waiting, const char *key, int64_t owner, const struct slice *slice)
{
	struct line *line = find_line(waiting, key);
	struct waiter waiter = { slice_copy(slice), owner };

	if (!line) {
		line = g_new0(struct line, 1);
		line->key = g_strdup(key);
		line->link.data = line;
		g_queue_push_tail_link(&waiting->keys, &line->link);
		g_hash_table_insert(waiting->by_key, line->key, line);
	}
	g_queue_push_tail(&line->waiters, g_memdup2(&waiter, sizeof(waiter)));
	waiting->count++;
}

static struct waiter *take_from(struct waiting *waiting, struct line *line)
{
	if (!line)
		return NULL;

	struct waiter *waiter = g_queue_pop_head(&line->waiters);

	waiting->count--;
	if (g_queue_is_empty(&line->waiters)) {
		g_queue_unlink(&waiting->keys, &line->link);
		g_hash_table_remove(waiting->by_key, line->key);
	}
	return waiter;
}

struct waiter *waiting_take(struct waiting *waiting, const char *key)
{
	return take_from(waiting, find_line(waiting, key));
}

struct waiter *waiting_take_oldest(struct waiting *waiting)
{
	return take_from(waiting, g_queue_peek_head(&waiting->keys));
}

void waiter_free(struct waiter *waiter)
{
	if (waiter)
		slice_free(&waiter->slice);
	g_free(waiter);
}
