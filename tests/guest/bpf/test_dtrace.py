"""The built-in dtrace."""

import re

import pytest

pytestmark = pytest.mark.layer("net")

PING = "ping -c 3 -i 0.01 127.0.0.1"
KILLS = "-c 'sh -c \"kill -URG $$; kill -WINCH $$; kill -URG $$\"'"  # signals 23, 28 and 23


def quiet(guest, script, options=""):
    return guest.check(f"dtrace -qn '{script}' {options}")


def begin(guest, statements, options=""):
    return quiet(guest, f"BEGIN {{ {statements}; exit(0) }}", options)


def test_listing_has_every_tracepoint(guest):
    head, *rows = guest.check("dtrace -l -P perf").splitlines()
    assert head == "   ID   PROVIDER            MODULE                          FUNCTION NAME"
    events = guest.check("grep -v syscalls: /sys/kernel/tracing/available_events").split()
    assert {row.split()[2] for row in rows} >= {event.split(":")[1] for event in events}
    assert {row.split()[1] for row in rows} == {"perf"}


def test_an_address_is_named_by_what_was_mapped_when_it_was_seen(guest):
    guest.check("cp /bin/sh /tmp/before; cp /bin/sh /tmp/after")
    guest.write_file("/tmp/steps", """kill -0 $$; (kill -0 $$)
        exec /tmp/after -c 'kill -0 $$; exec /tmp/before -c "kill -0 $$"'""")
    output = quiet(guest, "syscall::kill:entry /pid == $target/ { @[umod(ucaller)] = count() } "
                   "syscall::kill:entry /ppid == $target/ { umod(ucaller) }",
                   "-c '/tmp/before /tmp/steps'")
    assert output.split() == ["before", "after", "1", "before", "2"]


def test_progenyof_gives_no_answer_that_it_has_not_found(guest):
    guest.write_file("/tmp/deep", "down() { if [ $1 = 0 ]; then kill -0 $$; "
                     "else (down $(($1 - 1)); :); fi; }; down 3; down 40")
    output = quiet(guest,
                   "syscall::kill:entry { @[progenyof($target), progenyof(30000)] = count() }",
                   "-c 'sh /tmp/deep' 2>&1")
    assert output.count("more than 32 ancestors") == 1 and output.split()[-3:] == ["1", "0", "1"]


def test_stacks_are_keys_with_names(guest):
    output = guest.check(
        f"dtrace -n 'perf:::netif_receive_skb {{ @c[stack()] = count(); }}' -c '{PING}'")
    assert re.search(r"^ {14}kernel`syscall_dispatch\+0x\w+$", output, re.M)
    assert sum(map(int, re.findall(r"^ {16}(\d)$", output, re.M))) == 6


def test_opens_are_printed_in_columns(guest):
    output = guest.check("dtrace -n 'syscall::openat:entry { printf(\"%s %s\\n\", execname, "
                         "copyinstr(arg1)); }' -c 'cat /dev/null'")
    assert output.startswith("dtrace: description 'syscall::openat:entry ' matched 1 probe\n"
                             "CPU     ID                    FUNCTION:NAME\n")
    assert re.findall(r"^  \d [ \d]{6} {21}openat:entry (.*)", output, re.M) == ["cat /dev/null"]


def test_ctrl_c_runs_end_and_prints_aggregations(guest):
    guest.start("dtrace -n 'BEGIN { @ = sum(7) } END'")
    guest.expect("matched 2 probes")
    guest.send("\x03")
    output, status = guest.finish()
    assert output.endswith(f":END \n\n\n{7:17}\n") and status == 0


def test_script_file_exits_with_its_status(guest):
    guest.write_file("/tmp/a.d", "#pragma D option quiet\n/* first */ BEGIN { trace(1) }\n"
                     "BEGIN { exit(3) } BEGIN { trace(2) } END { printf(\"e\\n\") }")
    assert guest.run("dtrace -s /tmp/a.d") == ("1e\n", 3)


@pytest.mark.parametrize("expression, value", [
    ("1 + 2 * 3 - (4 | 1) % 3", 5), ("-7 / 2 * 10 + -7 % 2", -31), ("-7 / 2u", 2**31 - 4),
    ("-1 < 1u", 0), ("-1L < 1u", 1), ("-8 >> 1", -4), ("0xffffffff + 1", 0), ("~0ul >> 63", 1),
    ("1L << 40 ^ 6 & 3", 2**40 + 2), ("(char)200 + (unsigned char)-1", 199),
    ("0 ? 1u : -1", 2**32 - 1), ("(0 && 1 / arg0) + (2 || 1 / arg0) + (1 ^^ 2) + !5", 1),
    ('(execname == "dtrace") + (execname != "dtrac") + (probename == "BEGINS")', 2),
    ("(x = 5) + x++ + (x <<= 1) + (this->y -= 2)", 20), ("pid == $pid && tid == pid", 1),
])
def test_expressions_follow_c(guest, expression, value):
    assert begin(guest, f'printf("%d\\n", {expression})') == f"{value}\n"


