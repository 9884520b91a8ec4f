#!/usr/sbin/dtrace -qs
/* Time asleep, and how much of it was spent on a CPU. */
self uint64_t left, ran;

sched:::off-cpu
/execname == "sleep" && curlwpsinfo->pr_state == SSLEEP/
{
	self->left = timestamp;
	self->ran = vtimestamp;
}

sched:::on-cpu
/self->left/
{
	@asleep[execname] = sum(timestamp - self->left);
	@running[execname] = sum(vtimestamp - self->ran);
	self->left = self->ran = 0;
}

END
{
	normalize(@asleep, 1000);
	normalize(@running, 1000);
	printa("%s %@d %@d\n", @asleep, @running);
}
