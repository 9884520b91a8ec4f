"""execve: ELF files, good and damaged, scripts, arguments and what a new program inherits."""

import errno
import re
import struct

import pytest

ET_EXEC, ET_DYN = 2, 3
PT_LOAD, PT_INTERP = 1, 3
PF_X, PF_W, PF_R = 1, 2, 4
BASE = 0x400000
CODE_OFFSET = 64 + 2 * 56

# Exits with 42 plus the byte that follows it, which is 1 in the file.
CODE = bytes.fromhex(
    "0fb63d0a000000"  # movzbl end(%rip), %edi
    "83c72a"          # add $42, %edi
    "b83c000000"      # mov $SYS_exit, %eax
    "0f05")           # syscall
SIZE = CODE_OFFSET + len(CODE) + 1


def segment(kind=PT_LOAD, flags=PF_R | PF_X, offset=0, vaddr=BASE, filesz=SIZE, memsz=SIZE,
            align=4096):
    return struct.pack("<IIQQQQQQ", kind, flags, offset, vaddr, vaddr, filesz, memsz, align)


def elf(first=segment(), second=bytes(56), word_size=2, kind=ET_EXEC, machine=62,
        entry=BASE + CODE_OFFSET, phoff=64, phentsize=56, phnum=2):
    header = struct.pack("<4sBBB9xHHIQQQIHHH6x", b"\x7fELF", word_size, 1, 1, kind, machine, 1,
                         entry, phoff, 0, 0, 64, phentsize, phnum)
    return header + first + second + CODE + b"\x01"


def needing(interpreter, size=None):
    """A program that exits with 42 if it is entered itself."""
    name = segment(PT_INTERP, offset=SIZE, filesz=len(interpreter) if size is None else size)
    return elf(second=name)[:-1] + b"\0" + interpreter


GOOD = {
    "interpreted": (needing(b"/root/position-independent\0"), 43),
    "interpreted-at-a-fixed-address": (needing(b"/root/elsewhere\0"), 43),
    "elsewhere": (elf(segment(vaddr=2 * BASE), entry=2 * BASE + CODE_OFFSET), 43),
    "plain": (elf(), 43),
    "position-independent": (elf(segment(vaddr=0), kind=ET_DYN, entry=CODE_OFFSET), 43),
    "zeroes-within-a-page": (elf(segment(flags=PF_R | PF_W | PF_X, filesz=SIZE - 1)), 42),
}

DAMAGED = {
    "short-header": (elf()[:30], "ends within its ELF header"),
    "32-bit": (elf(word_size=1), "not a 64-bit program"),
    "other-machine": (elf(machine=183), "not for x86_64"),
    "object-file": (elf(kind=1), "not an executable"),
    "entry-size": (elf(phentsize=55), "wrong size"),
    "no-headers": (elf(phnum=0), "no program headers"),
    "far-headers": (elf(phoff=2**64 - 56), "headers lie past the end"),
    "cut-short": (elf()[:-4], "segment lies past the end"),
    "offset-wraps": (elf(segment(offset=2**64 - 4096, filesz=8192, memsz=8192)), "past the end"),
    "file-over-memory": (elf(segment(memsz=8)), "larger in the file"),
    "kernel-address": (elf(segment(vaddr=0xffffffff80100000)), "outside the addresses"),
    "null-page": (elf(segment(vaddr=0), entry=CODE_OFFSET), "outside the addresses"),
    "size-wraps": (elf(segment(memsz=2**64 - 1)), "outside the addresses"),
    "misaligned": (elf(segment(vaddr=BASE + 1)), "not aligned alike"),
    "overlap": (elf(second=segment()), "overlap"),
    "nothing-loaded": (elf(bytes(56)), "nothing to load"),
    "stray-entry": (elf(entry=0x800000000000), "entry point"),
    "interpreter-empty": (needing(b"\0"), "name is empty"),
    "interpreter-overlong": (needing(b"/" * 4096 + b"\0"), "too long"),
    "interpreter-unterminated": (needing(b"/root/plain"), "not terminated"),
    "interpreter-cut-short": (needing(b"/root/plain\0", 100), "name lies past the end"),
}

PRINTER = "/usr/bin/exec-cases"
SCRIPTS = {
    "script": f"#! \t{PRINTER}  print \t\nignored",
    "no-newline": f"#!{PRINTER} print",
    "nested": "#!/root/script one  argument\n",
    "loop": "#!/root/loop\n",
    "blank": "#!  \n",
    "missing": "#!/nowhere\n",
    "overlong": "#!/" + "x" * 300 + "\n",
    "text": "echo hello\n",
    "empty": "",
}