def test_printf_has_flags_and_widths(guest):
    output = begin(guest, 'printf("%-3d|%04x|%x|%5.2s|%c%%\\n", 1, 255, -1, "abc", 65)')
    assert output == "1  |00ff|ffffffff|   ab|A%\n"


def test_aggregators(guest):
    statements = "; ".join(f"@{name} = {name}({value})" for name in ("sum", "min", "max", "avg")
                           for value in (-3, -10, -2))
    assert begin(guest, statements).split() == ["-15", "-10", "-2", "-5"]


def test_rows_are_sorted_by_value_then_keys(guest):
    output = begin(guest, '@["a", 1] = sum(9); @["longer one", -2] = sum(3); @["b", 3] = sum(3)')
    rows = [("b", 3, 3), ("longer one", -2, 3), ("a", 1, 9)]
    assert output == "\n" + "".join(f"  {a:50} {b:16} {c:16}\n" for a, b, c in rows)


def test_quantize_draws_bars(guest):
    output = begin(guest, "; ".join(f"@ = quantize({value})" for value in (-1, 2, 3, 4)))
    counts = {-2: 0, -1: 1, 0: 0, 1: 0, 2: 2, 4: 1, 8: 0}
    assert output.strip("\n").split("\n") == [
        "           value  ------------- Distribution ------------- count    ",
        *(f"{value:16} |{'@' * 10 * count:40} {count:<9}" for value, count in counts.items())]


@pytest.mark.parametrize("calls", ["kill", ""])
def test_thread_variables_join_entry_and_return(guest, calls):
    output = quiet(guest, f'syscall::{calls}:entry /probefunc == "kill"/ {{ self->s = arg1 }} '
                   f"syscall::{calls}:return /self->s/ {{ @[probefunc, self->s, arg0] = count(); "
                   "self->s = 0 }", KILLS)
    assert output.split() == "kill 28 0 1 kill 23 0 2".split()


def test_raw_arguments_beyond_the_last_are_zero(guest):
    output = quiet(guest, "perf:::signal_gen* /pid == $target && arg0 != 17/ "
                   "{ @[arg0, arg11] = count() }", KILLS)
    assert output.split() == "28 0 1 23 0 2".split()


def test_profile_fires_on_all_cpus_and_tick_on_one(guest):
    output = quiet(guest, "profile-997 { seen |= 1 << cpu } tick-5ms { @[cpu] = max(timestamp > 0)"
                   " } tick-5ms /++n > 3 && seen == 3/ { exit(0) }")
    assert output.split() == ["0", "1"]


def test_own_output_is_not_traced(guest):
    output = quiet(guest, 'BEGIN { printf("once\\n") } syscall:::, perf:::sys_e* /pid == $pid/ '
                   "{ trace(1) } tick-250ms { exit(0) }")
    assert output == "once\n"


def test_fault_abandons_only_its_clause(guest):
    output = quiet(guest, 'BEGIN { trace(1); copyinstr(8) } BEGIN { 1 / arg0 } BEGIN { exit(0) }')
    error = "dtrace: error on probe ID 1 (dtrace:::BEGIN):"
    assert output == (f"{error} invalid address (0x8) at line 1, column 19\n"
                      f"{error} divide-by-zero at line 1, column 44\n")


def test_a_copy_is_whole_or_an_error_unless_it_is_a_string(guest):
    guest.write_file("/tmp/long", "x" * 2000)
    output = quiet(guest, "syscall::write:entry /pid == $target/ { this->p = copyin(arg1, arg2) } "
                   "syscall::write:entry /pid == $target/ { this->p = alloca(arg2) } "
                   "syscall::write:entry /pid == $target/ "
                   "{ trace(strlen(stringof(copyin(arg1, arg2)))) }",
                   "-c 'cp /tmp/long /tmp/copy'")
    assert output.count("out of scratch space") == 2 and output.split()[-1] == "255"


def test_full_aggregation_is_reported(guest):
    output = begin(guest, "@[1] = count(); @[2] = count(); @[3] = count()", "-x aggentries=1")
    assert "dtrace: 2 aggregation drops" in output


def test_full_buffer_is_reported(guest):
    clause = 'BEGIN { printf("%s%s%s%s%s%s%s%s\\n", s, s, s, s, s, s, s, s) } '
    output = quiet(guest, f'BEGIN {{ s = "x" }} {clause * 5} BEGIN {{ exit(0) }}', "-x bufsize=8k")
    assert output.count("xxxxxxxx\n") == 3 and "dtrace: 2 drops" in output


@pytest.mark.parametrize("value, drops", [(1, True), (0, False)])
def test_assigning_zero_makes_room_for_another_thread(guest, value, drops):
    output = quiet(guest, f"BEGIN {{ self->x = 1; self->x = {value} }} "
                   "syscall::kill:entry { self->x = 1 }", f"-x dynvarentries=1 {KILLS}")
    assert ("dynamic variable drop" in output) == drops


