#!/usr/sbin/dtrace -qs
/* Opened files, by directory and kind. */
#pragma D option destructive

syscall::openat:entry
/pid == $target && strstr((this->path = copyinstr(arg1)), "/tmp/") != NULL/
{
	if (strrchr(this->path, '.') != NULL) {
		@[dirname(this->path), toupper(strrchr(this->path, '.'))] = count();
	} else {
		system("echo plain %s", basename(this->path));
	}
}

END { printa("%s %s %@d\n", @); }
