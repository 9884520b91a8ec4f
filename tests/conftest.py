"""The fixtures that boot the build in $TRACEKERN_BUILD, or in build/, and the layers of a test.

A test needs the layer that its folder is named for, if any, and those of its `layer` marks:

    @pytest.mark.layer("net", "analysis")
    @pytest.mark.layer("net", only=["churn"])    only where a parameter has one of these words
"""

import pytest

from harness import ALL_LAYERS, TORTURE, Guest, SharedGuest, built_layers
from run_tests import LEFT_OUT
from torture_parts import PARTS, part_of


def layers_of(item):
    needed = {item.path.parent.name} & ALL_LAYERS
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    words = {word for value in parameters if isinstance(value, str)
             for word in (value, *value.split())}
    for mark in item.iter_markers("layer"):
        assert set(mark.args) <= ALL_LAYERS, "layers.mk has no such layer"
        if "only" not in mark.kwargs or words.intersection(mark.kwargs["only"]):
            needed.update(mark.args)
    return needed


def pytest_addoption(parser):
    parser.addoption("--part", choices=list(PARTS), help="only this part of make torture")


def pytest_collection_modifyitems(config, items):
    """The files that build things are the longest. They go first, so the workers end together."""
    if part := config.getoption("part"):
        items[:] = [item for item in items if part_of(item.nodeid) == part]
    if not TORTURE:
        items[:] = [item for item in items if not item.get_closest_marker("torture")]
    items.sort(key=lambda item: "/guest/" in item.nodeid)


def pytest_runtest_setup(item):
    if missing := {name for name in layers_of(item) if name not in built_layers()}:
        pytest.skip(LEFT_OUT + " ".join(sorted(missing)))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty current directory."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def boot():
    """Boots guests of a test's own, with the options of harness.Guest."""
    guests = []

    def boot_guest(**options):
        guests.append(Guest(**options))
        return guests[-1]

    yield boot_guest
    for each in guests:
        each.close()


@pytest.fixture(scope="module")
def shared_guest(request):
    shared = SharedGuest(getattr(request.module, "GUEST_OPTIONS", {}))
    yield shared
    shared.close()


@pytest.fixture
def guest(shared_guest):
    """The guest that a module's tests share, booted with the module's GUEST_OPTIONS."""
    return shared_guest.get()
