#!/usr/sbin/dtrace -qs
/* Who calls the function that $1 names. */
#pragma D option stackframes=1

fbt:vmlinux:$1:entry /pid == $target/ { @[mod(caller), func(caller), stack()] = count(); }
END { printa("%a %a%k%@d\n", @); }
