/* What lets the host notice a crash, and find the trace in RAM afterwards. */
#ifndef KERNEL_RECOVERY_H
#define KERNEL_RECOVERY_H

/* Context: the boot CPU, once the first instance exists. */
void recovery_init(void);

/* Shows that this CPU still takes interrupts. Context: interrupts off. */
void recovery_heartbeat(void);

/* Tells the host that the coming reset or power-off is deliberate, and not a triple fault. */
void recovery_note_shutdown(void);

#endif
