/* The name and the process of each task, as of the records of one clock that have been read. */
#pragma once

#include "record.h"

struct tasks *tasks_new(void);
void tasks_learn(struct tasks *tasks, const struct record *record);

/* Lasts until the task is renamed. */
const char *tasks_name(struct tasks *tasks, int pid);

/* Viewers take a number for one task. So its id is its pid, or a spare one if that is taken. */
int tasks_id(struct tasks *tasks, int pid);
int tasks_process_id(struct tasks *tasks, int pid);

/* Its latest name, with its pid if that is not its id. The caller frees it. */
char *tasks_title(struct tasks *tasks, int id);
