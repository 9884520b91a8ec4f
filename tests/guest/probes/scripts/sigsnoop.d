#!/usr/sbin/dtrace -qs
/* Who signals whom. */
proc:::signal-send
/args[2] != SIGCHLD && pid == $target/
{
	printf("%s sent %d to %s\n", execname, args[2], args[1]->pr_fname);
}

proc:::signal-handle /arg0 == SIGUSR1/ { printf("%s handles it\n", execname); }
