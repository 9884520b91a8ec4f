#!/usr/sbin/dtrace -qs
/* Calls and their times, for the command that $1 names. */
#pragma D option defaultargs
#pragma D option aggsortkey

syscall:::entry /execname == $$1 || $$1 == ""/ { self->start = vtimestamp; }

syscall:::return
/self->start/
{
	this->spent = vtimestamp - self->start;
	@calls[probefunc] = count();
	$2 ? @least[probefunc] = min((int64_t)this->spent > 0) : 1;
	self->start = 0;
}

END { printa("%-12s %@4d %@d\n", @calls, @least); }
