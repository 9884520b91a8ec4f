"""The host command: boots tracekern in QEMU and talks to it."""

# Of the whole project: --version, the man page and the packages all take it from here.
VERSION = "0.1.0"