@pytest.mark.parametrize("script, column, cause", [
    ("perf:::nothing", 1, "does not match any probes"), ("tick-1x", 1, "unknown unit"),
    ("END { 1 +; }", 10, "expected an expression"), ('END { "a }', 7, "closing quote"),
    ("END { trace(y) }", 13, "unknown variable y"), ("END { f() }", 7, "unknown function"),
    ("END /execname == 1/", 15, "cannot compare"), ("END { pid = 1 }", 7, "can be assigned"),
    ('END { printf("%s", 1) }', 20, "cannot print"), ("END { exit() }", 7, "too few"),
    ("END { @ = count(); @ = sum(1) }", 24, "already aggregates"),
    ("END { @[1] = count(); @ = count() }", 23, "had 1 key"), ("END { $target }", 7, "-c"),
    ("END { " + "~" * 120 + "1 }", 106, "nested too deeply"),
    ("io:::start", 1, "no provider io"), ("END { speculation() }", 7, "speculation is not supp"),
    ("#pragma D option bufpolicy=ring", 18, "'bufpolicy' is not supported"),
    ("END { curthread->t_pri }", 18, "task_struct has no member t_pri"),
    ("END { args[0] }", 7, "END has no args[0]"), ("END { $1 }", 7, "$1 is not given"),
    ("END { printa(@a) }", 7, "nothing assigns it"), ('END { system("") }', 7, "needs -w"),
])
def test_mistake_gets_its_place_and_cause(guest, script, column, cause):
    output, status = guest.run(f"dtrace -n '{script}'")
    message, line, caret = output.splitlines()
    assert status == 1 and message.startswith(f"dtrace: line 1, column {column}: ")
    assert cause in message and (line, caret) == (f"  {script}", " " * (column + 1) + "^")


def test_string_functions(guest):
    cases = {
        'strjoin("ab", execname)': "abdtrace", 'substr("abcdef", 2)': "cdef",
        'substr("abcdef", -4, 2)': "cd", 'substr("abcdef", 1, -2)': "bcd", 'substr("ab", 5)': "",
        'strstr("a long haystack", "haystack")': "haystack", 'strchr("a.b.c", 46)': ".b.c",
        'basename("/usr/lib//")': "lib", 'basename("/")': "/", 'dirname("/usr//lib/")': "/usr",
        'dirname("lib")': ".", 'dirname("/lib")': "/", 'toupper("`az{@1")': "`AZ{@1",
        'tolower("@AZ[")': "@az[", "lltostr(0)": "0", "lltostr(1L << 63)": str(-2**63),
        'strlen("abc")': "3", 'index("abab", "b")': "1", 'index("abab", "b", 2)': "3",
        'rindex("abab", "ab")': "2", 'index("ab", "abc")': "-1", "execname[1]": "116",
        '"ab" < "b" && "abcdefghj" > "abcdefghi"': "1", "htonl(0x01020304)": str(0x04030201),
    }
    output = begin(guest, "; ".join(f'trace({call}); trace("\\n")' for call in cases))
    assert dict(zip(cases, output.splitlines())) == cases


def test_arrays_and_declared_types(guest):
    output = quiet(guest, "uint8_t small; self string name[int]; BEGIN { small = 255; "
                   'a["x", 1] = 5; a[execname, i++] += 2; self->name[3] = "three"; '
                   'printf("%d ", small++); printf("%d %d %d %d %d %s %s.", small, a["x", 1], '
                   'a["dtrace", 0], a["x", 2], i, self->name[3], self->name[4]); exit(0) }')
    assert output == "255 0 5 2 0 1 three ."


def test_actions_see_exactly_what_came_before_them(guest):
    show = 'printa("%s=%@d,%@d ", @a, @b); trace("| ")'
    output = begin(guest, f'@a["x"] = sum(8); @a["y"] = sum(2); @b["z"] = max(4); {show}; '
                   f'trunc(@a, 1); clear(@b); @a["x"] = sum(2); normalize(@a, 5); {show}; '
                   f'trunc(@a); denormalize(@a); @a["w"] = sum(7); @b["z"] = max(-1); {show}')
    assert output == "z=0,4 y=2,0 x=8,0 | z=0,0 x=2,0 | z=0,-1 w=7,0 | "


def test_deviation_of_large_values(guest):
    assert begin(guest, "@ = stddev(3L << 40); @ = stddev(-5L << 40)").split() == [str(4 << 40)]


def test_macro_arguments(guest):
    script = 'printf("%d %s %s %d%s.", $1 + 1, $$2, $3, $4, $$5)'
    assert begin(guest, script, "-x defaultargs -- -3 7 execname") == "-2 7 dtrace 0."
    assert guest.run("dtrace -n BEGIN a") == (
        "dtrace: extra argument 'a': the script has no $1\n", 1)


def test_raise_signals_the_current_process(guest):
    output = guest.check("dtrace -wn 'syscall::nanosleep:entry /pid == $target/ "
                         "{ raise(SIGTERM) }' -c 'sleep 1000'")
    assert "terminated by signal 15" in output


def test_only_copies_can_be_written(guest):
    output = quiet(guest, "BEGIN { this->p = (int *)alloca(8); this->p[1] = 7; trace(this->p[1]) } "
                   "BEGIN { curthread->pid = 0 } BEGIN { this->p[9] = 0 } BEGIN { exit(0) }")
    assert output.startswith("7") and output.count("invalid address") == 2
