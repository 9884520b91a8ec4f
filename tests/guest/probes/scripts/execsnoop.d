#!/usr/sbin/dtrace -q -s
/* New programs, with their arguments. */
proc:::exec { self->file = args[0]; }

proc:::exec-success
{
	printf("%Y %d %s [%s]\n", walltimestamp, ppid == $target, self->file, curpsinfo->pr_psargs);
}

proc:::exec-failure { printf("%s failed with %d\n", self->file, args[0]); }
