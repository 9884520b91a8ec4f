"""The host command: boots tracekern in QEMU and talks to it."""
