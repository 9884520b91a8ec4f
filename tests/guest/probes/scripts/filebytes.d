#!/usr/sbin/dtrace -qs
/* Reads by file, from the descriptor and from the kernel's own argument. */
syscall::read:entry
/pid == $target/
{
	@paths[fds[arg0].fi_pathname, fds[arg0].fi_name, cwd] = count();
}

fbt::vfs_read:entry /pid == $target/ { self->file = args[0]; }

fbt::vfs_read:return
/self->file != NULL/
{
	@bytes[stringof(self->file->f_path.dentry->d_name.name)] = sum(args[1]);
	self->file = NULL;
}

END { printa("%s %s %s\n", @paths); printa("%s %@d\n", @bytes); }
