"""The shell's language, its job control, and how it explains a refused write."""

import re

import pytest

from tracefs import ROOT as TRACING

CTRL_C, CTRL_D, CTRL_Z = "\x03", "\x04", "\x1a"

# name: (script, its output). Each runs in an empty directory.
SCRIPTS = {
    "quotes": (r'''x=1; echo 'a  $x' "b  $x \$ \a" c\ \ d "" e''', "a  $x b  1 $ \\a c  d  e\n"),
    "comments_and_continued_lines": ("echo a#b \\\n c # d\nec\\\nho e |\n cat", "a#b c\ne\n"),
    "lists": ("true && echo a || echo b; false && echo c || echo d; ! true; echo $?", "a\nd\n1\n"),
    "pipeline_status": ("false | true; echo $?; set -o pipefail; false | true; echo $?", "0\n1\n"),
    "redirections": ("echo a >f; echo b >>f; cat <f; ls no 2>&1 >/dev/null | wc -l", "a\nb\n1\n"),
    "redirections_are_undone": ("{ echo a; echo b >&2; } >f 2>&1; echo c; cat f", "c\na\nb\n"),
    "exec_keeps_descriptors": (
        "seq 2 >f; exec 3<f; read a <&3; read b <&3; exec 3<&-; echo $a$b\n"
        "{ true <&3; } 2>/dev/null || echo closed", "12\nclosed\n"),
    "here_documents": (
        'x=1; cat <<A; cat <<"B"; cat <<-C\n"$x" \\$ $(echo y)\nA\n$x\nB\n\tz\n\tC\n',
        '"1" $ y\n$x\nz\n'),
    "here_document_larger_than_a_pipe": ("wc -l <<E\n$(seq 20000)\nE\n", "20000\n"),
    "defaults": (
        'e=; echo ${u-a} ${e-b} ${e:-c} ${u+d} ${e+e} ${e:+f} ${n:=g} $n "${u:-"h  i"}"',
        "a c e g g h  i\n"),
    "prefixes_and_suffixes": (
        'p=a/b/c.d.e; echo ${p#*/} ${p##*/} ${p%.*} "${p%%.*}" ${#p} ${p#"*"}',
        "b/c.d.e c.d.e a/b/c.d a/b/c 9 a/b/c.d.e\n"),
    "arguments": (
        '''set -- 'a b' '' c; printf '[%s]' $# "$@" $* "$*" "x$@y"; shift 3; set -- "$@"\n'''
        "echo $#",
        "[3][a b][][c][a][b][c][a b  c][xa b][][cy]0\n"),
    "field_splitting": (
        "x=' a  b '; printf '[%s]' $x; IFS=': '; x='a::b : c:'; printf '[%s]' $x",
        "[a][b][a][][b][c]"),
    "environment": (
        "a=1; export b=2; c=3 sh -c 'echo $a.$b.$c'; echo .$c; unset b; sh -c 'echo .$b'",
        ".2.3\n.\n.\n"),
    "declarations_are_not_split": ("v='a  b'; export w=$v; echo \"$w\"", "a  b\n"),
    "command_substitution": (
        'echo "$(echo "a  $(echo b)"; echo)" `echo \\`echo c\\`` $(case x in x) echo d;; esac)\n'
        "x=$(exit 3); echo $?", "a  b c d\n3\n"),
    "arithmetic": (
        "x=5; echo $((1+2*3)) $(((1+2)*3)) $((x<<2|1)) $((-7/2)) $((0x10%010)) $((x>4?~0:!0))\n"
        "echo $((x+=2)) $x $((0&&(x=1/0))) $x $((x==7)) $((x<=6)) $((1- -1))",
        "7 9 21 -3 0 -1\n7 7 0 7 1 0 2\n"),
    "arithmetic_steps_and_overflow": (
        "echo $((i++)) $((++i)) $i $(((1<<63)/-1))", "0 2 2 -9223372036854775808\n"),
    "globs": (
        "mkdir d; touch a1 a2 b1 .h d/x; echo * a? [!a]1 */* '*' \\*1 z* */",
        "a1 a2 b1 d a1 a2 b1 d/x * *1 z* d/\n"),
    "tilde": ("HOME=/h; x=~/y; echo ~ ~/a '~' a~ $x", "/h /h/a ~ a~ /h/y\n"),
    "loops": (
        "for i in 1 2; do printf $i; done; while [ $i -lt 4 ]; do i=$((i+1)); printf $i; done\n"
        "until true; do echo no; done; set a b; for i; do printf $i; done", "1234ab"),
    "break_and_continue": (
        "for i in 1 2 3; do for j in a b; do [ $i = 1 ] && continue 2; [ $i = 3 ] && break 2\n"
        "echo $i$j; done; done", "2a\n2b\n"),
    "if": ("for i in 1 2 3; do if [ $i = 1 ]; then echo a; elif [ $i = 2 ]; then echo b\n"
           "else echo c; fi; done", "a\nb\nc\n"),
    "case": ("for w in ab '*' z; do case $w in x|a*) echo 1;; ('*') echo 2;; *) echo 3; esac; done",
             "1\n2\n3\n"),
    "subshells": ("x=1; (x=2; exit 4); echo $? $x; { x=3; }; echo $x", "4 1\n3\n"),
    "functions": (
        "f() { local x=$1; [ $x = 0 ] && return 7; f $((x-1)); echo $x $?; }; x=o; f 2; echo $x",
        "1 7\n2 0\no\n"),
    "function_redefined_while_running": (
        "f() { eval 'f() { echo b; }'; echo a; }\nf\nf", "a\nb\n"),
    "scripts": (
        "printf '#!/bin/sh\\necho $0 $1' >s; echo 'echo plain' >t; chmod +x s t; ./s a; ./t\n"
        "echo 'v=1; return 5; v=2' >u; . ./u; echo $? $v; sh -c 'echo $0 $1' x y",
        "./s a\nplain\n5 1\nx y\n"),
    "commands_from_a_pipe_leave_the_rest": ("printf 'read x\\nhi\\necho $x\\n' | sh", "hi\n"),
    "background": (
        "(exit 3) & wait $!; echo $?; sleep 99 & kill $!; wait $!; echo $?", "3\n143\n"),
    "traps": (
        "trap 'echo end $?' EXIT; trap 'echo usr1' USR1; kill -USR1 $$; (echo sub); true",
        "usr1\nsub\nend 0\n"),
    "a_trap_interrupts_wait": (
        "sleep 99 & s=$!; trap : USR1; while kill -USR1 $$; do sleep 0.01; done & k=$!\n"
        "wait $s; echo $?; kill $s $k", "138\n"),
    "errexit": ("(set -e; false || :; ! :; false && :; if false; then :; fi; echo a; false\n"
                "echo b); echo $?", "a\n1\n"),
    "read": (
        r'''printf ' a b\\ c  d \nx\\y\nend' | { read p q; read -r r; read s; '''
        r'''printf '[%s]' "$p" "$q" "$r" "$s" $?; }''', "[a][b c  d][x\\y][end][1]"),
    "read_times_out": (
        "{ sleep 99 & echo $!; } | { read p; read -t 0.01 x; echo $?; kill $p; }", "142\n"),
    "test": (
        "touch f; t() { test \"$@\"; printf $?; }; t; t a; t -f f; t -d f; t -s f; t 2 -lt 10\n"
        "t ! a = b; t '(' a -a '' ')' -o -z ''; t ! = !; t a -eq 1 2>/dev/null", "1001100002"),
    "printf": (r"printf '%-3s|%03d|%x|%c|%.2s|%b|%%\101\n' a 7 255 xy abc 'x\ty'; printf '%s,' 1 2",
               "a  |007|ff|x|ab|x\ty|%A\n1,2,"),
    "echo": (r"echo -n a; echo -e 'b\tc\x41\0102'; echo 'd\n' -n; echo -e 'e\cf'",
             "ab\tcAB\nd\\n -n\ne"),
    "cd_keeps_the_way_it_came": (
        "mkdir -p a/b; ln -s a/b l; top=$PWD; cd l; p=$(pwd -P); echo ${PWD#$top} ${p#$top}\n"
        "cd ..; cd - >/dev/null; echo ${PWD#$top}", "/l /a/b\n/l\n"),
    "type": ("f() { :; }; type f cd if cat; command -v nothing; echo $?",
             "f is a function\ncd is a builtin\nif is a reserved word\ncat is /bin/cat\n1\n"),
}

