# With pause-on-trace, an open trace file pauses recording, but does not turn tracing off.
cd /sys/kernel/tracing
echo 1 >options/pause-on-trace
echo before >trace_marker
exec 3<trace
echo "tracing_on while open: $(cat tracing_on)"
dd if=trace_pipe of=/tmp/piped bs=4096 2>/dev/null 3<&- & reader=$!
piped() { until grep -qs $1 /tmp/piped || ! kill -0 $reader 2>/dev/null; do :; done; }
piped before
while grep -q ') [RD]' /proc/$reader/stat 2>/dev/null; do :; done
exec 3<&-
echo "tracing_on afterwards: $(cat tracing_on)"
echo after >trace_marker
piped after
{ kill $reader; wait $reader; } 2>/dev/null; echo "reader: status $?"
sed -n 's/.*: tracing_mark_write: //p' /tmp/piped
