"""Asks QEMU's monitor (QMP) which of its threads runs each CPU."""

import socket
from contextlib import suppress

REQUEST = b'{"execute": "qmp_capabilities"} {"execute": "query-cpus-fast", "id": "cpus"}\n'
READ_SIZE = 65536


class Monitor:
    """It never waits: QEMU cannot answer while it waits for us to read the guest's output."""

    def __init__(self) -> None:
        self._socket, theirs = socket.socketpair()
        self._socket.setblocking(False)
        self.qemu_end = theirs.detach()
        self._asked = False
        self._unfinished = b""
        self._threads: dict[int, int] = {}

    def cpu_threads(self) -> dict[int, int]:
        """Thread ids by CPU number. Empty until QEMU has answered."""
        import json  # Most runs never ask, and every import slows every start.
        if not self._asked:
            self._socket.sendall(REQUEST)
            self._asked = True
        with suppress(BlockingIOError):
            received = self._unfinished + self._socket.recv(READ_SIZE)
            *lines, self._unfinished = received.split(b"\n")
            for reply in map(json.loads, lines):
                if reply.get("id") == "cpus":
                    self._threads = {cpu["cpu-index"]: cpu["thread-id"] for cpu in reply["return"]}
        return self._threads

    def close(self) -> None:
        self._socket.close()
