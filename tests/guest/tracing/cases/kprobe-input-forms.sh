# kprobe_events takes definitions as people and scripts write them, and what it lists can be written back.
# layer: probes
cd /sys/kernel/tracing
show() { echo "== $1"; sed '/limited/!s/^r[0-9]*/r/' kprobe_events; } # the default limit is the kernel's affair
echo 'p vfs_read' >kprobe_events
echo 'r vfs_read' >>kprobe_events
echo 'p:group/ vfs_write' >>kprobe_events
show 'no names'
grep -E '^(kprobes|group):' available_events | sort
printf 'p:bare vfs_read' >kprobe_events; show 'no newline, and the rest replaced'
printf '  p:spaced \t vfs_read   n=%%dx:u32  \n' >kprobe_events; show spaces
printf 'p:dos vfs_read n=%%dx\r\n' >kprobe_events; show 'a carriage return'
echo 'p:unnamed vfs_read %di n=%dx +8(%si):u16' >kprobe_events; show 'unnamed arguments'
echo 'p:zero vfs_read+0' >kprobe_events
echo 'p:suffix vfs_read%return' >>kprobe_events
echo 'r16:limited vfs_read' >>kprobe_events
echo 'p:group.dotted vfs_read' >>kprobe_events
show 'other spellings'
cat >kprobe_events <<'END'
# what this script watches

p:io/both vfs_read n=%dx:u64   # reads
p:io/both vfs_write n=%dx:u64  # and writes
p:io/open do_sys_openat2 path=+0(%si):ustring
p:other kfree
END
show 'a file with comments'
cat kprobe_events >/tmp/saved
: >kprobe_events; show cleared
cat /tmp/saved >kprobe_events
cmp /tmp/saved kprobe_events && echo 'written back'
echo '-:io/both vfs_read' >>kprobe_events; show 'one place removed'
echo '-:other' >>kprobe_events
echo '-:io/' >>kprobe_events; show 'an event and a group removed'
[ -d events/io ] || echo 'the folder is gone'
for v in vfs_read 'p:it' 'x:it vfs_read' 'P:it vfs_read' -:absent; do
	echo "$v" 2>&1 >>kprobe_events | sed "s/.*: /[$v] /"
done
show 'after the refusals'
