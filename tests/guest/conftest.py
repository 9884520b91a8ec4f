"""The fixtures of the guest tests. They boot the build in $TRACEKERN_BUILD, or in build/."""

import pytest

from harness import Guest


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


class SharedGuest:
    """Keeps one guest for as long as tests leave it at its prompt."""

    def __init__(self, options):
        self._options = options
        self._guest = None

    def get(self):
        if not self._guest or not self._guest.at_prompt:
            self.close()
            self._guest = Guest(**self._options)
        return self._guest

    def close(self):
        if self._guest:
            self._guest.close()


@pytest.fixture(scope="module")
def shared_guest(request):
    shared = SharedGuest(getattr(request.module, "GUEST_OPTIONS", {}))
    yield shared
    shared.close()


@pytest.fixture
def guest(shared_guest):
    """The guest that a module's tests share, booted with the module's GUEST_OPTIONS."""
    return shared_guest.get()
