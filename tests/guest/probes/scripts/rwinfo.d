#!/usr/sbin/dtrace -qs
/* Totals in a structure for each program. */
struct totals {
	uint64_t calls;
	size_t largest;
	string last;
};

struct totals seen[string];

syscall::write:entry
/pid == $target/
{
	seen[execname].calls++;
	seen[execname].largest = arg2 > seen[execname].largest ? arg2 : seen[execname].largest;
	seen[execname].last = stringof(copyin(arg1, arg2));
}

END { printf("%d %d %S\n", seen["sh"].calls, seen["sh"].largest, seen["sh"].last); }
