"""Starts ./other_user as root, and checks that the user nobody gets none of that job's memory."""
import contextlib
import os
import socket
import subprocess
import time
from pathlib import Path

NOBODY = 65534


@contextlib.contextmanager
def as_nobody():
    """The kernel judges by the effective ids, and drops root's capabilities with them."""
    os.setgroups([])
    os.setegid(NOBODY)
    os.seteuid(NOBODY)
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(0)


def eventually(find):
    while not (found := find()):
        assert job.poll() is None, "the job has ended"
        time.sleep(0.01)
    return found


def pid_of(pe):
    eventually(Path(f"pid.{pe}").is_symlink)
    return os.readlink(f"pid.{pe}")


def open_files(pid):
    """What each of /proc/PID/fd/* refers to."""
    files = {}
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            files[link] = os.readlink(link)
    return files


def listener_of(pid):
    """The address at which this very process listens for packets, or None."""
    own = open_files(pid).values()
    for line in Path("/proc/net/unix").read_text(errors="replace").splitlines():
        fields = line.split()
        if fields[3:5] == ["00010000", "0005"] and f"socket:[{fields[6]}]" in own:
            return fields[7].replace("@", "\0", 1)
    return None


def is_refused(path):
    try:
        os.close(os.open(path, os.O_RDONLY))
    except PermissionError:
        return True
    return False


def check_socket():
    """PE 1 is held back, so the stranger is first in PE 0's queue."""
    address = eventually(lambda: listener_of(pid_of(0)))
    with as_nobody():
        stranger = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        stranger.connect(address)
    Path("begin").touch()
    data, descriptors, _, _ = socket.recv_fds(stranger, 65536, 64)
    assert not data and not descriptors, f"received {len(data)} bytes and {descriptors}"
    for _ in range(2):
        assert job.stdout.readline() == "running\n"
    assert not listener_of(pid_of(0)), "the socket outlives start-up"
    print("the socket refuses")


def check_files(pid):
    files = open_files(pid)
    memory = [link for link, target in files.items() if target.startswith("/memfd:")]
    assert memory, f"no segment among {files}"
    maps = [line.split(maxsplit=5) for line in Path(f"/proc/{pid}/maps").read_text().splitlines()]
    shared = [fields for fields in maps if fields[1] in ("rw-s", "r--s")]
    named = [fields[5] for fields in shared
             if fields[1] == "rw-s" and not fields[5].startswith("/memfd:")]
    named += [target for target in files.values() if target.startswith("/dev/shm/")]
    assert shared and not named, f"memory that has a name: {named}"
    mapped = [f"/proc/{pid}/map_files/{fields[0]}" for fields in shared]
    with as_nobody():
        for path in [*memory, *mapped, f"/proc/{pid}/fd", f"/proc/{pid}/mem"]:
            assert is_refused(path), f"{path} is open to another user"


job = subprocess.Popen(["oshrun", "-n", "2", "./other_user"], stdout=subprocess.PIPE, text=True)
try:
    check_socket()
    check_files(pid_of(0))
    check_files(pid_of(1))
    print("the files refuse")
    Path("end").touch()
    assert job.wait() == 0
    print("the job went on")
finally:
    job.terminate()
    job.wait()
