# Each refusal has Linux's cause, and its caret in Linux's column, in the file and in error_log.
# layer: analysis
cd /sys/kernel/tracing
try() {
	f=events/$1/filter
	shift
	for v in "$@"; do
		echo 0 >$f; echo >error_log
		echo "$v" 2>/dev/null >$f
		sed '/^$/d' $f
		sed -n '3s/^ \{11\}//p' error_log
	done
	echo 0 >$f
}
try signal/signal_generate 'nothing==1' 'sig = 10' 'sig ==' 'sig' 'sig == ten' 'sig == "10"' \
	'sig == 08' 'sig == 0x' 'sig == -' 'sig == +1' 'sig == 1.5' 'sig ~ 1' 'sig ~ "a"' 'sig && 1' \
	'sig == 00000000000000000000001' 'sig == 000000000000000000000001' 'common_flags == -1' \
	'comm == 5' 'comm > "a"' 'comm == bash' 'comm !~ "a"' 'comm == "a"b' 'comm == "a\"b"' \
	'sig == 1 && ((sig == 1)' 'sig == 1) && sig == 2' '(sig == 1) (sig == 2)' 'sig == 1 &&' \
	'sig == 1 && !' '!' '00' 'sig.other == 1' 'sig.function == schedule' 'CPU == "a"' 'COMM == 1' \
	'CPU < CPUS{0}' 'comm & CPUS{0}' 'sig & CPUS {0}' 'sig & CPUS{0' 'sig & CPUS{}' \
	'sig & CPUS{1-0}' 'sig & CPUS{0-100}' 'sig & CPUS{0-N:1/2}' 'sig & CPUS{all}'
try kmem/kmalloc 'call_site.function == schedule' 'call_site.function == "schedule"' \
	'call_site.function == no_such' 'call_site.function == 0x10' 'call_site.function == 1x' \
	'call_site.function > schedule' 'ptr.ustring == "a"'
try syscalls/sys_enter_openat 'dfd == -100' 'dfd == 4294967196' 'filename == 0'
try syscalls/sys_exit_openat 'ret == -9223372036854775808' 'ret == 9223372036854775808'
echo >error_log
