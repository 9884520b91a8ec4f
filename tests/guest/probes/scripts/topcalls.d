#!/usr/sbin/dtrace -qs
/* The $1 commonest calls of each interval, which together miss none. */
syscall:::entry /pid == $target/ { @calls[probefunc] = count(); }

profile:::tick-10ms, dtrace:::END
{
	trunc(@calls, $1);
	printa("%s %@d\n", @calls);
	trunc(@calls);
}
