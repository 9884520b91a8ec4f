"""./tracekern recover, on good images and bad.

data/ram-v1.xz is 64 MiB of a guest's RAM with a version 1 header, zeroed but for the pages that a
reader needs. Never make it anew: it stands for the images that users have kept.
"""

import lzma
import os
import random
import re
import resource
from pathlib import Path

import pytest

from command import report, tracekern
from harness import TORTURE
from tracefs import ROOT, marking, numbered
from tracekern.last_events import last_events
from tracekern.ram_image import ENTRY, HEADER, MAGIC, PAGE, BadImage, RamImage
from tracekern.ram_trace import RamTrace

SHARES = 2 if TORTURE else 1  # so that both workers take part
MUTATIONS = int(os.environ.get("TRACEKERN_MUTATIONS", 40000 if TORTURE else 40)) // SHARES
SEED = int(os.environ.get("TRACEKERN_SEED", 1))
MIB, GIB = 1 << 20, 1 << 30


@pytest.fixture(scope="module")
def ram():
    return lzma.decompress((Path(__file__).parent / "data/ram-v1.xz").read_bytes())


@pytest.fixture
def image(ram, tmp_path):
    (tmp_path / "ram").write_bytes(ram)
    return tmp_path / "ram"


def assert_refused(result, reason):
    assert (result.returncode, result.stderr.count(b"\n")) == (125, 1)
    assert reason in result.stderr


def test_a_dump_gives_the_records_that_were_not_read(boot, tmp_path):
    guest = boot(memory=64)
    guest.check(marking(1, 500).strip())
    guest.check_busybox("dd if=/sys/kernel/tracing/trace_pipe of=/dev/null bs=1 count=1")
    guest.dump_memory(tmp_path / "ram")
    assert tracekern("recover", "ram", "-o", "saved", cwd=tmp_path).returncode == 0
    assert numbered(report(tmp_path / "saved"), 1) == list(range(2, 501))


def test_a_version_1_image_opens_with_no_build_and_no_trace_cmd(image, tmp_path):
    result = tracekern("recover", image, cwd=tmp_path,
                       env={"PATH": "/absent", "TRACEKERN_BUILD": "/absent"})
    assert result.stdout.endswith(b": print: ip=tracing_mark_write buf=mark 300\n")
    saved = report(tmp_path / "crash.dat")
    assert numbered(saved, 1) == list(range(1, 301))
    assert " sh-" in saved and "tracing_mark_write" in saved


def test_the_default_output_takes_the_next_free_name(image, tmp_path):
    (tmp_path / "crash.dat").write_text("old")
    assert tracekern("recover", image, cwd=tmp_path).stderr.endswith(b" in crash.1.dat\n")
    assert (tmp_path / "crash.dat").read_text() == "old"
    assert len(numbered(report(tmp_path / "crash.1.dat"), 1)) == 300


def test_without_trace_cmd_too_a_newline_forges_no_line(ram, image, tmp_path):
    ram = ram.replace(b"mark 300", b"ma\nk\033300")
    image.write_bytes(ram.replace(b"\3\0\0\0sh\0", b"\3\0\0\0s\nh"))
    lines = tracekern("recover", image, cwd=tmp_path, env={"PATH": "/absent"}).stdout.splitlines()
    assert len(lines) == 11 and re.search(rb"s\\nh.*buf=ma\\nk\\x1b300$", lines[-1])


def test_a_ring_that_was_stopped_half_way_through_a_change_costs_only_itself(boot, tmp_path):
    guest = boot(memory=64)
    guest.check(f"{marking(0, 5).strip()}; {marking(1, 5).strip()}")
    guest.monitor("stop")
    image = RamImage(guest.ram)
    ring = RamTrace(image).instances[0].cpus[0][0]._address
    for member, value in ("changing", b"\1"), ("commit", b"\xff" * 8):
        os.pwrite(guest.ram, value, image._locate(ring + image.entry(f"ring.{member}")))
    guest.dump_memory(tmp_path / "ram")
    result = tracekern("recover", "ram", cwd=tmp_path)
    assert b"5 events in crash.dat; a ring that was being cleared or resized" in result.stderr


def test_a_list_may_have_thousands_of_instances_but_no_loop(image):
    with open(image, "r+b") as file:
        ram = RamImage(file.fileno())
        head, link = ram.entry("instances"), ram.entry("trace_instance.next")
        nodes = [head + 8 * index for index in range(1, 5001)]

        def chain(last):
            for place, node in zip([head, *(node + link for node in nodes)], [*nodes, last]):
                os.pwrite(file.fileno(), node.to_bytes(8, "little"), ram._locate(place))
            return ram.linked_list("instances", "trace_instance.next")

        assert chain(0) == nodes
        with pytest.raises(BadImage, match="has no end"):
            chain(nodes[0])


@pytest.mark.parametrize("size, reason", [
    (0, b"no recovery header"), (1 << 16, b"no recovery header"), (32 << 20, b"truncated"),
])
def test_a_foreign_or_truncated_image_is_refused(image, tmp_path, size, reason):
    os.truncate(image, size)
    assert_refused(tracekern("recover", image, cwd=tmp_path), reason)
    assert list(tmp_path.iterdir()) == [image]


