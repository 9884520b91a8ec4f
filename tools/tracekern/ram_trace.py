"""The trace in an image of RAM: its instances' rings, and what describes their records."""

from typing import BinaryIO, NamedTuple

from .buffers import Buffers, write_buffers
from .escape import printable
from .ram_description import RamDescription
from .ram_image import BadImage, RamImage, damaged
from .ram_ring import Ring
from .tracedat import Description


class RamInstance(NamedTuple):
    address: int
    name: str
    clock: str
    cpus: list[list[Ring]]  # two each, either of which may be the snapshot

    def rings(self) -> list[Ring]:
        return [ring for rings in self.cpus for ring in rings]


def name_and_clock(image: RamImage, instance: int) -> tuple[str, str]:
    clock = image.pointer(instance, "trace_instance.clock")
    return (printable(image.string(image.pointer(instance, "trace_instance.name"))),
            image.name(image.pointer(clock, "trace_clock.name")))


class RamTrace:
    """Damage to the first instance or the formats raises BadImage; the rest goes in `omissions`."""

    def __init__(self, image: RamImage) -> None:
        self._image = image
        self._room = image.size  # Rings do not overlap, which bounds the work.
        first = self._read_instance(image.pointer(image.entry("instances")))
        self.instances = [first]
        reader = RamDescription(image)
        reader.read_formats()
        reader.read_names()
        self.omissions = reader.omissions
        self._description = reader.description()
        self._description.clock = first.clock
        try:
            self._add_instances()
        except BadImage as error:
            self.omissions.append(f"further instances are missing ({error})")

    def description(self) -> Description:
        return self._description

    def records(self) -> int:
        return sum(ring.records for instance in self.instances for ring in instance.rings())

    def write(self, file: BinaryIO) -> None:
        write_buffers(file, self._description, [
            Buffers(each.name, each.clock, each.cpus) for each in self.instances
            if each is self.instances[0] or any(ring.records for ring in each.rings())])

    def _read_instance(self, address: int) -> RamInstance:
        image = self._image
        buffers = image.pointer(address, "trace_instance.buffers")
        cpus = [self._read_rings(buffers + cpu * image.entry("trace_buffer.size"))
                for cpu in range(image.cpus)]
        return RamInstance(address, *name_and_clock(image, address), cpus)

    def _read_rings(self, buffer: int) -> list[Ring]:
        first = buffer + self._image.entry("trace_buffer.rings")
        rings = [Ring(self._image, first + index * self._image.entry("ring.size"))
                 for index in range(2)]
        self._room -= sum(ring.size for ring in rings)
        if self._room < 0:
            raise damaged("its rings are larger than it is")
        return rings

    def _add_instances(self) -> None:
        for address in self._image.linked_list("instances", "trace_instance.next")[1:]:
            self.instances.append(self._read_instance(address))
