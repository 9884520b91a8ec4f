"""How the tests see that the kernel has given its memory back."""

import re
from contextlib import contextmanager

# Caches keep an empty slab each, and the stacks of dead tasks are recycled in batches.
LEAK_TOLERANCE_KIB = 128

# The addresses of freed stacks wait for a purge, and the shell's regions follow its heap.
UNSTEADY_CACHES = {"vmalloc_area", "vma"}

# A task is freed some time after its parent has reaped it, so one look is not enough.
LOOKS = 20


def meminfo(guest, name="MemFree"):
    return int(re.search(rf"{name}: +(\d+) kB", guest.check("cat /proc/meminfo"))[1])


def heap_objects(guest):
    """How many objects each of the kernel's caches has given out."""
    rows = re.findall(r"^(\S+) +(\d+) ", guest.check("cat /proc/slabinfo"), re.MULTILINE)
    return {name: int(count) for name, count in rows if name not in UNSTEADY_CACHES}


@contextmanager
def memory_returns(guest):
    """Not one object may stay behind."""
    guest.check("busybox du -sx / /dev")  # a file keeps its name from its first lookup on
    objects, free = heap_objects(guest), meminfo(guest)
    yield
    for _ in range(LOOKS):
        kept = {name: count - objects.get(name, 0) for name, count in heap_objects(guest).items()
                if count > objects.get(name, 0)}
        lost = free - meminfo(guest)
        if not kept and lost < LEAK_TOLERANCE_KIB:
            print(f"free memory fell by {lost} KiB")
            return
    raise AssertionError(f"{lost} KiB lost, {kept} kept\n" + guest.check("cat /proc/meminfo; ps"))
