#!/usr/sbin/dtrace -qs
/* Where a command's time goes, until it has been seen in both halves. */
profile-997 /arg0 && pid == $target/ { @kernel[mod(arg0)] = count(); in_kernel = 1; }
profile-997 /arg1 && pid == $target && execname != "dtrace"/ { @user[umod(arg1)] = count(); in_user = 1; }
profile-997 /in_kernel && in_user/ { exit(0); }
