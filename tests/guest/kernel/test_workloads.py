"""What everyday programs need: locks, places for files, and timers that can be traced."""

import re
from pathlib import Path

import pytest

from c_cases import case_names
from command import outcome, tracekern
from tracefs import in_tracefs, records


@pytest.mark.layer("posix")
@pytest.mark.parametrize("case", case_names("lock-cases"))
def test_locks(guest, case):
    assert guest.run(f"lock-cases {case}") == ("ok\n", 0)


def test_anyone_may_make_files_in_the_usual_places(guest):
    assert guest.check("ls -ld /dev/shm /var/tmp | cut -c 1-10") == "drwxrwxrwt\n" * 2


def test_env_changes_the_environment_and_runs_a_command(guest):
    assert guest.check("/usr/bin/env -i A=1 B=2 /bin/env -u A C=3") == "B=2\nC=3\n"
    assert guest.run("env nothing") == ("env: nothing: No such file or directory\n", 127)


def timer_story(guest, command, function):
    """The events of the first timer that starts with this function."""
    texts = [each.text for each in records(in_tracefs(guest, f"""echo >trace
        echo 'timer:*' >set_event; {command}; echo >set_event; cat trace"""))]
    start = next(text for text in texts if re.match(f"hrtimer_start: .*={function} ", text))
    timer = start.split()[1]
    return "\n".join(text.replace(f" {timer}", "") for text in texts if timer in text)


def test_timer_events_follow_a_sleep(guest):
    story = re.fullmatch(
        r"hrtimer_init: clockid=CLOCK_(?:MONOTONIC|REALTIME) mode=REL\n"
        r"hrtimer_start: function=hrtimer_wakeup expires=(\d+) softexpires=\1 mode=REL"
        r" was_armed=0\n"
        r"hrtimer_cancel:\n"
        r"hrtimer_expire_entry: function=hrtimer_wakeup now=(\d+)\n"
        r"hrtimer_expire_exit:", timer_story(guest, "/bin/sleep 0.3", "hrtimer_wakeup"))
    assert int(story[2]) >= int(story[1])


@pytest.mark.layer("posix")
def test_timer_events_give_an_absolute_real_time_as_it_was_asked_for(guest):
    now = int(guest.check_busybox("date +%s"))
    story = timer_story(guest, "timer-cases absolute-times-follow-the-clock", "posix_timer_fn")
    assert story.startswith("hrtimer_init: clockid=CLOCK_REALTIME mode=ABS\n")
    expires, fired = map(int, re.search(r" expires=(\d+) .* now=(\d+)", story, re.S).groups())
    assert (now + 3600) * 10**9 <= expires <= fired


def test_a_timer_that_is_stopped_is_cancelled_once_and_does_not_expire(guest):
    story = timer_story(guest, "/bin/timeout 1000 true", "it_real_fn")
    assert re.findall(r"^\w+", story[story.index("hrtimer_start"):], re.M) == [
        "hrtimer_start", "hrtimer_cancel"]


@pytest.mark.layer("posix", "net")
def test_asyncio_and_sqlite_run_under_the_hosts_python():
    script = Path(__file__).with_name("programs") / "everyday.py"
    result = tracekern("exec", "--with", "/usr/bin/python3", "--copy", script, "./everyday.py")
    assert outcome(result) == (0, b"delete 50\nwal 50\nsleep over\npair 500000\nserver 500000\n"
                                  b"subprocess echo 0\nexecutor 45\n", b"")
