"""`tracekern decode`, on what the core's sender wrote and on what lines and terminals do to it."""

import base64
import os
import pty
import random
import re
import signal
import subprocess
import tempfile
import tracemalloc
import zlib
from contextlib import closing

import pytest

from captures import FRAME, assert_accounted, assert_survives_damage, decoded
from command import assert_one_line, counts, events_in, report, started, tracekern
from core_dist import DIVISION, PROCESS, make, make_core_dist, run
from harness import PROJECT, TIMEOUT, TORTURE
from tracekern.buffers import statistics, write_buffers
from tracekern.decode import Decoder
from tracekern.frames import CONTINUED, UNFINISHED, Kind
from tracekern.span_file import SpanFile

SEED = int(os.environ.get("TRACEKERN_SEED", 1))
WRITTEN = 2 * 3000  # by frames/sender.c
MAIN = PROCESS + """
int send_everything(bool only_legend);
void power_off(void) { call_linux(sizeof(long) == 4 ? 1 : 60, 0, NULL, 0); }
static int run(void)
{
    char input = 0;

    call_linux(sizeof(long) == 4 ? 3 : 0, 0, &input, 1);
    return send_everything(input);
}
"""
RECORD = (2).to_bytes(4, "little") + bytes(8)


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    return make_core_dist(tmp_path_factory.mktemp("build"))


