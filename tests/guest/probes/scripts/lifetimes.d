#!/usr/sbin/dtrace -qs
/* How processes begin and end. */
proc:::create { @made[execname] = sum(args[0]->pr_ppid == pid); }
proc:::start { born[pid] = timestamp; }

proc:::exit
/born[pid] && progenyof($target)/
{
	printf("%s %s\n", execname, args[0] == CLD_EXITED ? "exited" : "was killed");
	born[pid] = 0;
}
