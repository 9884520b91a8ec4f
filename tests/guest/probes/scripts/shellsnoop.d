#!/usr/sbin/dtrace -qs
/* The first characters of what is written. */
syscall::write:entry
/pid == $target && arg2 > 3/
{
	this->text = (char *)copyin(arg1, arg2 + 1);
	this->text[3] = '\0';
	printf("<%s> %c\n", this->text, *(this->text + 1));
}
