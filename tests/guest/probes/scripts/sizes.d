#!/usr/sbin/dtrace -qs
/* The sizes of reads, three ways. */
syscall::read:return
/pid == $target && arg0 > 0/
{
	@linear = lquantize(arg0, 0, 400, 100);
	@logarithmic = llquantize(arg0, 10, 0, 3, 10);
	@spread = stddev(arg0);
}
