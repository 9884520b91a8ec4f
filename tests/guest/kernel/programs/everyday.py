#!/usr/bin/env python3
"""Runs in a guest: what asyncio and SQLite ask of a kernel. Prints what each part found."""

import asyncio
import os
import socket
import sqlite3
from asyncio.subprocess import PIPE

WRITERS = 2
TRANSACTIONS = 25


async def shout(reader, writer):
    writer.write((await reader.read()).upper())
    await writer.drain()
    writer.close()


async def ask(reader, writer):
    writer.write(b"a" * 500_000)
    writer.write_eof()
    return (await reader.read()).count(b"A")


async def use_asyncio():
    print("sleep", await asyncio.sleep(0.001, "over"))
    ours, theirs = [await asyncio.open_connection(sock=end) for end in socket.socketpair()]
    print("pair", (await asyncio.gather(ask(*ours), shout(*theirs)))[0])
    async with await asyncio.start_unix_server(shout, "/dev/shm/server"):
        print("server", await ask(*await asyncio.open_unix_connection("/dev/shm/server")))
    child = await asyncio.create_subprocess_exec("cat", stdin=PIPE, stdout=PIPE)
    print("subprocess", (await child.communicate(b"echo"))[0].decode(), child.returncode)
    print("executor", await asyncio.get_running_loop().run_in_executor(None, sum, range(10)))


def connect(journal):
    return sqlite3.connect(f"/var/tmp/{journal}.db", timeout=600, isolation_level=None)


def count_up(journal):
    """Without working locks, two writers would read the same number."""
    database = connect(journal)
    for _ in range(TRANSACTIONS):
        database.execute("begin immediate")
        count, = database.execute("select count(*) from numbers").fetchone()
        os.sched_yield()
        database.execute("insert into numbers values (?)", [count])
        database.execute("commit")


def use_sqlite(journal):
    database = connect(journal)
    mode, = database.execute(f"pragma journal_mode = {journal}").fetchone()
    database.execute("create table numbers (n)")
    database.close()
    for _ in range(WRITERS):
        if not os.fork():
            count_up(journal)
            os._exit(0)
    for _ in range(WRITERS):
        os.wait()
    print(mode, *connect(journal).execute("select count(distinct n) from numbers").fetchone())


use_sqlite("delete")
use_sqlite("wal")
asyncio.run(use_asyncio())
