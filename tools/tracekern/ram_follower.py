"""Follows every ring of a running guest, one round at a time.

A round reads first, and then checks that the header and each instance are still there and that no
ring has gone back. Only then does it keep anything, so memory that was freed or that belongs to
the next boot never reaches a recording.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from .buffers import Buffers
from .errors import Failure
from .ledger import Counts, Ledger, Source, Stretch
from .ram_description import RamDescription
from .ram_image import PAGE, BadImage, RamImage, damaged
from .ram_live_ring import Batch, Copy, LiveRing
from .ram_trace import name_and_clock

STEADY_CLOCK = "local"  # The port's own. Others, such as tai, may be set back.
REMOVED = Source(-1, 0, 0, "@removed", STEADY_CLOCK)  # for what went with its instance, unseen


class Rebooted(Failure):
    """The core that was being followed is gone."""

    status = 122

    def __init__(self) -> None:
        super().__init__("the guest rebooted, or its RAM was wiped")


class Listed(NamedTuple):
    address: int
    serial: int
    name: str
    clock: str


class Progress:
    """How far one ring has been followed."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.batch: Batch | None = None
        self.newest: Copy | None = None  # held back from the ledger, since its page may grow

    def has_gone_back(self, source: Source, batch: Batch) -> bool:
        if self.batch and (batch.newest < self.batch.newest
                           or any(new < old for new, old in zip(batch.total, self.batch.total))):
            return True
        if not (self.newest and batch.copies):
            return False
        old, new = self.newest, batch.copies[0]
        if new.sequence == old.sequence:
            return new.span.time != old.span.time or not new.span.data.startswith(old.span.data)
        return source.clock == self.source.clock == STEADY_CLOCK and new.span.time < old.span.time


class Follower:
    """`trouble` says what the last round could not read. That is mostly a change under way."""

    def __init__(self, image: RamImage, new_stretch: Callable[[], Stretch[bytes]]) -> None:
        self._image = image
        self._cpus = image.cpus
        self._listed = self._list_instances()
        if not self._listed:
            raise BadImage("its tracing core has no buffers")
        self._ledger = Ledger(self._cpus, self._listed[0].clock, new_stretch)
        self._rings: dict[tuple[int, ...], Progress] = {}
        self._seen_ids: set[int] = set()
        self.names = RamDescription(image)
        self.trouble: str | None = None
        self._written_to_removed = 0
        self.is_behind = False

    def follow(self) -> None:
        """One round. Raises Rebooted."""
        self.trouble, self.is_behind = None, False
        try:
            batches = {instance: self._read_rings(instance) for instance in self._listed}
            self._read_new_formats([batch for each in batches.values() for _, batch in each])
            written_to_removed = self._read_written_to_removed()
            self._check_header()
            self._listed = self._list_instances()
        except BadImage as error:
            self._check_header()
            self.trouble = str(error)
            return
        good = [each for instance in self._listed for each in batches.get(instance, [])]
        if any(self._progress(source).has_gone_back(source, batch) for source, batch in good):
            raise Rebooted()
        for source, batch in good:
            self._keep(source, batch)
        if self._listed != list(batches):  # Trouble may have been with what has gone.
            self.trouble, self.is_behind = None, True
        self._written_to_removed = written_to_removed

    def read_names(self) -> None:
        """Call this now and then, since they would be lost with a reboot."""
        self._image.forget_mappings()
        self.names.read_names()
        try:
            self.names.read_formats()
        except BadImage as error:
            self.names.omissions.append(f"formats may be missing ({error})")

    def finish(self) -> list[Buffers]:
        """What each ring had been given at its last round is then either kept or lost."""
        for progress in self._rings.values():
            self._settle(progress)
            if progress.batch:
                self._ledger.count_losses(progress.source, progress.batch.total)
        listed = {instance.serial for instance in self._listed}
        seen = sum(sum(each.batch.total) for each in self._rings.values()
                   if each.batch and each.source.serial not in listed)
        self._ledger.count_losses(REMOVED, Counts(self._written_to_removed - seen))
        return self._ledger.instances()

    def _read_written_to_removed(self) -> int:
        address = self._image.header.get("instances.removed")
        return self._image.number(address) if address else 0

    def _check_header(self) -> None:
        with suppress(BadImage):
            if self._image.refresh() and self._image.cpus == self._cpus:
                return
        raise Rebooted()

    def _list_instances(self) -> list[Listed]:
        image = self._image
        instances = image.linked_list("instances", "trace_instance.next")
        if len(instances) * self._cpus > image.size // PAGE:
            raise damaged("its rings are larger than it is")
        # The address stands in for the serial number that an early header does not describe.
        has_serial = "trace_instance.serial" in image.header
        return [Listed(each, image.number(each, "trace_instance.serial") if has_serial else each,
                       *name_and_clock(image, each)) for each in instances]

    def _read_rings(self, instance: Listed) -> list[tuple[Source, Batch]]:
        image, batches = self._image, []
        for cpu in range(self._cpus):
            for index in range(2):
                source = Source(instance.serial, cpu, index, instance.name, instance.clock)
                progress = self._rings.get(source[:3])
                try:
                    ring = LiveRing(image, image.pointer(instance.address, "trace_instance.buffers")
                                    + cpu * image.entry("trace_buffer.size")
                                    + image.entry("trace_buffer.rings")
                                    + index * image.entry("ring.size"))
                    batches.append((source, ring.read(progress.batch if progress else None)))
                except BadImage as error:
                    self.trouble = str(error)
        return batches

    def _read_new_formats(self, batches: list[Batch]) -> None:
        ids = {number for batch in batches for copy in batch.copies for number in copy.event_ids}
        if ids - self._seen_ids - self.names.event_ids:
            self._check_header()  # The table of events may have moved.
            with suppress(BadImage):  # read_names() tries again.
                self.names.read_formats()
        self._seen_ids |= ids

    def _progress(self, source: Source) -> Progress:
        return self._rings.setdefault(source[:3], Progress(source))

    def _keep(self, source: Source, batch: Batch) -> None:
        progress = self._progress(source)
        if source != progress.source:
            self._settle(progress)
            progress.source = source
        for copy in batch.copies:
            if progress.newest and progress.newest.sequence == copy.sequence:
                copy = copy._replace(before=progress.newest.before)
            else:
                self._settle(progress)
            progress.newest = copy
        progress.batch = batch._replace(copies=[])
        self.is_behind |= batch.resume < batch.newest

    def _settle(self, progress: Progress) -> None:
        if copy := progress.newest:
            self._ledger.add(progress.source, copy.before, copy.sequence, copy.span.time,
                             copy.records, copy.span.data)
        progress.newest = None
