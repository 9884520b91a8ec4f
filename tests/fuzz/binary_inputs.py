"""Where the targets that read binary formats start from."""

import stat
import struct

from inputs import Inputs
from test_initramfs import TRAILER, entry
from tracekern.cpio import Archive

EDGES = [struct.pack("<Q", value) for value in (
    0xfff, 0x1000, 0x10000, 1 << 30, 1 << 31, 0x200000000000, 1 << 63, (1 << 64) - 0x1000)]


def archive():
    made = Archive()
    made.add_directory("bin")
    made.add_file("bin/a", b"contents")
    made.add_symlink("b", "bin/a")
    return made.finish()


CPIO = Inputs(
    words=["070701", "070702", "TRAILER!!!\0", "00000000", "00000001", "ffffffff", "FFFFFFFD",
           b"\x1f\x8b", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", "BZh"],
    seeds=[archive(), archive() + bytes(8) + archive().replace(b"070701", b"070702")])


def linked(name, data=b""):
    return entry(name, data=data, ino=9, nlink=3)


INITRAMFS = Inputs(
    words=[*CPIO.words, "..", "/", "000041ed", "000081a4", "0000a1ff", "00000002"],
    seeds=[archive(),
           linked("a") + entry("b", data=b"1") + linked("c") + linked("d", b"2") + TRAILER
           + linked("e", b"3") + linked("f", b"3") + TRAILER,
           entry("d/e/f") + entry("l", stat.S_IFLNK, b"d/e") + linked("l/../g") + linked("/h", b"1")
           + entry("d/e/f", stat.S_IFDIR) + entry("d/e/f", stat.S_IFCHR, rdev=(1, 5))
           + entry("./d/", stat.S_IFDIR) + entry("p", stat.S_IFIFO, ino=1, nlink=2) + TRAILER],
    regressions={
        "a directory is another user's": (entry("d", stat.S_IFDIR, owner=1) + entry("d/f")
                                          + TRAILER),
        "a link is listed twice": linked("a") + linked("a", b"1") + TRAILER,
        "a link's first name is replaced": (linked("a") + entry("a", data=b"1") + linked("b", b"2")
                                            + TRAILER),
    })

ET_REL, ET_EXEC, ET_DYN = 1, 2, 3
PT_LOAD, PT_INTERP, PT_GNU_STACK = 1, 3, 0x6474e551
HEADER_SIZE = 64
HEAD_SIZE = 1024  # as in fuzz_elf.c


def elf_header(kind, entry=0, segments=0, sections=0, sections_at=0):
    return struct.pack("<4s3B9xHHIQQQI6H", b"\x7fELF", 2, 1, 1, kind, 62, 1, entry, HEADER_SIZE,
                       sections_at, 0, HEADER_SIZE, 56, segments, 64, sections, 1)


def program(kind, base, interpreter=b""):
    # Type, flags, offset, address, physical address, size in the file and in memory, alignment.
    segments = [(PT_LOAD, 5, 0, base, 0, 0x1800, 0x1800, 0x1000),
                (PT_LOAD, 6, 0x2010, base + 0x3010, 0, 0x100, 0x5000, 0x200000),
                (PT_GNU_STACK, 6, 0, 0, 0, 0, 0, 0),
                (PT_INTERP if interpreter else 0, 4, HEADER_SIZE + 4 * 56, 0, 0, len(interpreter),
                 0, 1)]
    return (elf_header(kind, base + 0x1000, len(segments), sections_at=0x3000)
            + b"".join(struct.pack("<II6Q", *each) for each in segments) + interpreter)


ELF = Inputs(
    words=EDGES,
    seeds=[program(ET_EXEC, 0x400000),
           program(ET_DYN, 0, b"/ld.so\0").ljust(HEAD_SIZE, b"\0") + program(ET_DYN, 0),
           program(ET_EXEC, 0x10000, b"/l\0").ljust(HEAD_SIZE, b"\0") + program(ET_EXEC, 0x20000)])

SHT_PROGBITS, SHT_SYMTAB, SHT_STRTAB, SHT_RELA, SHT_NOBITS = 1, 2, 3, 4, 8
WRITE, ALLOC, EXECUTE = 1, 2, 4
R_64, R_PC32, R_32S = 1, 2, 11


def module(export_name_at=0, table_alignment=8):
    """A module with one of all that the linker reads, small enough that most mutations matter."""
    strings = bytearray(b"\0")

    def string(text):
        strings.extend(text.encode() + b"\0")
        return len(strings) - len(text) - 1

    def relocations(*entries):
        return b"".join(struct.pack("<QIIq", *each) for each in entries)

    # Name, binding and type, section, size.
    symbols = b"".join(struct.pack("<IBxHQQ", string(name), info, section, 0, size)
                       for name, info, section, size in [
                           ("", 0, 0, 0), ("init_module", 0x12, 3, 8), ("info", 0x01, 4, 4),
                           ("trace_a", 0x10, 0, 0), ("neighbour", 0x10, 0, 0), ("no", 0x20, 0, 0),
                           ("__tracepoint_first", 0x10, 0, 0), ("zero", 0x11, 6, 8)])
    # Name, type, flags, contents, link, info, alignment.
    sections = [
        ("", 0, 0, b"", 0, 0, 0),
        (".strtab", SHT_STRTAB, 0, strings, 0, 0, 1),
        (".symtab", SHT_SYMTAB, 0, symbols, 1, 0, 8),
        (".text", SHT_PROGBITS, ALLOC | EXECUTE, bytes(16), 0, 0, 16),
        (".modinfo", SHT_PROGBITS, ALLOC, b"name=a\0vermagic=fuzz\0license=GPL\0", 0, 0, 1),
        ("__ksymtab", SHT_PROGBITS, ALLOC, bytes(24), 0, 0, table_alignment),
        (".bss", SHT_NOBITS, ALLOC | WRITE, bytes(8), 0, 0, 8),
        (".rela", SHT_RELA, 0, relocations((0, R_PC32, 3, -4), (4, R_32S, 4, 0)), 2, 3, 8),
        (".rela", SHT_RELA, 0, relocations((0, R_64, 2, export_name_at), (8, R_64, 1, 0)), 2, 5, 8),
    ]
    names = [string(section[0]) for section in sections]
    table, body = b"", b""
    for name, (_, kind, flags, contents, link, info, alignment) in zip(names, sections):
        table += struct.pack("<IIQQQQIIQQ", name, kind, flags, 0,
                             HEADER_SIZE + 64 * len(sections) + len(body), len(contents), link,
                             info, alignment, 24)
        body += contents + bytes(-len(contents) % 8)
    return elf_header(ET_REL, sections=len(sections), sections_at=HEADER_SIZE) + table + body


MODULE = Inputs(
    words=EDGES + """__ksymtab __param __tracepoints __trace_events __jump_table __trace_entrances
        cleanup_module __this_module tiny= ports= wide= bit-mask= flag inverse= name= names= buffer=
        -128 65535 -9223372036854775808 0xffffffff off --""".split(),
    seeds=[module(), 'tiny=-3 ports=1,0x2,03 wide=9 bit-mask=0xf flag inverse=on other -- x',
           'name="a b" "names=a,,c" buffer=seven name="a b" flag=N'],
    regressions={
        "export's name is outside the module": module(export_name_at=1 << 40),
        "table is not aligned": module(table_alignment=1),
    })


def bpf(*instructions):
    """Each is a code, destination, source, offset and immediate."""
    return b"".join(struct.pack("<BBhi", code, source << 4 | destination, offset, immediate)
                    for code, destination, source, offset, immediate in instructions)


MOVE, COPY, ADD, AND, IF_EQUAL, CALL, EXIT = 0xb7, 0xbf, 0x07, 0x57, 0x15, 0x85, 0x95
LOAD_WORD, PUT_BYTE, PUT_WORD, LOAD_IMMEDIATE = 0x79, 0x72, 0x7a, 0x18
IF_AT_MOST = 0xbd  # against a register
MAP, MAP_VALUE = 5, 6
GLOBALS, HASH, RING = 0, 4, 5  # as in tests/host/bpf/machine.h
LOOK_UP, GET_COMM, RESERVE, SUBMIT = 1, 16, 131, 132


def map_in_r1(kind, number):
    return bpf((LOAD_IMMEDIATE, 1, kind, 0, number), (0, 0, 0, 0, 0))


RETURN_0 = bpf((MOVE, 0, 0, 0, 0), (EXIT, 0, 0, 0, 0))
KEY_IN_R2 = bpf((PUT_WORD, 10, 0, -8, 0), (COPY, 2, 10, 0, 0), (ADD, 2, 0, 0, -8))

# The target generates larger programs itself. These touch an object's last byte, so that one small
# change steps over its end.
BPF = Inputs(
    words=[RETURN_0, KEY_IN_R2, map_in_r1(MAP, HASH), map_in_r1(MAP_VALUE, GLOBALS)],
    seeds=[
        bpf((PUT_BYTE, 10, 0, -1, 0)) + RETURN_0,
        map_in_r1(MAP_VALUE, GLOBALS) + bpf((PUT_BYTE, 1, 0, 95, 0)) + RETURN_0,
        map_in_r1(MAP_VALUE, GLOBALS) + bpf((MOVE, 2, 0, 0, 96), (CALL, 0, 0, 0, GET_COMM))
        + RETURN_0,
        KEY_IN_R2 + map_in_r1(MAP, HASH)
        + bpf((CALL, 0, 0, 0, LOOK_UP), (IF_EQUAL, 0, 0, 1, 0), (PUT_BYTE, 0, 0, 31, 0)) + RETURN_0,
        map_in_r1(MAP, RING)
        + bpf((MOVE, 2, 0, 0, 9), (MOVE, 3, 0, 0, 0), (CALL, 0, 0, 0, RESERVE),
              (IF_EQUAL, 0, 0, 4, 0), (PUT_BYTE, 0, 0, 8, 0), (COPY, 1, 0, 0, 0),
              (MOVE, 2, 0, 0, 0), (CALL, 0, 0, 0, SUBMIT)) + RETURN_0,
        bpf((LOAD_WORD, 2, 1, 8, 0), (AND, 2, 0, 0, 7)) + RETURN_0 + b"\x0e",
    ],
    regressions={
        "a-bound-far-below-its-map": map_in_r1(MAP_VALUE, GLOBALS)
        + bpf((COPY, 2, 1, 0, 0), (ADD, 2, 0, 0, -1 << 29), (PUT_BYTE, 1, 0, 0, 0),
              (ADD, 1, 0, 0, 1), (IF_AT_MOST, 1, 2, -3, 0)) + RETURN_0,
    })


(INT, PTR, ARRAY, STRUCT, UNION, ENUM, FWD, TYPEDEF, VOLATILE, CONST, RESTRICT, FUNC, FUNC_PROTO,
 VAR, DATASEC, FLOAT, DECL_TAG, TYPE_TAG, ENUM64) = (kind << 24 for kind in range(1, 20))
KIND_FLAG = 1 << 31


def btf(*types):
    """Type 1 is an int. The strings are a, at 1, and b, at 3."""
    words = b"".join(struct.pack(f"<{len(each)}I", *each) for each in [(1, INT, 4, 32), *types])
    header = struct.pack("<HBB5I", 0xeb9f, 1, 0, 24, 0, len(words), len(words), 5)
    return header + words + b"\0a\0b\0"


BTF = Inputs(
    words=[struct.pack("<I", word) for word in (*range(8), 32, 1 << 30, *range(INT, ENUM64, INT))],
    seeds=[
        btf((1, STRUCT | KIND_FLAG | 3, 24, 1, 1, 3 << 24, 0, 3, 64, 3, 4, 128),
            (0, UNION | 2, 8, 1, 1, 0, 3, 5, 0), (0, PTR, 2), (0, ARRAY, 0, 1, 1, 2)),
        btf((0, FUNC_PROTO | 2, 1, 1, 1, 0, 0), (1, FUNC, 2), (3, DECL_TAG, 3, 0), (1, VAR, 1, 0),
            (1, DATASEC | 1, 8, 5, 4, 4)),
        btf((1, ENUM | 1, 4, 1, 7), (0, ENUM64 | 1, 8, 1, 7, 7), (1, FWD, 0), (1, TYPEDEF, 2),
            (0, VOLATILE, 5), (0, CONST, 6), (0, RESTRICT, 7), (1, TYPE_TAG, 8), (1, FLOAT, 8)),
        btf((1, INT, 4, 2 << 16 | 5), (1, STRUCT | 2, 8, 1, 2, 1, 3, 1, 32)),
    ])
