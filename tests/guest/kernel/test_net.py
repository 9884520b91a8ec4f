"""The loopback network. The cases are in programs/net-*.c."""

import re

import pytest

from c_cases import case_names
from memory import meminfo
from tracefs import ROOT, in_tracefs, records

pytestmark = pytest.mark.layer("net")

GUEST_OPTIONS = {"cpus": 4, "memory": 64}

PINGS = ["/bin/ping", "busybox ping"]

# Caches keep an empty slab each. One packet lost in each round of `churn` would be over 1 MiB.
LEAK_TOLERANCE_KIB = 128


def device_counts(guest):
    """Bytes and packets received, then bytes, packets and drops in sending."""
    columns = guest.check("grep lo: /proc/net/dev").split()
    return [int(columns[index]) for index in (1, 2, 9, 10, 12)]


@pytest.mark.layer("posix")
@pytest.mark.parametrize("case", case_names("net-udp"))
def test_udp(guest, case):
    assert guest.run(f"net-udp {case}") == ("ok\n", 0)


@pytest.mark.layer("posix")
@pytest.mark.parametrize("case", case_names("net-raw"))
def test_raw_sockets(guest, case):
    assert guest.run(f"net-raw {case}") == ("ok\n", 0)


@pytest.mark.layer("posix")
@pytest.mark.parametrize("case", case_names("net-local"))
def test_local_sockets(guest, case):
    assert guest.run(f"net-local {case}") == ("ok\n", 0)


@pytest.mark.layer("posix")
def test_packets_and_sockets_leak_no_memory(guest):
    load = ("net-udp churn && net-udp hoarding && net-udp broadcast"
            " && net-local hoarding && ping -q -c 200 -i 0 -s 2000 localhost")
    guest.check(load)
    before = meminfo(guest)
    guest.check(load)
    assert before - meminfo(guest) < LEAK_TOLERANCE_KIB


@pytest.mark.parametrize("ping", PINGS)
def test_ping_takes_a_name_and_options_after_it(guest, ping):
    output = guest.check(f"{ping} localhost -c 5 -i 0.01")
    replies = re.findall(r"^64 bytes from 127.0.0.1: seq=(\d) ttl=64 time=[\d.]+ ms$", output, re.M)
    assert output.startswith("PING localhost (127.0.0.1): 56 data bytes\n")
    assert replies == list("01234")
    assert "5 packets transmitted, 5 packets received, 0% packet loss\n" in output


def test_ping_takes_a_source_address_and_multicast_has_no_route(guest):
    """BusyBox sets IP_MULTICAST_IF for any -I, and gives up if that fails."""
    assert " 1 packets received" in guest.check("busybox ping -c 1 -t 3 -I 127.0.0.1 localhost")
    output, status = guest.run("busybox ping -c 1 224.0.0.1")
    assert status == 1 and "Network is unreachable" in output


@pytest.mark.parametrize("size", [0, 65507])
def test_ping_of_extreme_size_is_answered_and_counted(guest, size):
    before = device_counts(guest)
    assert f"\n{size + 8} bytes from" in guest.check(f"ping -c 1 -s {size} 127.0.0.1")
    growth = [now - then for now, then in zip(device_counts(guest), before)]
    assert growth == [2 * (size + 28), 2, 2 * (size + 28), 2, 0]


@pytest.mark.parametrize("arguments, complaint", [
    ("", "usage"), ("-s 65508 localhost", "at most 65507"), ("-i soon localhost", "not a duration"),
    ("no-such-name", "unknown host"),
])
def test_ping_explains_bad_arguments(guest, arguments, complaint):
    output, status = guest.run(f"ping {arguments}")
    assert status and complaint in output


def test_ping_sums_up_when_interrupted(guest):
    guest.start("ping -i 1000 localhost")
    guest.expect("seq=0")
    guest.send("\x03")
    assert "1 packets transmitted, 1 packets received" in guest.finish().output


def test_device_that_is_down_drops_packets(guest):
    *before, drops = device_counts(guest)
    output = guest.check_busybox("""ifconfig lo down
        /bin/ping -c 1 -W 0.01 localhost; echo status $?
        ifconfig lo 127.0.0.1 up; ifconfig lo""")
    assert "0 packets received, 100% packet loss\nstatus 1\n" in output
    assert "inet addr:127.0.0.1  Mask:255.0.0.0" in output and "UP LOOPBACK RUNNING" in output
    assert device_counts(guest) == [*before, drops + 1]


@pytest.mark.parametrize("ping", PINGS)
def test_request_and_reply_each_fire_the_events_in_linuxs_order(guest, ping):
    found = records(in_tracefs(guest, f"""echo >trace; echo 'net:*' >set_event
        {ping} 127.0.0.1 -c 1 >/dev/null; echo >set_event; cat trace"""))
    request, reply = (re.search(r"skbaddr=(ffff\w{12}) ", each.text)[1] for each in found[::4])
    assert [each.text for each in found] == [
        f"{event}: dev=lo skbaddr={packet} {rest}"
        for packet in (request, reply)
        for event, rest in [("net_dev_queue", "len=98"), ("netif_rx", "len=84"),
                            ("net_dev_xmit", "len=98 rc=0"), ("netif_receive_skb", "len=84")]
    ]


def test_events_have_linuxs_formats(guest):
    def own_part(event):
        return guest.check(f"cat {ROOT}/events/net/{event}/format").split("\n\n", 1)[1]

    # The adopted case net-length-filter pins netif_rx.
    assert own_part("net_dev_queue") == own_part("netif_receive_skb") == own_part("netif_rx")
    assert own_part("net_dev_xmit") == (
        "\tfield:void * skbaddr;\toffset:8;\tsize:8;\tsigned:0;\n"
        "\tfield:unsigned int len;\toffset:16;\tsize:4;\tsigned:0;\n"
        "\tfield:int rc;\toffset:20;\tsize:4;\tsigned:1;\n"
        "\tfield:__data_loc char[] name;\toffset:24;\tsize:4;\tsigned:0;\n\n"
        'print fmt: "dev=%s skbaddr=%p len=%u rc=%d", '
        "__get_str(name), REC->skbaddr, REC->len, REC->rc\n")