@pytest.mark.parametrize("with_hole", [False, True], ids=["backend", "physical"])
def test_a_ring_above_4_gib_is_found_with_or_without_the_hole(boot, tmp_path, with_hole):
    """Low RAM is handed out first, so this machine has little, and CPU 0's ring uses it up."""
    low, size = 32 * MIB, 128 * MIB
    guest = boot(memory=size // MIB, qemu_arguments=["-machine", f"max-ram-below-4g={low}"])
    guest.check(f"echo 32768 >{ROOT}/buffer_size_kb; {marking(1, 500).strip()}")
    guest.monitor("stop")
    high = os.pread(guest.ram, size - low, low)
    assert high.count(b"mark 500")
    with open(tmp_path / "ram", "wb") as image:
        image.write(os.pread(guest.ram, low, 0))
        image.seek(4 * GIB if with_hole else low)
        image.write(high)
    assert tracekern("recover", "ram", cwd=tmp_path).returncode == 0
    assert numbered(report(tmp_path / "crash.dat"), 1) == list(range(1, 501))
    (tmp_path / "ram").unlink()


@pytest.mark.parametrize("direct_map", [None, 0xffff800000000000])
def test_a_higher_half_kernel_with_no_page_table_is_read_across_the_hole(tmp_path, direct_map):
    base, entries = 0xfffffff000000000, {"pointer.size": 8, "cpus": 1, "ram.hole": 3 * GIB,
                                         "ram.end": 5 * GIB}
    if direct_map:
        entries |= {"direct_map.start": direct_map, "direct_map.size": 5 * GIB}
    with open(tmp_path / "ram", "w+b") as file:
        file.truncate(4 * GIB)
        os.pwrite(file.fileno(), HEADER.pack(MAGIC, 1, len(entries), base + MIB) + b"".join(
            ENTRY.pack(name.encode(), value) for name, value in entries.items()), MIB)
        os.pwrite(file.fileno(), b"lowhigh", 3 * GIB - 3)
        ram, start = RamImage(file.fileno()), direct_map or base
    assert (ram.read(start + 3 * GIB - 3, 3), ram.read(start + 4 * GIB, 4)) == (b"low", b"high")


def test_a_failed_write_keeps_the_old_file(image, tmp_path):
    old = tmp_path / "old"
    old.write_text("old")
    assert_refused(tracekern("recover", image, "-o", old / "file"), b"Not a directory")
    assert_refused(tracekern("recover", image, "-o", "/dev/full"), b"No space left")
    assert_refused(
        tracekern("recover", image, "-o", old,
                  preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (PAGE, PAGE))),
        b"File too large")
    assert (old.read_text(), sorted(tmp_path.iterdir())) == ("old", [old, image])


def test_a_redirected_standard_output_takes_the_trace_alone_and_no_appending(image, tmp_path):
    saved = tmp_path / "saved"
    with open(saved, "w+b") as file:
        assert b"mark 300" in tracekern("recover", image, "-o", "/dev/stdout", stdout=file).stderr
        file.seek(0)
        content = file.read()
    assert numbered(report(saved), 1) == list(range(1, 301))
    with open(saved, "ab") as file:
        assert_refused(tracekern("recover", image, "-o", "/dev/stdout", stdout=file), b"the end of")
    assert saved.read_bytes() == content


def damage(ram, targets, chance):
    """A place and its new bytes: a random one, or a word that is extreme, near or another's."""
    at = chance.choice(chance.choice(targets))
    size = chance.choice([1, 1, 4, 8])
    if size == 1:
        return at, chance.randbytes(1)
    at -= at % size
    other = chance.choice(chance.choice(targets)) // size * size
    own, others = (int.from_bytes(ram[each:each + size], "little") for each in (at, other))
    limit = 1 << 8 * size
    word = chance.choice([0, -1, limit // 2, own + chance.randint(-64, 64), others])
    return at, (word % limit).to_bytes(size, "little")


@pytest.mark.parametrize("share", range(SHARES))
def test_a_corrupted_image_is_read_or_refused(ram, image, tmp_path, monkeypatch, share):
    monkeypatch.setenv("PATH", "/absent")
    read, reads = RamImage._read_file, set()

    def recover(descriptor):
        trace = RamTrace(RamImage(descriptor))
        with open(tmp_path / "saved", "wb") as saved:
            trace.write(saved)
        last_events(trace)

    with open(image, "r+b") as file:
        with monkeypatch.context() as patch:
            patch.setattr(RamImage, "_read_file",
                          lambda self, *span: reads.add(span) or read(self, *span))
            recover(file.fileno())
        # Page by page, so that the large tables do not draw all the damage.
        pages = {}
        for start, size in sorted(reads):
            pages.setdefault(start // PAGE, []).extend(
                at for at in range(start, start + size) if ram[at])
        targets = list(filter(None, pages.values()))
        chance, refused = random.Random(SEED * SHARES + share), 0
        for _ in range(MUTATIONS):
            changes = [damage(ram, targets, chance) for _ in range(3)]
            for at, new in changes:
                os.pwrite(file.fileno(), new, at)
            try:
                recover(file.fileno())
            except BadImage as error:
                refused += 1
                assert "\n" not in str(error)
            except Exception as error:
                raise AssertionError(f"after {changes}") from error
            for at, new in changes:
                os.pwrite(file.fileno(), ram[at:at + len(new)], at)
    print(f"{refused} of {MUTATIONS} refused")
    assert 0 < refused < MUTATIONS
