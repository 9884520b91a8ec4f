#!/usr/sbin/dtrace -qs
/* What sleeps were asked for. */
typedef struct {
	time_t seconds;
	long nanoseconds;
} span_t;

syscall::nanosleep:entry
/pid == $target/
{
	this->span = (span_t *)copyin(arg0, sizeof (span_t));
	printf("%d s %d ms\n", this->span->seconds, this->span->nanoseconds / 1000000);
}
