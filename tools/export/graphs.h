/* Gives each record of function_graph, and each loss, to the graph of its thread. For one clock. */
#pragma once

#include "graph.h"

/* `set_up` gives each new graph its callbacks. */
struct graphs *graphs_new(bool timed, void (*set_up)(struct graph *graph, void *context),
			  void *context);

/* Every record is to be shown to this, in order of time. Returns whether it is one of a graph. */
bool graphs_add(struct graphs *graphs, const struct record *record);

/* Not for the idle tasks, which never end. */
void graphs_finish_thread(struct graphs *graphs, int pid);
void graphs_finish(struct graphs *graphs);