# name: (script, status, part of the message)
FAILURES = {
    "unknown_command": ("nothing", 127, "/tmp/case:1: nothing: command not found"),
    "directory_as_command": ("/tmp", 126, "Is a directory"),
    "missing_input": ("\ncat <nothing", 1, "/tmp/case:2: nothing: No such file or directory"),
    "open_quote": ("echo 'a", 2, "missing closing '"),
    "open_if": ("if true; then :", 2, "expecting fi"),
    "stray_keyword": ("done", 2, "unexpected 'done'"),
    "empty_pipeline_stage": ("echo | | cat", 2, "unexpected '|'"),
    "bad_substitution": ("echo ${a b}", 2, "bad substitution"),
    "division_by_zero": ("echo $((1/0)); true", 2, "division by zero"),
    "required_variable": ("echo ${u:?give u}; true", 2, "u: give u"),
    "unset_variable": ("set -u; echo $u; true", 2, "u: is not set"),
    "read_only_variable": ("readonly r=1; r=2; true", 2, "r: is read-only"),
    "deep_subshells": ("(" * 1000, 2, "nested too deeply"),
    "deep_substitutions": ("echo " + '"${a-$(' * 300, 2, "nested too deeply"),
    "deep_arithmetic": ("echo $((" + "(" * 500 + "1" + ")" * 500 + "))", 2, "nested too deeply"),
    "endless_recursion": ("f() { f; f; }; f", 2, "nested too deeply"),
    "endless_eval": ("x='eval $x'; eval $x", 2, "nested too deeply"),
}


