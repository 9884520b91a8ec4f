#!/usr/sbin/dtrace -s
/* Opens, with their results. */
#pragma D option quiet
#pragma D option switchrate=10hz

inline int SHOW_TIME = 0;
inline string NAME = "cat";

dtrace:::BEGIN
{
	SHOW_TIME ? printf("%-14s ", "TIME") : 1;
	printf("%5s %-8s %3s %3s %s\n", "UID", "COMM", "FD", "ERR", "PATH");
}

syscall::open:entry /execname == NAME/ { self->path = arg0; }
syscall::openat:entry /execname == NAME/ { self->path = arg1; }

syscall::open:return, syscall::openat:return
/self->path/
{
	printf("%5d %-8s %3d %3d %s\n", uid, execname, (int)arg0, errno, copyinstr(self->path));
	self->path = 0;
}
