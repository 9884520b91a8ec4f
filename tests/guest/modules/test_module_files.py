"""Modules' parameters, /sys/module, and the files that modules add to /proc."""

import re
import shlex
from errno import EEXIST, EINVAL

import pytest

from command import outcome, tracekern
from harness import Guest

KNOBS = "/sys/module/knobs/parameters"

SOURCES = {
    "knobs": """
        #define KNOB(type, name, kind) static type name; module_param(name, kind, 0644)
        KNOB(unsigned char, tiny, byte);
        KNOB(short, small, short);
        KNOB(unsigned short, port, ushort);
        KNOB(int, plain_int, int);
        KNOB(unsigned int, natural, uint);
        KNOB(unsigned int, mask, hexint);
        KNOB(long, wide, long);
        KNOB(unsigned long, size, ulong);
        KNOB(u64, huge, ullong);
        KNOB(bool, flag, bool);
        KNOB(bool, inverse, invbool);
        KNOB(char *, label, charp);
        static char buffer[6] = "hello", *names[2];
        static int hidden, fixed = 7, list[3], listed;
        module_param_string(word, buffer, sizeof(buffer), S_IRUGO | S_IWUSR);
        module_param_array(list, int, &listed, 0644);
        module_param_array(names, charp, NULL, 0644);
        module_param(hidden, int, 0);
        module_param(fixed, int, S_IRUGO);
        static char *first_label;

        static int start(void)
        {
            first_label = label;
            pr_info("hidden=%d inverse=%d listed=%d", hidden, inverse, listed);
            return 0;
        }
        static void stop(void) { pr_info("label was %s, is %s", first_label, label); }
    """,
    "shelf": """
        static char *name = "shelf";
        static bool tidy = true;
        module_param(name, charp, 0);
        module_param(tidy, bool, 0);

        static int show(struct file *file, struct text *text)
        {
            text_puts(text, "a book\\n");
            return 0;
        }
        static long read(struct file *file, struct io *io, s64 *pos)
        {
            return text_read(file, io, pos, show);
        }
        static long write(struct file *file, struct io *io, s64 *pos)
        {
            proc_remove(name);
            return io->size;
        }
        static void release(struct file *file) { pr_info("uses=%u", THIS_MODULE->uses); }

        static int start(void)
        {
            struct file_ops ops = { .read = read, .write = write, .release = release };

            return proc_create(name, 0, &ops);
        }
        static void stop(void) { if (tidy) proc_remove(name); }
    """,
}


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("modules")
    for name, body in SOURCES.items():
        (folder / f"{name}.c").write_text(
            f"#include <kernel/module.h>\n{body}\n"
            'module_init(start);\nmodule_exit(stop);\nMODULE_LICENSE("GPL");\n')
        assert outcome(tracekern("module", f"{name}.c", cwd=folder)) == (0, b"", b"")
    booted = Guest(files={f"/root/{module.name}": module for module in folder.glob("*.ko")})
    yield booted
    booted.close()


@pytest.fixture
def guest(machine):
    """Has no module loaded and an empty log."""
    machine.check("for name in $(ls /sys/module); do rmmod $name; done; dmesg -C")
    return machine


# Parameters.

@pytest.mark.parametrize("given, name, shown", [
    ("tiny=255", "tiny", "255"),
    ("small=-32768", "small", "-32768"),
    ("port=0xffff", "port", "65535"),
    ("plain-int=-010", "plain_int", "-8"),
    ("natural=1 natural=4294967295", "natural", "4294967295"),
    ("mask=171", "mask", "0x0000ab"),
    ("wide=-9223372036854775808", "wide", "-9223372036854775808"),
    ("size=+5", "size", "5"),
    ("huge=18446744073709551615", "huge", "18446744073709551615"),
    ("flag", "flag", "Y"),
    ("flag=On", "flag", "Y"),
    ("flag flag=off", "flag", "N"),
    ("inverse=n", "inverse", "N"),
    ("", "label", "(null)"),
    ('label="a, b=c" flag', "label", "a, b=c"),
    ('"label=a b"', "label", "a b"),
    ("word=hi", "word", "hi"),
    ("list=1,-2", "list", "1,-2"),
    ("names=a,b", "names", "a,b"),
    ("tiny=1 -- tiny=2", "tiny", "1"),
])
def test_a_parameter_takes_linuxs_syntax(guest, given, name, shown):
    guest.check(f"insmod knobs.ko {shlex.quote(given)}")
    assert guest.check(f"cat {KNOBS}/{name}") == f"{shown}\n"