def run_script(guest, script):
    guest.write_file("/tmp/case", script)
    return guest.run("(rm -rf /tmp/empty; mkdir /tmp/empty; cd /tmp/empty; sh /tmp/case)")


@pytest.mark.parametrize("name", SCRIPTS)
def test_script(guest, name):
    script, output = SCRIPTS[name]
    assert run_script(guest, script) == (output, 0)


@pytest.mark.parametrize("name", FAILURES)
def test_failure_gets_a_message(guest, name):
    script, status, message = FAILURES[name]
    result = run_script(guest, script)
    assert message in result.output
    assert result.status == status


def test_the_prompt_survives_errors(guest):
    for line in "fi", "echo ${u?}", "exec nothing", "f() { f; }; f; unset -f f":
        assert guest.run(line).status != 0
    assert guest.check("unset -f f; echo alive") == "alive\n"


def test_help_shows_a_first_trace(guest):
    assert "echo 1 > events/syscalls/sys_enter_openat/enable" in guest.check("help")


@pytest.mark.parametrize("command", [
    "sh -c 'echo ready; exec sleep 99'",
    "{ echo ready; sleep 99; } | cat",
    "echo ready; while :; do :; done",
    "echo ready; while :; do /bin/true; done",
    "x=$(echo ready >&2; exec sleep 99)",
    "echo ready; read x",
])
def test_ctrl_c_abandons_the_line(guest, command):
    guest.start(command + "; echo survived")
    guest.expect("ready\r\n")
    guest.send(CTRL_C)
    result = guest.finish()
    assert "survived" not in result.output
    assert result.status == 130


def test_a_job_is_stopped_and_resumed(guest):
    guest.start("cat | grep -n .")
    guest.send("a\n")
    guest.expect("1:a\r\n")
    guest.send(CTRL_Z)
    stopped = guest.finish()
    assert re.search(r"\[1\]\+ Stopped +cat \| grep -n \.\n", stopped.output)
    assert stopped.status == 148

    guest.start("fg")
    guest.expect(r"grep -n \.\r\n")
    guest.send("b\n" + CTRL_D)
    assert "2:b\n" in guest.finish().output
    assert guest.check("jobs") == ""


def test_a_background_job_is_listed_and_killed(guest):
    assert re.fullmatch(r"\[1\] \d+\n", guest.check("sleep 99 &"))
    assert re.fullmatch(r"\[1\]\+ Running +sleep 99\n", guest.check("jobs"))
    assert guest.check('[ "$(jobs -p)" = $! ] && echo same') == "same\n"
    assert guest.run("kill -STOP %1; while [ \"$s\" != 147 ]; do wait %1; s=$?; done").status == 0
    assert "sleep 99 &" in guest.check("bg")
    assert guest.run("kill %1; wait %1").status == 143
    assert "no such job" in guest.run("fg").output


def test_a_background_job_that_reads_the_terminal_is_stopped(guest):
    assert guest.run("cat & wait $!").status == 149
    assert guest.run("kill %cat; wait %cat").status == 143


def test_init_reaps_orphans(guest):
    guest.check("orphan=$(sleep 0.01 & echo $!)")
    assert guest.run("while [ -d /proc/$orphan ]; do sleep 0.01; done").status == 0


def test_init_greets_and_powers_off_when_the_shell_ends(boot):
    guest = boot(tools=False)
    assert "`help`" in guest.log
    assert guest.log.endswith("tracekern:/root# ")
    guest.send(CTRL_D)
    assert guest.wait_for_exit() == 0


@pytest.mark.parametrize("command", [
    "echo NAME > set_event",
    "printf '%s\\n' NAME >> /sys/kernel/debug/tracing/set_event",
    "{ cd /; echo NAME; } > set_event",
    "exec 3>> set_event; echo NAME >&3",
    "/bin/echo NAME > set_event",
    "echo NAME | cat > set_event",
    "echo NAME | tee set_event > /dev/null",
    "echo NAME > /tmp/name; cp /tmp/name set_event",
])
def test_a_refused_write_shows_its_own_cause(guest, command):
    guest.run(f"echo stale_name > {TRACING}/set_event")
    result = guest.run(f"(cd {TRACING}; {command.replace('NAME', 'fresh_name')})")
    assert re.fullmatch(r".*: Invalid argument\n.*: error: .+\n  Command: fresh_name\n +\^\n",
                        result.output)
    assert result.status == 1


def test_another_failure_shows_no_stale_cause(guest):
    guest.run(f"echo stale_name > {TRACING}/set_event")
    assert guest.run(f"grep x /dev/null > {TRACING}/set_event") == ("", 1)


@pytest.mark.parametrize("command", ["echo a b c", "printf '%s\\n' a b c", "/bin/echo a b c"])
def test_output_is_one_write(guest, command):
    guest.check(f"echo > {TRACING}/trace; {command} > {TRACING}/trace_marker")
    assert guest.check(f"grep -c tracing_mark_write {TRACING}/trace") == "1\n"
