"""Starts ./other_user, and pesters that job's own sockets at every stage. Nothing may come of it.

Usage: strays.py pmix|sm|network [FILES [OPTION...]]     FILES is the job's limit on open files
"""
import contextlib
import os
import random
import re
import resource
import socket
import struct
import subprocess
import sys
import time
from pathlib import Path

EACH = 40  # connections of each kind, at each stage
rng = random.Random(1)
kept = []


def eventually(find):
    while not (found := find()):
        assert job.poll() is None, "the job has ended"
        time.sleep(0.01)
    return found


def variable_of(pe, pattern):
    """The wrapper has written the PE's variables before it makes the second file."""
    eventually(Path(f"ready.{pe}").exists)
    return re.search(pattern, Path(f"environment.{pe}").read_text(), re.MULTILINE)[1]


def handshake(name, kind=0, rank=0):
    """What a PMIx client sends first."""
    credential = struct.pack("II", os.geteuid(), os.getegid())
    body = (b"native\0" + struct.pack("!I", len(credential)) + credential + bytes([kind]) +
            name + b"\0" + struct.pack("!I", rank) + b"4.2.2\0v4\0\1hash\0")
    return header(len(body)) + body


def header(length):
    return struct.pack("iII0N", -1, 0xffffffff, length)


def pester_pmix():
    port = int(variable_of(0, r"^PMIX_SERVER_URI\w*=.*tcp4://127\.0\.0\.1:(\d+)$"))
    name = variable_of(0, r"^PMIX_NAMESPACE=(.*)$").encode()
    wrong = name[:-1] + b"x"
    pester_port(port, handshake(wrong)[:-1],
                [header(100), header(0), header(0xffffffff), handshake(name)[:-1], handshake(wrong),
                 handshake(wrong, kind=3), header(8) + b"\xff" * 8])


def pester_port(port, trickle, texts):
    slow = []
    for _ in range(EACH):
        for text in (b"", b"\0", *texts, b"GET / HTTP/1.0\r\n\r\n",
                     rng.randbytes(rng.randrange(1, 20000))):
            stray = socket.create_connection(("127.0.0.1", port))
            with contextlib.suppress(ConnectionError):
                stray.sendall(text)
            fate = rng.choice(["stay", "stay", "close", "reset"])
            if fate == "reset":
                stray.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            if fate != "stay":
                stray.close()
                continue
            kept.append(stray)
            if not text:
                slow.append(stray)
    for byte in trickle:
        for stray in slow:
            with contextlib.suppress(ConnectionError):
                stray.send(bytes([byte]))


def files_of(pid):
    own = set()
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            own.add(os.readlink(link))
    return own


def ports_of(pid):
    """The ports at which this very process listens."""
    own = files_of(pid)
    rows = map(str.split, Path("/proc/net/tcp").read_text().splitlines())
    return [int(row[1].split(":")[1], 16) for row in rows
            if row[3] == "0A" and f"socket:[{row[9]}]" in own]


def pester_network(pes):
    for pe in pes:
        pid = os.readlink(f"pid.{pe}")
        for port in eventually(lambda pid=pid: ports_of(pid)):
            pester_port(port, b"slow", [b"", b"\x78\x56\x34", bytes(8), b"\xff" * 64])
            for _ in range(3 * EACH):
                kept.append(socket.create_connection(("127.0.0.1", port)))


def listener_of(pid):
    """The address at which this very process listens for packets, or None."""
    own = files_of(pid)
    for line in Path("/proc/net/unix").read_text(errors="replace").splitlines():
        fields = line.split()
        if fields[3:5] == ["00010000", "0005"] and f"socket:[{fields[6]}]" in own:
            return fields[7].replace("@", "\0", 1)
    return None


def pester_sm():
    """PE 1 is held back, so these are all ahead of it in PE 0's queue."""
    eventually(Path("pid.0").is_symlink)
    address = eventually(lambda: listener_of(os.readlink("pid.0")))
    for size in [0] * 2 * EACH + list(range(1, 600)):
        stray = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET | socket.SOCK_NONBLOCK)
        stray.connect(address)
        if size % 8 == 0 and size:
            socket.send_fds(stray, [rng.randbytes(size)], [0] * rng.randrange(1, 4))
        elif size:
            stray.send(rng.randbytes(size))
        if rng.random() < 0.7:
            kept.append(stray)
        else:
            stray.close()


def check_nothing_came():
    for stray in kept:
        with contextlib.suppress(ConnectionError, BlockingIOError):
            assert stray.recv(1, socket.MSG_DONTWAIT) == b"", "a stray connection got an answer"


hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
files = int(sys.argv[2]) if len(sys.argv) > 2 else hard
at_pmix = pester_pmix if sys.argv[1] == "pmix" else lambda: None
at_sm = pester_sm if sys.argv[1] == "sm" else lambda: None
at_network = pester_network if sys.argv[1] == "network" else lambda pes: None
for leftover in [*Path().glob("*.[01]"), *map(Path, ["connect", "begin", "end"])]:
    leftover.unlink(missing_ok=True)

WRAPPER = """env >environment.$PMIX_RANK; touch ready.$PMIX_RANK
until [ -e connect ]; do sleep 0.01; done; exec ./other_user"""
job = subprocess.Popen(["prlimit", f"--nofile={files}", "oshrun", "-n", "2", *sys.argv[3:], "sh",
                        "-c", WRAPPER],
                       stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
try:
    at_pmix()  # before any PE connects
    Path("connect").touch()
    eventually(Path("pid.0").is_symlink)
    at_pmix()  # while PE 0 starts, and waits in the fence
    at_sm()
    at_network([0])  # before the PEs have connected to each other
    Path("begin").touch()
    for _ in range(2):
        line = job.stdout.readline()
        assert line == "running\n", line
    at_pmix()  # before the last fence
    at_network([0, 1])
    Path("end").touch()
    rest = job.stdout.read()
    assert (job.wait(), rest) == (0, ""), (job.returncode, rest)
    check_nothing_came()
    print(f"the job took no notice of {len(kept)} connections that stayed")
finally:
    job.terminate()
    job.wait()
