#!/usr/sbin/dtrace -qs
/* Failed system calls, by cause. */
string message[int];

BEGIN { message[ENOENT] = "No such file"; message[EISDIR] = "Is a directory"; }

syscall:::return
/arg0 == -1 && pid == $target/
{
	@failures[execname, message[errno] != NULL ? message[errno] : "other"] = count();
}

END { printa("%s: %s: %@d\n", @failures); }
