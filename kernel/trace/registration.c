/* Probes that are attached by name, and the comparison of their prototypes. */
#include <trace/image.h>
#include <trace/registration.h>

struct trace_registration *trace_registrations;

/* A word or one other character; empty at the end. */
static struct trace_span take_token(struct trace_span *text)
{
	struct trace_span token;

	trace_skip_space(text);
	token = trace_take_while(text, trace_is_name_character);
	if (trace_span_empty(token) && !trace_span_empty(*text))
		token.end = ++text->at;
	return token;
}

struct prototype {
	struct trace_span parameters; /* what is left of them */
	struct trace_span names;
	bool tag_follows; /* as in "struct file *file", where only the second is a name */
};

static struct prototype prototype_of(const char *text)
{
	struct prototype prototype = { .names = trace_span_of(text) };

	prototype.parameters = trace_take_item(&prototype.names, ';');
	return prototype;
}

static bool is_among(struct trace_span word, struct trace_span names)
{
	while (!trace_span_empty(names)) {
		if (trace_spans_equal(word, take_token(&names)))
			return true;
	}
	return false;
}

static struct trace_span take_type_token(struct prototype *prototype)
{
	struct trace_span token;

	do
		token = take_token(&prototype->parameters);
	while (trace_is_name_character(*token.at) && !prototype->tag_follows &&
	       is_among(token, prototype->names));
	prototype->tag_follows = trace_span_is(token, "struct") || trace_span_is(token, "union") ||
				 trace_span_is(token, "enum");
	return token;
}

bool trace_prototypes_agree(const char *a, const char *b)
{
	struct prototype first = prototype_of(a), second = prototype_of(b);
	struct trace_span token;

	do {
		token = take_type_token(&first);
		if (!trace_spans_equal(token, take_type_token(&second)))
			return false;
	} while (!trace_span_empty(token));
	return true;
}

static bool suits(const struct tracepoint *tracepoint, const char *prototype)
{
	return tracepoint->prototype && trace_prototypes_agree(tracepoint->prototype, prototype);
}

/* If the tracepoint refuses to start, the probe goes on waiting. */
static int attach(struct trace_registration *registration, struct tracepoint *tracepoint)
{
	int err = tracepoint_start(tracepoint);

	if (err)
		return err;
	registration->tracepoint = tracepoint;
	tracepoint_attach(tracepoint, &registration->probe);
	return 0;
}

static void detach(struct trace_registration *registration)
{
	if (!registration->tracepoint)
		return;
	tracepoint_detach(registration->tracepoint, &registration->probe);
	tracepoint_stop(registration->tracepoint);
	registration->tracepoint = NULL;
}

void trace_registrations_attach(struct tracepoint *tracepoint)
{
	trace_for_each(registration, trace_registrations) {
		if (!trace_strcmp(registration->name, tracepoint->name) &&
		    suits(tracepoint, registration->prototype))
			attach(registration, tracepoint);
	}
}

void trace_registrations_detach(const struct tracepoint *tracepoint)
{
	trace_for_each(registration, trace_registrations) {
		if (registration->tracepoint == tracepoint)
			detach(registration);
	}
}

/* The link to that registration, or else the list's end. */
static struct trace_registration **find(const char *name, trace_function *function,
					const void *data)
{
	struct trace_registration **link = &trace_registrations;

	while (*link && ((*link)->probe.function != function || (*link)->probe.data != data ||
			 trace_strcmp((*link)->name, name)))
		link = &(*link)->next;
	return link;
}

static int add(const struct trace_registration *wanted)
{
	struct trace_registration **link =
		find(wanted->name, wanted->probe.function, wanted->probe.data);
	struct tracepoint *tracepoint = tracepoint_find(trace_span_of(wanted->name));
	int err;

	if (*link)
		return -TRACE_EEXIST;
	if (!wanted->probe.function || (tracepoint && !suits(tracepoint, wanted->prototype)))
		return -TRACE_EINVAL;
	*link = trace_port_alloc(sizeof(**link));
	if (!*link)
		return -TRACE_ENOMEM;
	**link = *wanted;
	err = tracepoint ? attach(*link, tracepoint) : 0;
	if (err) {
		trace_port_free(*link);
		*link = NULL;
	}
	tracepoint_apply();
	return err;
}

int tracepoint_register(const char *name, const char *prototype, trace_function *function,
			void *data)
{
	int err;

	trace_port_lock();
	err = add(&(struct trace_registration){
		.probe = { .function = function, .data = data, .guarded = true },
		.name = name,
		.prototype = prototype,
	});
	trace_port_unlock();
	return err;
}

void trace_registration_remove(struct trace_registration *registration)
{
	*find(registration->name, registration->probe.function, registration->probe.data) =
		registration->next;
	detach(registration);
	tracepoint_apply();
	trace_port_free(registration);
}

int tracepoint_unregister(const char *name, trace_function *function, void *data)
{
	struct trace_registration *registration;
	int err = -TRACE_ENOENT;

	trace_port_lock();
	registration = *find(name, function, data);
	if (registration) {
		trace_registration_remove(registration);
		err = 0;
	}
	trace_port_unlock();
	return err;
}

void tracepoint_synchronize_unregister(void)
{
	trace_port_lock();
	trace_port_wait_for_probes();
	trace_port_unlock();
}
