#!/usr/sbin/dtrace -qs
/* Where in the program its writes come from. */
syscall::write*:entry /pid == $target/ { @[ustack(1)] = count(); }
