/* The name and the process of each task, as of the records of one clock that have been read. */
#pragma once

#include "record.h"

struct tasks *tasks_new(void);
void tasks_learn(struct tasks *tasks, const struct record *record);
int tasks_process(struct tasks *tasks, int pid);

/* A GRefString, which lasts until the task is renamed unless it is acquired. */
char *tasks_name(struct tasks *tasks, int pid);
