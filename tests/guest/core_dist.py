"""What the tests of the core's other ports share."""

import os
import subprocess

from harness import PROJECT

BUILD_TIMEOUT = 900


def make(*arguments):
    environment = {name: value for name, value in os.environ.items() if name != "MAKEFLAGS"}
    return subprocess.check_output(["make", "-s", *arguments], cwd=PROJECT, env=environment,
                                   text=True, timeout=BUILD_TIMEOUT)


def make_core_dist(build):
    make(f"BUILD={build}", "core-dist")
    return build / "tracekern-core"
