#!/usr/sbin/dtrace -qs
/* Who wakes whom, and who goes to sleep. */
sched:::wakeup /args[1]->pr_fname == "sleep"/ { @woken[stringof(args[1]->pr_fname)] = count(); }
sched:::sleep /curlwpsinfo->pr_lwpid == $target/ { @next[curcpu->cpu_id == cpu] = count(); }
END { printa("woke %s\n", @woken); printa("switched %d\n", @next); }
