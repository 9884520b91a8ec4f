"""The fixtures of the guest tests. They boot the build in $TRACEKERN_BUILD, or in build/."""

import pytest

from harness import Guest, SharedGuest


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