@pytest.fixture(scope="module")
def senders(dist, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sender")
    (folder / "events.h").write_text("#include <trace/text.h>\n")
    (folder / "main.c").write_text(MAIN + DIVISION)
    found = {}
    for bits, flags in (64, []), (32, ["-m32", "-march=i686"]):
        run(folder, "gcc", *flags, "-ffreestanding", "-nostdlib", "-static", "-fno-pie",
            "-DTRACE_WITH_FILTERS=0", f"-I{dist}/include", *dist.glob("src/*.c"),
            dist / "src/frames/frames.c", dist / "ready/printk.c", dist / "ready/timeline.c",
            PROJECT / "tests/tools/frames/sender.c", PROJECT / "samples/riscv/string.c", "main.c",
            "-o", f"sender{bits}")
        found[bits] = folder / f"sender{bits}"
    return found


@pytest.fixture(scope="module")
def captures(senders):
    return {bits: subprocess.check_output([sender], input=b"", timeout=TIMEOUT)
            for bits, sender in senders.items()}


@pytest.fixture(scope="module")
def capture(captures):
    return captures[64]


@pytest.fixture
def spans(tmp_path):
    with closing(SpanFile(tmp_path / "trace.dat")) as file:
        yield file


def written_by(capture, piece_size=1 << 16):
    """The trace.dat and its counts, without a process."""
    with tempfile.TemporaryFile() as file, closing(SpanFile(os.devnull)) as spans:
        decoder = Decoder(spans)
        for start in range(0, len(capture), piece_size):
            decoder.feed(capture[start:start + piece_size])
        write_buffers(file, decoder.trace.description(), [decoder.trace.buffers()])
        file.seek(0)
        return file.read(), statistics(decoder.trace.buffers().tracks())


def line(body):
    return b"{tk1:%s}\n" % base64.b64encode(
        body + zlib.crc32(body).to_bytes(4, "little")).rstrip(b"=")


def numbers(*values):
    data = bytearray()
    for value in values:
        while value >= 0x80:
            data.append(value & 0x7f | 0x80)
            value >>= 7
        data.append(value)
    return bytes(data)


def frame(kind, sequence, payload, stream=b"id"):
    return line(bytes([kind]) + stream + numbers(sequence) + payload)


@pytest.mark.parametrize("bits", [32, 64])
def test_a_panic_within_a_line_leaves_every_event_kept_or_counted(captures, tmp_path, bits):
    trace = decoded(tmp_path, captures[bits])
    assert_accounted(trace, WRITTEN)
    assert re.fullmatch(r".*: 1 frame damaged.*\n.* \([\d,]+ not sent, [1-9]\d? not captured\)\n",
                        trace.said)
    found = re.findall(r"(\S+) +\[\d+\] +([\d.]+): numbered: +number=(\d+) (\S+) <(.*)>",
                       trace.report)
    assert len(found) == trace.kept > WRITTEN * 2 // 3
    for task, time, number, symbol, text in found:
        number = int(number)
        assert (task, time, symbol, text) == (
            "task{0}-{0}".format(1 + number // 1000),
            f"{(number + 1) / 1000 + (number > 2500):.6f}", f"function{number % 700}",
            "x" * 1000 * (number % 100 == 7))


@pytest.mark.parametrize("bits", [32, 64])
def test_printk_formats_and_the_names_of_system_calls_come_too(senders, tmp_path, bits):
    trace = decoded(tmp_path, subprocess.check_output([senders[bits]], input=b"1", timeout=TIMEOUT))
    assert re.search(r'bprint: .*: "depth" is -5\n.*bputs: .*: plain\n', trace.report)
    assert re.findall(rb"\nsyscall (\d+) (\w+)", (tmp_path / "trace.dat").read_bytes()) == [
        (b"1", b"fork"), (b"2", b"sbrk")]


def test_a_quiet_kernel_describes_its_records_once_more_and_then_sends_nothing(senders, tmp_path):
    seconds = subprocess.check_output([senders[64]], input=b"1", timeout=TIMEOUT).split(b"second\n")
    assert [index for index, sent in enumerate(seconds) if sent] == [0, 2]
    trace = decoded(tmp_path, seconds[2])
    assert (trace.kept, trace.lost) == (0, 6)
    assert b"name: bputs" in (tmp_path / "trace.dat").read_bytes()


@pytest.mark.torture
def test_the_riscv_sample_is_decoded_through_damage(dist, tmp_path):
    console = make("-C", PROJECT / "samples/riscv", f"CORE={dist}", f"OUT={tmp_path}",
                   "CFLAGS=-DNUMBERED=2000 -DFRAMES=1", "run")
    assert_survives_damage(tmp_path, console.encode(), 2 * 2000)


def test_a_capture_of_the_first_version_still_decodes(tmp_path):
    capture = (PROJECT / "tests/tools/data/version1.capture").read_bytes()
    assert_accounted(decoded(tmp_path, capture), 2 * 20)


TERMINALS = {
    "LF to CRLF": lambda data: data.replace(b"\n", b"\r\n"),
    "no line ends": lambda data: data.translate(None, b"\r\n"),
    "no control characters": lambda data: data.translate(None, bytes(range(32))),
    "time stamps and colour": lambda data: data.replace(b"\n", b"\n\x1b[32m[12:00:01.5]\x1b[0m "),
    "flow control and padding": lambda data: re.sub(rb"(?s).{37}", b"\\g<0>\x13\0\x11", data),
    "wrapped at 80": lambda data: re.sub(rb".{80}", b"\\g<0>\r\n", data),
    "parity": lambda data: data.translate(bytes(
        byte | (byte.bit_count() % 2) << 7 for byte in range(256))),
    "UTF-16": lambda data: data.decode().encode("utf-16"),
    "every line twice": lambda data: re.sub(rb".*\n", rb"\g<0>\g<0>", data),
}


@pytest.mark.parametrize("terminal", TERMINALS)
def test_what_terminals_do_costs_nothing(capture, terminal):
    start = capture[:50_000]
    assert written_by(TERMINALS[terminal](start[:start.rindex(b"\n") + 1]), 101) == (
        written_by(start[:start.rindex(b"\n") + 1]))


def test_a_capture_may_start_and_end_in_the_middle(capture, tmp_path):
    trace = decoded(tmp_path, capture[len(capture) // 5:-len(capture) // 5])
    assert_accounted(trace)
    assert "lacks the kernel's first" in trace.said and "ends before" in trace.said
    assert "no format" not in trace.said and "<...>" not in trace.report


def test_records_whose_format_never_came_are_kept_and_named(tmp_path):
    trace = decoded(tmp_path, frame(Kind.RECORDS, 0, numbers(0, 0, 0, 5) + RECORD))
    assert "no format came for 1 event;" in trace.said and trace.kept == 1


def test_a_restart_ends_the_trace_and_the_advice_gives_the_next_boot(captures, tmp_path):
    first = captures[64][:100_000]
    trace = decoded(tmp_path, first + captures[32], 122)
    assert trace.report == decoded(tmp_path, first).report
    start, = re.findall(r"restarted.*tail -c \+(\d+) FILE", trace.said)
    assert int(start) - 1 == len(first) + captures[32].index(b"{")


def test_another_boot_is_noticed_even_if_its_first_frames_are_missing(tmp_path):
    trace = decoded(tmp_path, frame(Kind.RECORDS, 0, numbers(0, 0, 0, 5) + RECORD)
                    + frame(Kind.RECORDS, 9, numbers(0, 7, 7, 6) + RECORD, stream=b"ID"), 122)
    assert "restarted" in trace.said and (trace.kept, trace.lost) == (1, 0)


@pytest.mark.parametrize("data, reason", [
    (b"", "it is empty"), (random.Random(1).randbytes(100_000), "baud rate"),
    (b"login: {}\n", "text but no frames"), (b"{tk2:AAAA}\n", "version 2"),
    (b"{tk1:AAAAAAAAAAAAAAAA\n", "every frame in it is damaged")], ids=range(5))
def test_a_capture_without_frames_gets_one_line_and_no_file(tmp_path, data, reason):
    assert_one_line(tracekern("decode", "-", input=data, cwd=tmp_path), 125, reason)
    assert not os.listdir(tmp_path)


def test_the_capture_is_never_the_output(tmp_path):
    (tmp_path / "trace.dat").write_text("precious")
    assert_one_line(tracekern("decode", "trace.dat", cwd=tmp_path), 2, "would replace")
    assert_one_line(tracekern("decode", ".", cwd=tmp_path), 125, ".: Is a directory")
    assert (tmp_path / "trace.dat").read_text() == "precious"


def test_ctrl_c_keeps_what_came_from_a_terminal(capture, tmp_path):
    board, port = pty.openpty()
    subprocess.run(["stty", "raw", "-echo"], stdin=port, check=True)
    with started("decode", os.ttyname(port), cwd=tmp_path) as process, open(board, "wb") as uart:
        uart.write(capture + b"\n" * 200_000)  # More than a tty holds, so the frames were read.
        uart.flush()
        process.send_signal(signal.SIGINT)
        kept, lost = counts(process.communicate(timeout=TIMEOUT)[1])
    os.close(port)
    assert (process.returncode, kept + lost) == (0, WRITTEN)
    assert events_in(report(tmp_path / "trace.dat")) == kept


@pytest.mark.parametrize("kind, payload", [
    (Kind.RECORDS, numbers(128, 1, 1, 0) + RECORD), (Kind.RECORDS, numbers(0, 0, 0, 0) + RECORD),
    (Kind.RECORDS, numbers(0, 1, 2, 0) + RECORD), (Kind.RECORDS, numbers(0, 1, 1, 0)),
    (Kind.RECORDS, numbers(0, 1, 1, 0) + RECORD[:-4]),
    (Kind.RECORDS, numbers(0, 1, 1, 1 << 64) + RECORD), (Kind.TOTALS, numbers(0, 1 << 63, 0)),
    (Kind.MACHINE, numbers(65) + b"local\0"), (Kind.FORMAT, b"test\0no format\0"),
    (Kind.SYMBOL, numbers(1, 1) + b"two\nlines\0\0"), (Kind.TASK, numbers(1, 1) + b"endless")])
def test_a_message_that_cannot_be_true_counts_as_damage(spans, kind, payload):
    decoder = Decoder(spans)
    decoder.feed(frame(Kind.RECORDS, 0, numbers(0, 0, 0, 5) + RECORD) + frame(kind, 1, payload))
    counted = statistics(decoder.trace.buffers().tracks())
    assert (decoder.stream.damaged, counted["read events"], counted.total()) == (1, 1, 1)


def test_memory_does_not_grow_with_the_capture(spans):
    decoder = Decoder(spans)
    tracemalloc.start()
    for index in range(2000):
        decoder.feed(frame(Kind.RECORDS, index, numbers(0, 2 * index, index, 5) + RECORD))
    held = tracemalloc.get_traced_memory()[0]
    for index in range(2000, 4000):
        decoder.feed(frame(Kind.FORMAT | UNFINISHED | CONTINUED * (index > 2000), index,
                           bytes(1000)))
    for piece in [b"{tk1:"] + [b"A" * 10_000] * 200:
        decoder.feed(piece)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert held < 30_000 and peak < 500_000


def mutated(chance, body):
    at = chance.randrange(min(len(body), chance.choice([12, 200])))
    return body[:at] + chance.choice([
        chance.randbytes(1) + body[at + 1:], b"", body[at + 1:], b"\xff" * 9 + body[at:],
        numbers((1 << chance.randrange(66)) - 1) + body[at + 1:], body[at:] * 3])


def test_fuzzed_frames_with_good_checks_always_give_a_file(captures):
    chance = random.Random(SEED)
    bodies = [base64.b64decode(text[5:-1] + b"==")[:-4]
              for capture in captures.values() for text in FRAME.findall(capture)]
    kept = 0
    for _ in range(30_000 if TORTURE else 300):
        start = chance.choice([0, chance.randrange(len(bodies))])
        chosen = bodies[start:start + 40]
        for _ in range(chance.randint(1, 6)):
            index = chance.randrange(len(chosen))
            chosen[index] = mutated(chance, chosen[index]) or b"\0"
        data = b"".join(map(line, chosen))
        _, counted = written_by(mutated(chance, data) if chance.random() < 0.1 else data,
                                chance.randint(50, 5000))
        assert min(counted.values()) >= 0
        kept += counted["read events"]
    assert kept > 1000
