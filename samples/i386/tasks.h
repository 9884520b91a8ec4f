/* Tasks that take turns at each tick. They run in ring 0, but enter the kernel by system calls. */
#ifndef TASKS_H
#define TASKS_H

namespace tasks
{
extern int current;   /* its pid; 0 is the idle task, which booted */
extern unsigned pins; /* while there are any, the current task keeps the CPU */
extern bool in_interrupt;
extern unsigned ticks; /* atomic */

/* Context for these two: the idle task, with interrupts off. */
void spawn(const char *name, void (*body)());
void run(); /* until every task has ended */

void sleep(unsigned duration); /* in ticks */
} // namespace tasks

#endif
