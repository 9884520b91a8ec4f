#include "requests.h"

#include "waiting.h"

#define MINOR_BITS 20

struct requests {
	int64_t first_pid;
	const char *label;
	GHashTable *disks; /* by device: its number, from 1 */
	struct waiting queued, issued;
	bool completions_seen;
	int64_t abandoned_at;
};

/* What one record says. */
struct request {
	const char *key;
	int64_t device, sectors;
	struct slice slice;
};

struct requests *requests_new(int64_t first_pid, const char *label)
{
	struct requests *requests = g_new0(struct requests, 1);

	requests->first_pid = first_pid;
	requests->label = label;
	requests->disks = g_hash_table_new(NULL, NULL);
	return requests;
}

static int64_t pid_of(struct requests *requests, unsigned device)
{
	void *key = GUINT_TO_POINTER(device);
	unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(requests->disks, key));

	if (!number) {
		g_autofree char *name = g_strdup_printf("Disk %u,%u", device >> MINOR_BITS,
							device % (1U << MINOR_BITS));

		number = g_hash_table_size(requests->disks) + 1;
		g_hash_table_insert(requests->disks, key, GUINT_TO_POINTER(number));
		json_name_process(requests->first_pid + number - 1, name, requests->label);
	}
	return requests->first_pid + number - 1;
}

static void finish(struct requests *requests, struct waiter *waiter, int64_t end, const char *more)
{
	json_process_slice(pid_of(requests, waiter->owner), &waiter->slice, end, more);
	waiter_free(waiter);
}

static void give_up_oldest(struct requests *requests)
{
	struct waiter *oldest = waiting_take_oldest(&requests->issued);
	int64_t start = oldest->slice.start;

	finish(requests, oldest,
	       requests->completions_seen ? MAX(requests->abandoned_at, start) : start,
	       END_MISSING);
}

static void insert(struct requests *requests, struct request request)
{
	g_autofree char *name = g_strconcat("queued ", request.slice.name, NULL);

	/* Linux merges a queued request into another, so one that is never issued is no news. */
	if (requests->queued.count == MAX_WAITING)
		waiter_free(waiting_take_oldest(&requests->queued));
	request.slice.name = name;
	waiting_put(&requests->queued, request.key, request.device, &request.slice);
}

static void issue(struct requests *requests, struct request request)
{
	static GString *merged, *size, *resized;
	struct waiter *queued = waiting_take(&requests->queued, request.key);

	if (queued) { /* It knows the task that asked, but may have grown since. */
		arguments_merge(text_reset(&merged), request.slice.arguments,
				queued->slice.arguments, '\n');
		arguments_add_number(text_reset(&size), "nr_sector", request.sectors, true);
		arguments_merge(text_reset(&resized), merged->str, size->str, '\n');
		request.slice.arguments = resized->str;
		finish(requests, queued, request.slice.start, "");
	}
	if (requests->issued.count == MAX_WAITING)
		give_up_oldest(requests);
	waiting_put(&requests->issued, request.key, request.device, &request.slice);
}

static void requeue(struct requests *requests, struct request request)
{
	struct waiter *issued = waiting_take(&requests->issued, request.key);

	if (issued)
		finish(requests, issued, request.slice.start, "\"requeued\":true\n");
}

static void complete(struct requests *requests, struct request request, const struct record *record)
{
	static GString *more;
	struct waiter *issued = waiting_take(&requests->issued, request.key);
	int64_t error, now = request.slice.start;

	requests->completions_seen = true;
	if (record_number(record, "error", &error) || record_number(record, "errors", &error))
		arguments_add_number(text_reset(&more), "error", error, true);
	else
		append(text_reset(&more), "\"error\":null\n");
	if (issued) {
		finish(requests, issued, now, more->str);
	} else if (request.sectors) { /* After a flush, Linux completes an empty, unissued write. */
		append(more, START_MISSING);
		json_process_slice(pid_of(requests, request.device), &request.slice, now,
				   more->str);
	}
}

static const char *operation(const char *rwbs)
{
	static const char letters[] = "RWDF", *const names[] = { "read", "write", "discard",
								 "flush" };

	/* An F before the operation's letter asks for a flush first. */
	if (rwbs[0] == 'F' && rwbs[1] && strchr(letters, rwbs[1]))
		rwbs++;

	const char *letter = *rwbs ? strchr(letters, *rwbs) : NULL;

	return letter ? names[letter - letters] : "request";
}

void requests_add(struct requests *requests, const struct record *record, int64_t now)
{
	static GString *key, *arguments;
	int64_t device, sector, sectors;

	if (!record_number(record, "dev", &device) || !record_number(record, "sector", &sector) ||
	    !record_number(record, "nr_sector", &sectors))
		return;
	if (!sectors)
		sector = 0; /* Linux completes a flush at sector -1. */

	const struct field *comm = record_field(record, "comm");
	const char *rwbs = record_text(record, "rwbs") ?: "", *name = operation(rwbs);

	append_decimal(text_reset(&key), device, false);
	append(key, name);
	append_decimal(key, sector, false);
	arguments_add_number(text_reset(&arguments), "sector", sector, false);
	arguments_add_number(arguments, "nr_sector", sectors, true);
	arguments_add_text(arguments, "rwbs", rwbs);
	if (comm)
		arguments_add_field(arguments, record, comm);

	struct request request = {
		key->str, device, sectors, { "block", name, arguments->str, now }
	};

	if (record_is(record, "block", "block_rq_insert"))
		insert(requests, request);
	else if (record_is(record, "block", "block_rq_issue"))
		issue(requests, request);
	else if (record_is(record, "block", "block_rq_requeue"))
		requeue(requests, request);
	else if (record_is(record, "block", "block_rq_complete"))
		complete(requests, request, record);
}

void requests_abandon(struct requests *requests, int64_t now)
{
	requests->abandoned_at = now;
	while (requests->queued.count)
		waiter_free(waiting_take_oldest(&requests->queued));
	while (requests->issued.count)
		give_up_oldest(requests);
}
