"""Usage: stress.py kills|clean|hogs COUNT SEED

Runs ./stress_job over and over. This process is a subreaper, so whatever a job leaves behind
becomes its child, and it signals nothing but its own descendants.
"""
import collections
import contextlib
import ctypes
import os
import random
import signal
import subprocess
import sys
import time

PATIENCE = 120  # seconds for one job, which needs a fraction of one
PR_SET_CHILD_SUBREAPER = 36
STAGES = ["starting", "working", "ending"]


class Failure(Exception):
    pass


def require(holds, complaint):
    if not holds:
        raise Failure(complaint)


def children(pid):
    """Oldest first."""
    try:
        with open(f"/proc/{pid}/task/{pid}/children") as listing:
            return [int(child) for child in listing.read().split()]
    except OSError:
        return []


def kill(pid, number):
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, number)
        return True
    return False


class Job:
    def __init__(self, pes):
        signal.alarm(PATIENCE)
        self.pes = pes
        self.lines = []
        self.process = subprocess.Popen(
            ["oshrun", "-n", str(pes), "./stress_job"],
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def reach(self, stage):
        """Reads the output until some PE is at `stage`, or to the end."""
        while stage != "starting" and stage not in self.lines:
            line = self.process.stdout.readline()
            if not line:
                break
            self.lines.append(line.strip())

    def find(self, role, pe):
        """Waits for that process to exist. None if the job ends first."""
        path = {"oshrun": [], "runner": [0], "server": [0, 0], "PE": [0, 1 + pe]}[role]
        while self.process.poll() is None:
            pid = self.process.pid
            with contextlib.suppress(IndexError):
                for index in path:
                    pid = children(pid)[index]
                return pid
            time.sleep(0.0002)
        return None

    def finish(self):
        self.reach(None)
        self.process.stdout.close()
        return self.process.wait()

    def is_complete(self):
        return self.lines.count("done") == self.pes

    def check_clean(self, bystanders=()):
        status = self.finish()
        require(status == 0 and self.is_complete() and len(self.lines) == 3 * self.pes,
                f"status {status}, output {self.lines}")
        check_nothing_left(bystanders)


def check_nothing_left(bystanders=()):
    left = set(children(os.getpid())) - set(bystanders)
    require(not left, f"processes are left: {left}")
    files = os.listdir(os.environ["TMPDIR"])
    if "PRIVATE_SEGMENTS" in os.environ:
        with open("/proc/sysvipc/shm") as segments:
            files += os.listdir("/dev/shm") + segments.readlines()[1:]
    require(not files, f"files or segments are left: {files}")


def time_stages(pes):
    """How long each stage lasts on this machine."""
    job = Job(pes)
    lengths = {}
    for stage, following in zip(STAGES, STAGES[1:] + [None]):
        start = time.monotonic()
        job.reach(following)
        lengths[stage] = time.monotonic() - start
    job.check_clean()
    return lengths


def kill_once(pes, role, pe, number, stage, delay):
    """Returns whether the victim was still there."""
    job = Job(pes)
    job.reach(stage)
    time.sleep(delay)
    victim = job.find(role, pe)
    hit = victim is not None and kill(victim, number)
    status = job.finish()
    require(status != 0 or job.is_complete(), f"status 0 from a broken job: {job.lines}")
    if role in ("oshrun", "runner"):
        # Nobody may be left to wait for the rest of the job, which has to end all the same.
        with contextlib.suppress(ChildProcessError):
            while True:
                os.wait()
    if status > 0 and role != "oshrun":
        require(any(line.startswith(("oshrun:", "tessera:")) for line in job.lines),
                f"status {status} with no reason: {job.lines}")
    check_nothing_left()
    return hit


def run_kills(count, chance):
    lengths = {pes: time_stages(pes) for pes in (2, 3, 4)}
    hits = collections.Counter()
    while sum(hits.values()) < count:
        pes = chance.choice(list(lengths))
        role = chance.choice(["PE", "PE", "PE", "oshrun", "runner", "server"])
        number = chance.choice([signal.SIGKILL] * 3 + [signal.SIGTERM])
        stage = chance.choice(STAGES)
        pe = chance.randrange(pes)
        delay = chance.random() * lengths[pes][stage]
        print(f"{pes} PEs: {number.name} to {role} {pe if role == 'PE' else ''}, "
              f"{delay:.4f} s into {stage}", flush=True)
        hits[stage] += kill_once(pes, role, pe, number, stage, delay)
    print(f"{count} kills: {dict(hits)}")


def run_clean(count, chance, hogs=()):
    for _ in range(count):
        Job(chance.choice([2] * 9 + [3])).check_clean(hogs)
    print(f"{count} jobs")


def run_beside_hogs(count, chance):
    """Two processors are enough to fight over, whatever the machine's size."""
    processors = sorted(os.sched_getaffinity(0))[:2]
    os.sched_setaffinity(0, processors)
    spin = f"while kill -0 {os.getpid()}; do :; done"
    hogs = [subprocess.Popen(["sh", "-c", spin]) for _ in processors]
    run_clean(count, chance, [hog.pid for hog in hogs])


def end_descendants():
    while left := children(os.getpid()):
        for pid in left:
            kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)


def on_alarm(*_):
    tree = subprocess.run(["ps", "-o", "pid,ppid,stat,wchan,args", "-s", str(os.getsid(0))],
                          stdout=subprocess.PIPE, text=True, check=False).stdout
    raise Failure(f"a job hangs:\n{tree}")


def main():
    mode, count, seed = sys.argv[1:]
    require(ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0, "no subreaper")
    signal.signal(signal.SIGALRM, on_alarm)
    run = {"kills": run_kills, "clean": run_clean, "hogs": run_beside_hogs}[mode]
    try:
        run(int(count), random.Random(int(seed)))
    finally:
        signal.alarm(0)
        end_descendants()


main()
