"""Runs each libFuzzer target: over its seeds and regressions, and then over mutations of them.

TRACEKERN_SEED chooses the mutations. A failure shows the input, to be added to the regressions.
"""

import os
import re
import subprocess
from pathlib import Path

import pytest

import binary_inputs
import text_inputs
from harness import TORTURE
from tracekern import build

SEED = int(os.environ.get("TRACEKERN_SEED", 1))
TORTURE_SECONDS = 600
INPUT_SECONDS = 120  # only a hang takes this long

# The inputs, the length of the longest mutation, and the number of runs in the quick share.
TARGETS = {
    "filter": (text_inputs.FILTER, 4200, 4000),
    "trigger": (text_inputs.TRIGGER, 1024, 4000),
    "synth": (text_inputs.SYNTH, 1024, 4000),
    "probe": (text_inputs.PROBE, 512, 4000),
    "set_event": (text_inputs.SET_EVENT, 256, 4000),
    "d": (text_inputs.D, 2048, 4000),
    "cpio": (binary_inputs.CPIO, 2048, 40000),
    "initramfs": (binary_inputs.INITRAMFS, 2048, 6000),
    "elf": (binary_inputs.ELF, 2048, 40000),
    "module": (binary_inputs.MODULE, 4096, 20000),
    "btf": (binary_inputs.BTF, 1024, 40000),
    "bpf": (binary_inputs.BPF, 4096, 6000),
}


def fuzz(name, folder, *arguments):
    """Gives the number of inputs that were accepted."""
    result = subprocess.run(
        [build.product(f"fuzz/fuzz_{name}"), "-verbosity=0", f"-timeout={INPUT_SECONDS}",
         "-exact_artifact_path=failure", *arguments],
        cwd=folder, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, errors="replace")
    failure = folder / "failure"
    if result.returncode:
        pytest.fail(f"{result.stderr}\ninput: {failure.exists() and failure.read_bytes()!r}",
                    pytrace=False)
    return int(re.search(r"stat::accepted_inputs: (\d+)", result.stderr)[1])


@pytest.mark.parametrize("name", TARGETS)
def test_every_seed_gets_past_the_parser(name, tmp_path):
    inputs = TARGETS[name][0]
    inputs.write(tmp_path)
    seeds = [f"corpus/{number}" for number in range(len(inputs.seeds))]
    # To look for a leak, libFuzzer would run some twice.
    assert fuzz(name, tmp_path, "-detect_leaks=0", *seeds) == len(seeds)


@pytest.mark.parametrize("name", TARGETS)
def test_no_input_breaks_a_promise(name, tmp_path):
    inputs, longest, runs = TARGETS[name]
    inputs.write(tmp_path)
    # Mutations that copy compared values would copy addresses too, and so differ from run to run.
    extent = [f"-max_total_time={TORTURE_SECONDS}"] if TORTURE else [f"-runs={runs}", "-use_cmp=0"]
    fuzz(name, tmp_path, "corpus", "-dict=dictionary", f"-seed={SEED}", "-reload=0",
         f"-max_len={longest}", *extent)


def test_every_target_is_run():
    assert {f"fuzz_{name}" for name in TARGETS} == {
        path.stem for path in Path(__file__).parent.glob("fuzz_*.c")}
