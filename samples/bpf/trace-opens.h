/* What the BPF program tells its loader. */
#ifndef TRACE_OPENS_H
#define TRACE_OPENS_H

struct open_record {
	unsigned long long nanoseconds;
	int pid;
	int result; /* a descriptor, or a negative errno */
	char comm[16];
	char path[256];
};

#endif
