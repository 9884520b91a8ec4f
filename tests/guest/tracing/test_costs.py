"""The hot paths' instruction counts, which repeat, stay within a tenth of the manual's."""

import re

from harness import PROJECT
from tracekern import build

ALLOWED_GROWTH = 1.1


def test_no_hot_path_has_grown_by_a_tenth(boot):
    rows = re.findall(r"^\| `(\w+)` \| [^|]+ \| [^|]+ \| ([\d,.]+) \| [\d.]+ \| [\d.]+ \|$",
                      (PROJECT / "docs/performance.md").read_text(), re.M)
    stated = {name: float(count.replace(",", "")) for name, count in rows}
    guest = boot(cpus=1, qemu_arguments=["-icount", "shift=0,sleep=off"],
                 files={"/root/tracebench": build.read_product("bench/tracebench")})
    lines = guest.check("chmod +x tracebench; ./tracebench", timeout=300).splitlines()
    measured = {name: float(count) for name, count in map(str.split, lines)}
    cases = (PROJECT / "tests/bench/targets.txt").read_text().split()[::2]

    assert list(measured) == list(stated) == cases
    assert {name: count for name, count in measured.items()
            if count > stated[name] * ALLOWED_GROWTH} == {}