GUEST_OPTIONS = {"files": {
    **{f"/root/{name}": image for name, (image, _) in {**GOOD, **DAMAGED}.items()},
    **{f"/root/{name}": text for name, text in SCRIPTS.items()},
}}


@pytest.mark.parametrize("name", GOOD)
def test_a_minimal_program_runs(guest, name):
    assert guest.run(f"exec-cases try /root/{name}") == ("", GOOD[name][1])


@pytest.mark.parametrize("name", DAMAGED)
def test_a_damaged_program_is_refused_with_its_cause(guest, name):
    assert guest.check(f"exec-cases try /root/{name}") == f"errno {errno.ENOEXEC}\n"
    assert DAMAGED[name][1] in guest.check(f"dmesg | grep 'cannot run /root/{name}:'")


@pytest.mark.parametrize("name, arguments", [
    ("script", "[/root/script]"),
    ("no-newline", "[/root/no-newline]"),
    ("nested", "[/root/script][one  argument][/root/nested]"),
])
def test_a_script_becomes_its_interpreters_argument(guest, name, arguments):
    output = guest.check(f"exec-cases try /root/{name} a 'b c'")
    assert output == f"[{PRINTER}][print]{arguments}[a][b c]ok\n"


@pytest.mark.parametrize("path, error", [
    ("/root/loop", errno.ELOOP),
    ("/root/blank", errno.ENOEXEC),
    ("/root/missing", errno.ENOENT),
    ("/root/overlong", errno.ENOEXEC),
    ("/root/text", errno.ENOEXEC),
    ("/root/empty", errno.ENOEXEC),
    ("/root/plain/below", errno.ENOTDIR),
    ("/dev/zero", errno.EACCES),
    ("/proc/version", errno.EACCES),
])
def test_what_is_not_a_program_is_refused(guest, path, error):
    assert guest.check(f"exec-cases try {path}") == f"errno {error}\n"


@pytest.mark.parametrize("interpreter, error", [
    ("/nowhere", errno.ENOENT),
    ("/root", errno.EACCES),
    ("/etc/hosts", errno.EACCES),
    ("/root/text", errno.EIO),
    ("/root/overlong", errno.ELIBBAD),
    ("/root/other-machine", errno.ELIBBAD),
    ("/root/cut-short", errno.ELIBBAD),
    ("/root/plain", errno.ELIBBAD),  # at the program's own address
])
def test_a_bad_interpreter_fails_the_call_and_spares_the_caller(guest, interpreter, error):
    guest.write_file("/tmp/dynamic", needing(interpreter.encode() + b"\0"))
    assert guest.check("exec-cases try /tmp/dynamic") == f"errno {error}\n"
    if error == errno.ENOENT:
        assert "its interpreter /nowhere is missing" in guest.check("dmesg")


@pytest.mark.layer("posix")
def test_running_needs_execute_permission_only(guest):
    refused = (f"errno {errno.EACCES}\n", 0)
    guest.write_file("/tmp/program", elf())
    guest.check("busybox chmod 644 /tmp/program")
    assert guest.run("exec-cases try /tmp/program") == refused
    guest.check("busybox chmod 744 /tmp/program")
    assert guest.run("exec-cases try-as-nobody /tmp/program") == refused
    guest.check("busybox chmod 711 /tmp/program")
    assert guest.run("exec-cases try-as-nobody /tmp/program") == ("", 43)


@pytest.mark.layer("posix", only=["from-threads"])
@pytest.mark.parametrize("case", [
    "auxiliary-vector", "argument-limits", "inheritance", "from-threads", "no-arguments",
])
def test_the_new_program_starts_as_on_linux(guest, case):
    assert guest.check(f"exec-cases {case}") == "ok\n"


@pytest.mark.layer("posix")
def test_proc_shows_the_new_program(guest):
    assert guest.check("busybox readlink /proc/self/exe") == "/usr/bin/busybox\n"
    assert guest.check("cat /proc/self/cmdline") == "cat\0/proc/self/cmdline\0"
    maps = guest.check("busybox cat /proc/self/maps")
    for line in r"r-xp .* /usr/bin/busybox", r"rw-p .* \[heap\]", r"rw-p .* \[stack\]":
        assert re.search(line + "$", maps, re.MULTILINE), maps


def test_exec_events_name_the_script(guest):
    guest.check("cd /sys/kernel/tracing; echo sched_process_exec task_rename > set_event")
    guest.check("exec-cases try /root/script; echo > set_event")
    trace = guest.check("cat trace; cd")
    assert re.search(r"task_rename: pid=(\d+) oldcomm=exec-cases newcomm=script .*\n"
                     r".* sched_process_exec: filename=/root/script pid=\1 old_pid=\1\n", trace)
