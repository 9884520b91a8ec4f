/* What kernel.c needs of start_x86.S or start_riscv.S. Every CPU enters start_cpu(). */
#ifndef MACHINE_H
#define MACHINE_H

#define CPUS 3
#define STACK_SIZE 16384

#ifndef __ASSEMBLER__
#include <stdbool.h>
#include <stdint.h>

void start_cpu(void);

void machine_start_others(void);
unsigned machine_cpu(void);
uint64_t machine_clock(void);
bool machine_irqs_on(void);
void machine_interrupt(unsigned cpu); /* which then calls on_interrupt() */
void on_interrupt(void);
_Noreturn void machine_exit(unsigned status);

/* Pushes at most 16 words, the return address among them, and pops as many from `to`. */
void machine_switch(void **from, void *to);
#endif

#endif
