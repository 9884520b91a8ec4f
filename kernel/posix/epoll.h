/*
 * epoll: a set of watches, each of which stays on its file's wait queues.
 *
 * A wake-up only marks a watch as pending. Whoever collects events unmarks it first and then asks
 * the file, so a change either shows in the answer or marks the watch again. A level-triggered
 * watch is made pending again whenever it is reported, which is no new edge for an outer set.
 *
 * A watch holds no reference to its file. The last file_put() removes the file's watches before
 * it releases anything, so a file may be polled for as long as its watch's set is locked.
 *
 * Sets may watch sets, without cycles and to a bounded depth. Lock order: graph_lock, an outer
 * set's lock, an inner set's lock, whatever a poll operation takes. For wake-ups it is a file's
 * queue, then an inner set's, then an outer set's; pending_lock is innermost.
 */
#ifndef POSIX_EPOLL_H
#define POSIX_EPOLL_H

#include <kernel/file.h>
#include <kernel/wait.h>
#include <uapi/epoll.h>

struct epoll {
	struct file *file;	  /* immutable */
	struct mutex lock;	  /* held to collect events, and to change a watch */
	struct list_head watches; /* graph_lock */
	size_t watch_count;	  /* write: graph_lock */
	u64 last_search;	  /* graph_lock: the search for which `depth` holds */
	unsigned depth;		  /* graph_lock */
	struct spinlock pending_lock;
	struct list_head pending;     /* pending_lock */
	unsigned pending_count;	      /* write: pending_lock */
	struct wait_queue collectors; /* woken when a watch joins `pending` */
	struct wait_queue changed;    /* for poll and outer sets: woken by each event of a file */
};

struct epoll_watch {
	struct epoll *epoll; /* immutable, as are the next three */
	struct file *file;
	int fd;
	struct epoll_link *links;	  /* its entries on the file's queues */
	struct list_head link;		  /* graph_lock */
	struct epoll_watch *next_of_file; /* graph_lock */
	struct list_head pending_link;	  /* pending_lock */
	u32 events; /* write: lock and pending_lock; 0 once a one-shot watch has fired */
	u64 data;   /* lock */
};

/* epoll_wait.c */

/* Makes a watch pending, unless it wants none of @events. 0 stands for any. Context: as wake_up. */
void epoll_mark(struct epoll_watch *watch, unsigned events);

/* Context of these two: the set's lock. */
void epoll_unmark(struct epoll_watch *watch);
void epoll_set_events(struct epoll_watch *watch, u32 events);

unsigned epoll_poll(struct file *file, struct poll_table *table);

/* epoll.c: returns NULL for a file of another kind. */
struct epoll *epoll_of(const struct file *file);

#endif