@pytest.mark.parametrize("given", [
    "tiny=256", "small=32768", "small=-32769", "natural=-1", "plain_int=-+1", "plain_int=",
    "plain_int", "huge=18446744073709551616", "flag=o", "word=sixsix", "list=1,2,3,4", "list=1,",
    pytest.param("label=" + "x" * 1025, id="long label"),
])
def test_a_bad_value_fails_the_load_and_is_named(guest, given):
    assert guest.run(f"insmod knobs.ko label=kept {given}").status == 1
    assert f"knobs: parameter '{given.split('=')[0]}' " in guest.check("dmesg")
    assert guest.check("ls /sys/module") == ""


def test_init_sees_the_parameters_and_an_unknown_one_is_ignored(guest):
    log = guest.check("insmod knobs.ko nonsense=1 hidden=3 inverse=n list=4,5 && dmesg")
    assert "knobs: unknown parameter 'nonsense' ignored" in log
    assert "hidden=3 inverse=1 listed=2" in log


def test_a_write_sets_a_parameter_and_its_old_string_stays_readable(guest):
    guest.check(f"insmod knobs.ko label=old && echo new > {KNOBS}/label")
    assert "label was old, is new\n" in guest.check(f"echo new > {KNOBS}/label; rmmod knobs; dmesg")


def test_a_refused_write_changes_no_element(guest):
    guest.check("insmod knobs.ko list=1,2")
    assert guest.run(f"echo 7,8,x > {KNOBS}/list").status == 1
    assert guest.check(f"cat {KNOBS}/list") == "1,2\n"


def test_the_mode_hides_or_protects_a_parameter_from_root_too(guest):
    names = guest.check(f"insmod knobs.ko && ls {KNOBS}").split()
    assert "fixed" in names and "hidden" not in names
    assert "No such file" in guest.run(f"cat {KNOBS}/hidden").output
    assert "Permission denied" in guest.run(f"echo 8 > {KNOBS}/fixed").output
    assert guest.check(f"cat {KNOBS}/fixed") == "7\n"


# /sys/module.

def test_each_loaded_module_has_a_directory(guest):
    guest.check("insmod knobs.ko && insmod shelf.ko")
    assert guest.check("ls /sys/module").split() == ["knobs", "shelf"]
    size = re.search(r"^knobs (\d+) ", guest.check("cat /proc/modules"), re.MULTILINE)[1]
    assert guest.check("(cd /sys/module/knobs; cat initstate refcnt coresize)").split() == [
        "live", "0", size]


@pytest.mark.parametrize("use, file", [
    ("cat", f"< {KNOBS}/tiny"), ("echo 1", f"> {KNOBS}/tiny"),
    ("cat", "< /sys/module/knobs/refcnt"),
])
def test_an_open_file_holds_no_module_and_does_not_pass_to_the_next(guest, use, file):
    output, status = guest.run(
        f"insmod knobs.ko; {{ rmmod knobs && insmod knobs.ko && {use}; }} {file}")
    assert status == 1 and "No such device" in output
    assert guest.check(f"cat {KNOBS}/tiny") == "0\n"


# /proc.

def test_an_open_proc_file_holds_its_module_until_release_returns(guest):
    assert "shelf" in guest.check("insmod shelf.ko && ls /proc").split()
    assert "in use" in guest.run("rmmod shelf < /proc/shelf").output
    assert "uses=1\n" in guest.check("dmesg")
    assert "shelf" not in guest.check("rmmod shelf && ls /proc").split()


def test_a_removed_proc_file_serves_those_who_have_it_open(guest):
    assert guest.check("insmod shelf.ko; { echo > /proc/shelf; cat; } < /proc/shelf") == "a book\n"
    assert "No such file" in guest.run("cat /proc/shelf").output
    guest.check("rmmod shelf")


def test_a_proc_file_that_is_left_behind_is_removed_with_a_warning(guest):
    assert "shelf: left /proc/shelf behind" in guest.check(
        "insmod shelf.ko tidy=n && rmmod shelf && dmesg")
    assert "No such file" in guest.run("cat /proc/shelf").output


@pytest.mark.parametrize("name, error", [
    ("", EINVAL), ("..", EINVAL), ("a/b", EINVAL), ("12", EINVAL), ("version", EEXIST),
    ("tracepoint-sample", EEXIST),
])
def test_a_proc_name_that_is_impossible_or_taken_is_refused(guest, name, error):
    guest.check("modprobe tracepoint-sample")
    assert guest.run(f"insmod shelf.ko name={name}").status == 1
    assert f"init function failed with error {-error}\n" in guest.check("dmesg")
    assert guest.check("ls /sys/module") == "tracepoint_sample\n"
