# A mistyped probe is refused, error_log points at the mistake, and what was defined stays.
# layer: probes
cd /sys/kernel/tracing
echo 'p:kept vfs_read n=$arg3:u64' >kprobe_events
while read -r v; do
	echo >error_log
	echo "$v" 2>&1 >>dynamic_events | sed 's/.*: /== /'
	sed 's/^\[[ 0-9.]*\] //' error_log
done <<'END'
p:it vfs_raed
p:my-probe vfs_read
p:2nd/it vfs_read
p:it vfs_read ret=$retval
p:it vfs_read n=$arg0
p:it vfs_read n=$args3
p:it vfs_read n=%rdx
p:it vfs_read n=$arg3:int
p:it vfs_read n=$arg3 n=$arg2
p:it vfs_read common_pid=$arg3
p:it vfs_read 3rd=$arg3
p:it vfs_read n=
p:it vfs_read who=$comm:u32
p:it do_sys_openat2 path=+0($arg2:ustring
p:it do_sys_openat2 path=+x($arg2):ustring
p:it do_sys_openat2 path=%si:string
p:it do_sys_openat2 b=+0($arg2):u8[0]
p:it vfs_read%ret
r:it vfs_read+10
r:kept vfs_write n=$arg3:u64
p:kept vfs_write n=$arg3:u32
p:kept vfs_read n=$arg3:u64
f:it vfs_raed
f:it vfs_read n=$arg3:long
END
echo >error_log
cat dynamic_events
echo >dynamic_events
