# What the files say when a subsystem's filter suits some of its events, or none.
# layer: analysis
cd /sys/kernel/tracing/events/signal
for v in 'sa_flags == 0' 0; do
	echo "$v" >filter
	echo "[$v] status $?"
	cat filter signal_deliver/filter signal_generate/filter
done
echo 'nothing == 1' 2>/dev/null >filter
echo "status $?"
cat filter
echo 0 >filter
head -n 1 filter
echo >../../error_log
