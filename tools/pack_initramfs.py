"""Packs a staged root folder as an initramfs. Usage: pack_initramfs.py FOLDER OUTPUT"""

import sys

from tracekern.cpio import Archive


def main(folder: str, output: str) -> None:
    archive = Archive()
    archive.add_contents("", folder)
    with open(output, "wb") as file:
        file.write(archive.finish())


if __name__ == "__main__":
    main(*sys.argv[1:])
