"""Reads a trace out of a raw image of RAM, knowing only what docs/recovery.md says."""

import struct

MAGIC = b"tracekern rescue"
PAGE = 4096
ADDRESS_BITS = (1 << 52) - PAGE


class RamImage:
    def __init__(self, data):
        self.data = data
        for start in range(0, len(data), PAGE):
            if data[start:start + len(MAGIC)] != MAGIC:
                continue
            self.version, count, address = struct.unpack_from("<IIQ", data, start + 16)
            table = data[start + 32:start + 32 + 40 * count]
            self.header = {name.rstrip(b"\0").decode(): value
                           for name, value in struct.iter_unpack("<32sQ", table)}
            if self.physical(address) == start:
                return
        raise AssertionError("no recovery header")

    def physical(self, address):
        table = self.header["x86_64.page_table"]
        for shift in 39, 30, 21, 12:
            entry, = struct.unpack_from("<Q", self.data, table + (address >> shift & 511) * 8)
            assert entry & 1, f"{address:#x} is not mapped"
            table = entry & ADDRESS_BITS
            if shift == 12 or entry & 0x80:
                return table & -(1 << shift) | address & (1 << shift) - 1

    def read(self, address, size):
        result = b""
        while len(result) < size:
            start = self.physical(address + len(result))
            result += self.data[start:start + min(size - len(result), PAGE - start % PAGE)]
        return result

    def number(self, address, member=None, size=8):
        return int.from_bytes(self.read(address + self.header.get(member, 0), size), "little")

    def string(self, address):
        result = b""
        while (byte := self.read(address + len(result), 1)) != b"\0":
            result += byte
        return result.decode()

    def event_format(self, event_id):
        event = self.number(self.header["events"] + 8 * event_id)
        return self.string(self.number(event, "trace_event.format"))

    def task_name(self, pid):
        index = pid % self.header["names.count"]
        entry = self.header["names"] + index * self.header["trace_name.size"]
        assert self.number(entry, "trace_name.pid", 4) == pid
        return self.string(entry + self.header["trace_name.name"])

    def symbol(self, address):
        table = self.read(self.header["symbols"], 16 * self.header["symbols.count"])
        for start, size, name in struct.iter_unpack("<QII", table):
            if start <= address < start + size:
                return self.string(self.header["symbols.names"] + (name & 0xffffff))

    def records(self, cpu):
        """The bytes of each record that the first instance holds for a CPU."""
        buffers = self.number(self.number(self.header["instances"]), "trace_instance.buffers")
        ring = self.number(buffers + cpu * self.header["trace_buffer.size"], "trace_buffer.live")
        commit = self.number(ring, "ring.commit")
        page_size = self.number(ring, "ring.page_size", 4)
        reader = ring + self.header["ring.reader"]
        slots = self.read(self.number(ring, "ring.slots"),
                          8 * self.number(ring, "ring.slot_count", 4))
        pages = [(self.number(ring, "ring.reader_page", 4),
                  self.number(reader, "ring_cursor.offset", 4))]
        pages += [(slot & 0x7fffff, 0) for slot, in sorted(struct.iter_unpack("<Q", slots))
                  if not slot >> 23 & 1]
        for index, start in pages:
            page = self.number(ring, "ring.pages") + index * self.header["ring_page.size"]
            last = index == commit >> 40
            end = (commit if last else self.number(page, "ring_page.end")) & 0xfffff
            data = self.number(ring, "ring.data") + index * page_size + 16
            yield from split_records(self.read(data + start, end - start))
            if last:
                return


def split_records(data):
    at = 0
    while at < len(data):
        header, word = struct.unpack_from("<II", data, at)
        kind = header & 31
        start, at = (at + 4, at + 4 + 4 * kind) if 0 < kind < 31 else (at + 8, at + 8)
        if kind == 0:
            at += word - 4
        if kind != 31:
            yield data[start:at]
