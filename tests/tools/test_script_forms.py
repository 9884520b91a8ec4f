"""Scripts as editors save them: with byte order marks and carriage returns."""

import codecs
import re

import pytest

from command import assert_one_line, outcome, tracekern

SHELL = '''#!/bin/sh -e
# a comment
for word in a \\
    "b
c"
do
    cat <<END
$word
END
done
'''
D = '''#!/bin/dtrace -qs
#pragma D option quiet
BEGIN
{
    printf("a\\nb\\nc\\n"); // a comment
    exit(0);
}
'''
OUTPUT = "a\nb\nc\n"

FORMS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "notepad": lambda text: text.rstrip().replace("\n", "\r\n").encode("utf-8-sig"),
}


@pytest.mark.layer("bpf")
@pytest.mark.parametrize("form", FORMS)
def test_a_script_runs_as_its_clean_form_does(guest, form):
    guest.write_file("/tmp/s", FORMS[form](SHELL))
    guest.write_file("/tmp/d", FORMS[form](D))
    for command in ("/tmp/s", "sh /tmp/s", "(. /tmp/s)", "sh </tmp/s", 'sh -c "$(cat /tmp/s)"',
                    "/tmp/d", "dtrace -s /tmp/d"):
        assert guest.run(command) == (OUTPUT, 0), command


def test_exec_and_init_take_such_scripts(boot):
    assert outcome(tracekern("exec", FORMS["notepad"](SHELL).decode())) == (0, OUTPUT.encode(), b"")
    guest = boot(files={"/init": FORMS["notepad"](SHELL + "poweroff")}, wait=False)
    assert guest.wait_for_exit() == 0 and guest.log.endswith(OUTPUT)


def test_run_types_such_a_script():
    result = tracekern("run", input=FORMS["notepad"]("echo a \\\n  b | wc -w\nwc -l\nx\ny\n"))
    assert re.findall(rb"^ *(\d+)\r$", result.stdout, re.MULTILINE) == [b"2", b"2"]
    result = tracekern("run", input="true\n".encode("utf-16"))
    assert result.returncode == 2 and b"UTF-16's byte order mark" in result.stderr


def test_options_may_come_from_such_a_file(folder):
    result = tracekern("record", "--append", "\ufefftrace_buf_size=64K\r\nx=y\r", "-e",
                       "\ufeffsignal\r", "--", "cat /proc/cmdline")
    assert (result.returncode, result.stdout) == (0, b"quiet trace_buf_size=64K x=y\n")
    assert_one_line(tracekern("exec", "--copy", "a\r", "true"), 125, r"a\r: No such file")


def test_a_carriage_return_that_is_meant_stays(guest):
    guest.write_file("/tmp/s", "printf 'a\r\nb\r' | wc -c\nprintf a\rb | wc -c\n")
    assert guest.run("sh /tmp/s") == ("5\n3\n", 0)


@pytest.mark.parametrize("script, cause", [
    ("true\ncd /tmp\r\n", "s:2: syntax error: this line ends in a carriage return"),
    ("true\necho a \\\r\nb\n", "s:2: syntax error: this line ends in a carriage return"),
    ("cat <<END\na\nEND\r\ntrue\n", "a carriage return follows the here-document's delimiter"),
    ("# a comment\recho lost\n", "a carriage return inside a comment"),
    ("true\rtrue\n", "its name holds a carriage return"),
    ("true\n\ufeffecho a\n", "its name holds a byte order mark"),
    ("echo\xa0a\n", "its name holds a no-break space"),
    ("if\xa0true; then :; fi\n", "the text has a no-break space"),
    (SHELL.encode("utf-16"), "UTF-16's byte order mark"),
    (codecs.BOM_UTF16_BE + SHELL.encode("utf-16-be"), "UTF-16's byte order mark"),
], ids=range(10))
def test_the_shell_names_what_it_cannot_mend(guest, script, cause):
    guest.write_file("/tmp/s", script)
    output, status = guest.run("/tmp/s")
    assert status and cause in output


@pytest.mark.layer("bpf")
@pytest.mark.parametrize("script, cause", [
    (D.encode("utf-16"), "UTF-16's byte order mark"),
    ("BEGIN { exit(0) }\n\ufeffEND { }\n", "a byte order mark"),
    ("BEGIN\xa0{ exit(0) }\n", "a no-break space"),
    ("BEGIN { trace(\u201ca\u201d) }\n", "a typographic quote"),
], ids=range(4))
def test_dtrace_names_what_it_cannot_mend(guest, script, cause):
    guest.write_file("/tmp/d", script)
    output, status = guest.run("dtrace -s /tmp/d")
    assert status and cause in output
