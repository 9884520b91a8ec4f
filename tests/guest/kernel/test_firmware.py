"""Firmware that does what ACPI and the CPU's manuals allow, and SeaBIOS does not."""

import mmap
import re
import struct

import pytest

PANIC_STATUS = 3
HEADER_SIZE = 36
AML_NOOP = b"\xa3"

# Real-mode code. PAUSE sends ENQ to the serial port and waits for a byte, with interrupts off: the
# BIOS polls that port from its timer.
PAUSE = bytes.fromhex("fa baf803 b005 ee bafd03 ec a801 74fb baf803 ec")
ROM_HEADER = bytes.fromhex("55aa01 6660 eb19").ljust(32, b"\0")  # saves registers, jumps to its end
ROM_RETURN = bytes.fromhex("6661 cb")
ENABLE_X2APIC = bytes.fromhex("66b91b000000 0f32 80cc0c 0f30")


def option_rom(folder, code):
    """QEMU's arguments for a ROM, which the BIOS calls once its ACPI tables are in place."""
    rom = (ROM_HEADER + code + ROM_RETURN).ljust(511, b"\0")
    (folder / "rom").write_bytes(rom + bytes([-sum(rom) % 256]))
    return ["-option-rom", str(folder / "rom")]


def boot_with_tables(boot, folder, dsdt, ssdt=b""):
    """The DSDT ends with the given AML, and has nothing else. The HPET's table becomes an SSDT."""
    guest = boot(memory=64, tools=False, wait=False, qemu_arguments=option_rom(folder, PAUSE))
    guest.expect("\x05")
    with mmap.mmap(guest.ram, 0) as ram:
        for old, new, aml in (b"DSDT", b"DSDT", dsdt), (b"HPET", b"SSDT", ssdt):
            for start in [found.start() for found in re.finditer(old + b"(?s:.{6})BOCHS", ram)]:
                length, = struct.unpack_from("<I", ram, start + 4)
                ram[start:start + 4] = new
                ram[start + HEADER_SIZE:start + length] = aml.rjust(length - HEADER_SIZE, AML_NOOP)
                ram[start + 9] = (ram[start + 9] - sum(ram[start:start + length])) % 256
    guest.send("\n")
    guest.wait_for_prompt()
    guest.start("poweroff")
    return guest


# On QEMU's PC, sleep types 0 and 2 power off.
LAST = b"\x08_S5_\x12\x06\x04\0\0\0\0"
TABLES = {
    "last-object": (LAST, b""),
    "word": (b"\x08\\_S5_\x12\x08\x02\x0b\x02\0\x0b\x02\0" + AML_NOOP * 8, b""),
    "variable-package": (b"\x08_S5_\x13\x4b\0\x0a\x02\x0c\x02\0\0\0\x0a\x02", b""),
    "method": (b"\x14\x0c_S5_\0\xa4\x12\x04\x02\0\0", b""),
    "in-an-ssdt": (b"\x08TEXT\x0d_S5_\0", LAST),
}


@pytest.mark.parametrize("name", TABLES)
def test_power_off_in_every_encoding(boot, tmp_path, name):
    assert boot_with_tables(boot, tmp_path, *TABLES[name]).wait_for_exit() == 0


def test_a_machine_that_cannot_be_powered_off_says_so(boot, tmp_path):
    guest = boot_with_tables(boot, tmp_path, LAST[:-4])
    assert guest.wait_for_exit() == PANIC_STATUS
    assert "cannot power off: the ACPI tables have no _S5" in guest.log


@pytest.mark.layer("posix")
def test_x2apic_left_on(boot, tmp_path):
    guest = boot(cpus=3, cpu="max", qemu_arguments=option_rom(tmp_path, ENABLE_X2APIC))
    if " x2apic" not in guest.check("cat /proc/cpuinfo"):
        assert re.match(r"[0-8]\.", guest.monitor("info version"))
        pytest.skip("QEMU emulates the x2APIC from version 9.0")
    assert guest.check("sched-cases affinity-moves-tasks; sleep 0.01") == "ok\n"
    guest.check("echo 1 > /sys/kernel/tracing/events/enable")
