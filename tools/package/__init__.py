"""Installs the host command and packs it. The Makefile runs this: see build.mk."""
