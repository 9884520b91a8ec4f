# Equality and globs on a field that holds a task's name, and on the name itself.
# layer: analysis
cd /sys/kernel/tracing
f=events/signal/signal_generate/filter
trap : 10
echo signal:signal_generate >set_event
try() {
	printf '%s' "$1" >/proc/$$/comm
	name=$1
	shift
	for v in "$@"; do
		printf '%s' "$name $v:"
		for field in comm COMM; do
			printf '%s' "$field $v" >$f
			echo >trace; kill -10 $$
			printf ' %s' "$(grep -c sig=10 trace)"
		done
		echo
	done
}
try abc '== "abc"' "== 'abc'" '== "ab"' '!= "abc"' '== "a*"' '== "!x"' '~ "!abc"' '~ "!x*"' '~ "!"' \
	'~ ""' '~ "*"' '~ "**"' '~ "a*"' '~ "*c"' '~ "*b*"' '~ "a?c"' '~ "a??c"' '~ "[^x]bc"' \
	'~ "[!x]bc"' '~ "[]a]bc"' '~ "[a-]bc"' '~ "[a-c]*"' '~ "[c-a]bc"' '~ "\abc"' '~ "abc\"'
try 1bc '~ "1*"' '~ "1bc"' '~ "[1]*"' '~ "!1*"'
try '[a' '~ "[a"' '~ "[*"' '~ "\[a"' '~ "[[]a"'
try 'a\' '~ "a\"' '~ "a\\"' '~ "a[\]"'
try abcdefghijklmno '== "abcdefghijklmno"' '== "abcdefghijklmnop"' '~ "abcdefghi*"' '~ "*no"'
echo >set_event
echo 0 >$f
echo >trace
