/* The guest's end of the bulk channel to the host command. */
#ifndef LIB_HOST_H
#define LIB_HOST_H

#include <stddef.h>
#include <uapi/hostdata.h>

/* These end the program on failure. */
int host_open(unsigned channel);
void host_send(unsigned channel, const void *data, size_t length);
/* If the host takes no more, it says why itself. */
_Noreturn void host_die(void);

/* Sends the files that --fetch asked for, if any, and waits until they have gone. */
void host_send_fetched(void);

#endif
