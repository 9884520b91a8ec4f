# set_ftrace_filter and set_ftrace_notrace take names, globs, lists, additions and removals.
cd /sys/kernel/tracing
# layer: functions
known='__x64_sys_(read|write|openat|kill)|do_sys_openat2|vfs_(read|write|open)|kernel_clone|do_exit|schedule|kfree'
# Every kernel has other functions too: only the well-known ones are shown.
show() { echo "$1:" $(grep -xE "$known|#.*" ${2:-set_ftrace_filter} | sort); }
show available available_filter_functions
show 'at boot'
show 'notrace at boot' set_ftrace_notrace
for v in vfs_read 'vfs_*' '*_read' '*_open*' 'vfs_*e' 'vfs_?ead' 'vfs_[ro]*' '__x64_sys_[!rw]*' \
	'kfree schedule' '  do_exit	 kfree  ' 'kfree kfree'; do
	echo "$v" >set_ftrace_filter
	show "[$v]"
done
echo 'vfs_*' >set_ftrace_filter
echo "a glob takes all it matches: $(($(grep -c ^vfs_ available_filter_functions) - $(wc -l <set_ftrace_filter))) missing"
printf vfs_write >set_ftrace_filter; show 'no newline'
printf 'do_exit\nkernel_clone\n' >set_ftrace_filter; show 'two lines'
{ printf vfs_; printf 'read\n'; } >set_ftrace_filter; show 'a name in two writes'
echo 'vfs_write __x64_sys_*' >>set_ftrace_filter; show appended
echo '!vfs_read' >>set_ftrace_filter; show 'one removed'
echo '!__x64_*' >>set_ftrace_filter; show 'a glob removed'
for v in no_such_function 'no_such_*' VFS_READ 'vfs_read()' vfs_read,kfree; do
	echo "$v" 2>&1 >>set_ftrace_filter | sed "s/.*: /[$v] /"
done
show 'after the refusals'
cat set_ftrace_filter >/tmp/saved
echo >set_ftrace_filter; show cleared
cat /tmp/saved >set_ftrace_filter; show restored
echo 'vfs_*' >set_ftrace_notrace
echo kfree >>set_ftrace_notrace
echo '!vfs_open' >>set_ftrace_notrace; show notrace set_ftrace_notrace
: >set_ftrace_notrace; show 'notrace cleared' set_ftrace_notrace
for v in function ' function' functio Function function_graph nop; do
	echo "$v" 2>&1 >current_tracer | sed "s/.*: /[$v] /"
	echo "tracer $(cat current_tracer)"
done
show 'the filter outlives the tracer'
