"""Probes in modules, and modules that register probes."""

import re
from pathlib import Path

import pytest
from command import tracekern
from tracefs import ROOT, in_tracefs, records

pytestmark = pytest.mark.layer("modules")
LIST = "/sys/kernel/debug/kprobes/list"
SOURCES = Path(__file__).with_name("modules")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """other.ko is `probed` too, with another instruction at the same offset."""
    built = {}
    for file, name, prefix in (("probed", "probed", ""), ("prober", "prober", ""),
                               ("other", "probed", "#define OTHER_CODE\n")):
        folder = tmp_path_factory.mktemp(file)
        (folder / f"{name}.c").write_text(prefix + (SOURCES / f"{name}.c").read_text())
        result = tracekern("module", f"{name}.c", cwd=folder, input="", text=True)
        assert result.returncode == 0, result.stderr
        built[f"/root/{file}.ko"] = (folder / f"{name}.ko").read_bytes()
    return built


@pytest.fixture
def guest(boot, files):
    return boot(files=files, cpus=2)


def logged(guest, name):
    return re.findall(rf"\] {name}: (.*)", guest.check("dmesg"))


def listed(guest):
    text = re.sub(r"\bf\w{15}\b", "", guest.check(f"cat {LIST}"))
    return [line.split() for line in text.splitlines()]


def test_probes_wait_for_their_module_and_follow_each_load(guest):
    in_tracefs(guest, """cat >dynamic_events <<'END'
        p:it/p probed:step n=$arg1:u8
        p:it/in probed:step+5 n=%di:u8
        r:it/r probed:step n=$retval:u8
        f:it/f probed:step n=$arg1:u8
        p:it/absent probed:absent\nEND
        echo 1 >events/it/enable; echo 'p:off/p probed:step' >>kprobe_events""")
    assert listed(guest) == []
    guest.check("insmod /root/probed.ko")
    assert listed(guest) == [["k", "step+0x0", "probed", "[FTRACE]"], ["k", "step+0x5", "probed"],
                             ["r", "step+0x0", "probed", "[FTRACE]"],
                             ["k", "step+0x0", "probed", "[DISABLED][FTRACE]"]]
    guest.check("rmmod probed")
    assert listed(guest) == [["k", "[GONE]"], ["k", "[GONE]"], ["r", "[GONE]"],
                             ["k", "[GONE][DISABLED]"]]
    text = guest.check_busybox(f"""cd {ROOT}; echo 0 >events/it/enable; echo 1 >events/it/enable
        insmod /root/other.ko; ! echo 'p probed:absent' 2>&- >>kprobe_events || exit
        echo 0 >events/it/enable; rmmod probed; insmod /root/probed.ko; cat trace
        echo >dynamic_events; rmmod probed""")
    assert [re.sub(r": .* n=", " ", record.text) for record in records(text)] == [
        line for given, result in ((10, 11), (20, 21), (10, 12))
        for line in (f"p {given}", f"f {given}", f"in {given}", f"r {result}")]
    absent = "cannot probe probed:absent (error -2)"
    assert logged(guest, "probed") == [absent, "11", absent, "12", absent, "11"]


def test_a_module_registers_probes_and_those_that_it_leaves_are_removed(guest):
    guest.check_busybox("""insmod /root/probed.ko; insmod /root/prober.ko target=probed:step
        for i in $(seq 40); do /bin/true; done; rmmod probed; insmod /root/probed.ko""")
    assert listed(guest) == [["k", "[GONE]"], ["r", "__x64_sys_exit_group+0x0", "[FTRACE]"]]
    guest.check_busybox("rmmod prober; /bin/true")
    assert listed(guest) == []
    log = logged(guest, "prober")
    assert log[:5] == ["refused -2 -22 -84 -95", "result=2 again=-22", "hits=3 missed=3",
                       "returns=4 missed=2", "hits=1 flags=1 exits=1"]
    assert [line.split(" at ")[0] for line in log[5:]] == [
        "unregistering the kprobe that it left"] * 2


def test_the_sample_times_each_call(guest):
    guest.check("modprobe kprobe-sample symbol=__x64_sys_kill")
    guest.check_busybox("kill -0 32000 2>&-; rmmod kprobe_sample")
    assert re.fullmatch(r"__x64_sys_kill returned -3 after \d+ ns;calls=1 missed=0",
                        ";".join(logged(guest, "kprobe-sample")))
