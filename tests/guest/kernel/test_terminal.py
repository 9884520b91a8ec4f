"""The terminal on the serial console. The guest's side is programs/terminal-cases.c."""

import pytest

READY = r"ready\r\n"
CTRL_D = "\x04"
ERASE = "\x7f"


def run_with_keys(guest, case, *keystrokes):
    guest.start(f"terminal-cases {case}")
    for keys in keystrokes:
        guest.expect(READY)
        guest.send(keys)
    return guest.finish()


@pytest.mark.parametrize("keys, reads", [
    ("one\rtwo\n", "one\n|two\n|"),
    (f"part{CTRL_D}", "part|"),
    (f"ab{ERASE}c\r{ERASE}d\r", "ac\n|d\n|"),
    (f"grö{ERASE}oss\r", "gross\n|"),
    ("wrong\x15right\r", "right\n|"),
    ("one two  \x17three\r", "one three\n|"),
    ("a\x16\x03b\r", "a\x03b\n|"),
    ("x" * 5000 + "\rnext\r", "x" * 4095 + "\n|next\n|"),
    ("0123456789\r" * 1000, "0123456789\n|" * 1000),
], ids=["lines", "ctrl-d", "erase", "erase-utf8", "ctrl-u", "ctrl-w", "ctrl-v", "long", "paste"])
def test_canonical_editing(guest, keys, reads):
    result = run_with_keys(guest, "lines", keys + CTRL_D)
    assert result.output.split("read:")[1] == reads + "ok\n"


def test_erasing_undoes_the_echo(guest):
    guest.start("terminal-cases lines")
    guest.expect(READY)
    guest.send(f"a\x01\t{ERASE * 3}\r{CTRL_D}")
    assert guest.finish().status == 0
    assert b"a^A\t" + b"\b" * 5 + b"\b \b" * 3 + b"\r\n" in guest.raw_log


@pytest.mark.layer("posix", only=["other-session"])
@pytest.mark.parametrize("case, keystrokes", [
    ("raw-minimum", [f"\x03\r{ERASE}{CTRL_D}z"]),
    ("raw-timers", ["a"]),
    ("paste", [bytes(i % 251 for i in range(30000))]),
    ("typed-ahead", [f"one\rtwo\r{CTRL_D}"]),
    ("flush", ["x"]),
    ("stopped-output", ["\x13"]),
    ("background", []),
    ("other-session", []),
    ("window-size", []),
], ids=lambda value: value if isinstance(value, str) else "")
def test_modes_and_job_control(guest, case, keystrokes):
    assert run_with_keys(guest, case, *keystrokes) == ("ok\n", 0)


def test_signal_keys_reach_the_foreground_and_discard_the_line(guest):
    result = run_with_keys(guest, "signal-keys", "lost\x03", "\x1c", "\x1a", "kept\r")
    assert result == ("kept\nok\n", 0)


def test_terminal_knows_its_name(guest):
    assert guest.check("busybox tty") == "/dev/console\n"


def test_ctrl_c_ends_a_flood_of_output(guest):
    guest.start("busybox yes")
    guest.expect(r"y\r\n")
    guest.send("\x03")
    assert guest.finish().status == 130


def test_exit_of_the_session_leader_hangs_up_the_foreground(boot):
    guest = boot()
    guest.start("terminal-cases hang-up")
    assert guest.expect(r"\n") == "ok\n"


def test_input_typed_during_boot_is_kept(boot):
    # Without graphics the BIOS would take the first keys for its own serial console.
    guest = boot(wait=False, qemu_arguments=["-machine", "graphics=on"])
    guest.send("".join(f"echo early-{i} >> /tmp/log\n" for i in range(300)) + "wc -l /tmp/log\n")
    assert guest.expect(r"\d+ /tmp/log\r").split()[-2] == "300"


def test_output_is_complete_before_power_off(boot):
    guest = boot()
    guest.start("busybox seq 5000; poweroff")
    assert guest.wait_for_exit() == 0
    assert "".join(f"{i}\n" for i in range(1, 5001)) in guest.log
