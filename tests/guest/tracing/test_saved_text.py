"""Control files that are written with `cat`, from text as editors save it."""

from collections.abc import Callable

import pytest
from tracefs import in_tracefs

pytestmark = pytest.mark.layer("analysis")

SIGNAL = "events/signal/signal_generate"

FORMS: dict[str, Callable[[str], str]] = {
    "clean": lambda text: text,
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "no-final-newline": str.rstrip,
    "trailing-blanks": lambda text: text.replace("\n", " \t\n"),
    "tabs": lambda text: "\t" + text.replace(" ", "\t"),
    "blank-lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "comments": lambda text: "# it\u2019s Bob's\n" + text.replace("\n", " # why\n") + "# end",
    "no-break-spaces": lambda text: text.replace(" ", "\xa0").replace("\n", "\xa0\n"),
}


def case(file: str, text: str, undo: str, *layers: str) -> object:
    return pytest.param(file, text, undo, id=file.rpartition("/")[2],
                        marks=pytest.mark.layer(*layers))


@pytest.mark.parametrize("file, text, undo", [
    case("set_event", "task:task_rename signal_deliver\ntask_newtask\n", ""),
    case("set_event_pid", "1 22\n333\n", ""),
    case("trace_options", "nooverwrite\n", "overwrite"),
    case("tracing_on", "0\n", "1"),
    case("trace_clock", "global\n", "local"),
    case(f"{SIGNAL}/filter", 'sig == 10 &&\ncomm == "cat"\n', "0"),
    case(f"{SIGNAL}/trigger", 'hist:keys=sig if comm == "cat"\n', ""),
    case("synthetic_events", "one u64 a; char b[8]\ntwo int c\n", ""),
    case("dynamic_events", "s:one u64 a; char b[8]\ns:two int c\n", ""),
    case("kprobe_events", "p:one vfs_read n=$arg3\nr:two vfs_read\n", "", "probes"),
    case("uprobe_events", "p:one /bin/sh:0x10 n=%di\nr:two /bin/sh:0x20\n", "", "probes"),
    case("set_ftrace_filter", "vfs_read vfs_write\nschedule\n", "", "functions"),
])
def test_each_form_means_what_the_clean_one_does(guest, file, text, undo):
    forms = {name: form(text).encode() for name, form in FORMS.items()}
    forms["utf-16"] = text.encode("utf-16")
    escaped = ["".join(f"\\x{byte:02x}" for byte in form) for form in forms.values()]
    guest.write_file("/tmp/forms", "\n".join(escaped) + "\n")
    before, *results, refused, log = in_tracefs(guest, f"""
        show() {{ echo $(tr '\\r' ' ' <{file}) @; }}; set -f; show
        while read -r form; do
            printf "$form" >/tmp/form; cat /tmp/form 2>&- >{file}; show; echo {undo} 2>&- >{file}
        done </tmp/forms; cat error_log""").split("@\n")
    assert dict(zip(FORMS, results)) == dict.fromkeys(FORMS, results[0])
    assert results[0] != before == refused and "The text is UTF-16" in log


@pytest.mark.parametrize("quotes", ["\u201c\u201d", "\u2018\u2019", "\u201e\u201c"])
def test_a_typographic_quote_is_named(guest, quotes):
    guest.write_file("/tmp/form", "comm == {}cat{}\n".format(*quotes))
    cause, command, caret = in_tracefs(
        guest, f"cat /tmp/form 2>&- >{SIGNAL}/filter; tail -n 3 error_log").splitlines()
    assert "A typographic quote" in cause and caret.index("^") == command.index(quotes[0])


@pytest.mark.parametrize("file, text, cause", [
    (f"{SIGNAL}/trigger", r"printf 'hist:keys=sig\nhist:keys=pid\n'", "takes one trigger"),
    (f"{SIGNAL}/trigger", r"printf 'traceoff if sig == 1\n\nstacktrace\n'", "takes one trigger"),
    ("set_event_pid", "seq 10000 30000", "this one is cut"),
], ids=range(3))
def test_a_file_that_is_more_than_one_command_is_refused(guest, file, text, cause):
    log = in_tracefs(guest, f"""{text} >/tmp/form; /bin/cat /tmp/form 2>&- >{file}
        grep -v '^#' {file}; head -n 1 error_log""")
    assert cause in log.splitlines()[0]


def test_a_quoted_string_stays_as_it_is(guest):
    guest.write_file("/tmp/form", text := 'comm == "a #\xa0\u2019"\n')
    assert in_tracefs(guest, f"""cd {SIGNAL}; cat /tmp/form >filter; cat filter
        echo 0 >filter""") == text
