#!/usr/sbin/dtrace -s
/* The way down from a system call. */
#pragma D option flowindent

syscall::write:entry /pid == $target && !done++/ { self->on = 1; }
fbt::vfs_write:entry, fbt::vfs_write:return, syscall::write:return /self->on/ { }
syscall::write:return { self->on = 0; }
