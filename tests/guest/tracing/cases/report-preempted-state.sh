# A task that is preempted in user mode leaves as R. R+ is for preemption inside the kernel.
# layer: analysis
cd /sys/kernel/tracing
spin() { exec taskset 1 awk -v ready=$1 'BEGIN { printf "" >ready; close(ready); while (1) ; }'; }
switches() { head -n 20 trace_pipe | grep -o 'prev_state=[^ ]*' | sort -u; }
spin /tmp/first & first=$!
spin /tmp/second & second=$!
until [ -e /tmp/first ] && [ -e /tmp/second ]; do :; done
echo "prev_pid == $first || prev_pid == $second" >events/sched/sched_switch/filter
echo 1 >events/sched/sched_switch/enable
switches >/dev/null # the first may find them still in a system call
echo >trace
switches
kill $first $second
