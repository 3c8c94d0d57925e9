"""Runs ./endings, and checks each job's status, that no output is lost and that none is added.

Usage: endings.py [--pes N] [--seed N] CASES JOBS LAUNCHER...

CASES is "sample", which deals JOBS jobs so that all ways and all activities come up equally often,
or the arguments of endings.c, joined by commas, to be run JOBS times.
"""
import argparse
import itertools
import random
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

# The way, who takes it, and the job's status.
WAYS = [
    ("finalize", "all", 0), ("finalize", "one", 0), ("finalize", "one", 5),
    ("return", "all", 0), ("return", "one", 0), ("return", "all", 3), ("return", "one", 4),
    ("exit", "several", 0), ("exit", "one", 6), ("pthread_exit", "several", 0),
    *[("global_exit", who, status) for who in ("one", "several", "all") for status in (0, 7)],
    ("thread", "one", 0), ("thread", "one", 8),
    ("error", "one", 1), ("error", "all", 1),
]
CRASHES = [("abort", "one", 128 + signal.SIGABRT), ("_exit", "one", 9),
           *[("signal", "one", 128 + number)
             for number in (signal.SIGSEGV, signal.SIGTERM, signal.SIGKILL)]]
# Launchers that send no SIGTERM.
KILLERS = ("srun", "mpiexec.mpich")
PLAIN = ("return", "exit", "pthread_exit")
# What the other PEs do. The second kind cannot end once a PE has left.
INDEPENDENT = ["compute", "print", "lock", "put", "get", "atomic", "strided", "signal", "request",
               "finalize", "return"]
DEPENDENT = ["barrier", "reduce", "malloc", "wait", "read", "broadcast", "split", "nonblocking",
             "threads"]


class Case(NamedTuple):
    way: str
    leavers: int
    status: int
    others: str
    output: str

    def is_global(self):
        return self.way in ("global_exit", "thread")

    def is_crash(self):
        return self.way in ("abort", "signal")


def deal(choices, rng):
    while True:
        yield from rng.sample(choices, len(choices))


def sample(rng, pes, ways):
    independent, anything = deal(INDEPENDENT, rng), deal(INDEPENDENT + DEPENDENT, rng)
    for way, who, status in deal(ways, rng):
        count = {"one": 1, "several": rng.randint(2, pes - 1), "all": pes}[who]
        leavers = sum(1 << pe for pe in rng.sample(range(pes), count))
        others = next(independent if way in PLAIN and status == 0 else anything)
        if way == "finalize":
            others = next(independent) if status == 0 else "finalize"
        yield Case(way, leavers, int(status), others, rng.choice(["pipe", "file"]))


def contents(path):
    return path.read_text() if path.exists() else ""


def messages(case, leavers, killer):
    """What may be printed beside the program's output: expressions that must match, or need not."""
    pe = "PE (" + "|".join(map(str, leavers)) + ")"
    needed, allowed = [], []
    if case.way == "error":
        needed.append(rf"tessera: {pe}: shmem_long_p: .*99.*\n( {{9}}.*\n)*")
    elif case.is_crash():
        needed.append(rf"oshrun: {pe} .* was killed by signal {case.status - 128} .*\n")
        allowed.append(rf"tessera: {pe}: (crashed on|backtrace:).*\n( {{9}}.*\n)*")
    elif case.status and not case.is_global() and not killer:
        needed.append(rf"oshrun: {pe} .* exited with status {case.status}\.\n")
    if killer:  # the job before this one may still hold the nodes
        allowed.append(r"srun: job \d+ (queued and waiting for|has been allocated) resources\n")
    if killer and case.status:
        allowed.append(r"(srun|slurmstepd[-\w]*): .*\n")
    return needed, allowed


def faults(case, folder, pes, status, printed, errors, killer):
    leavers = [pe for pe in range(pes) if case.leavers >> pe & 1]
    if status != case.status:
        yield f"the status is {status}"
    for pe in range(pes):
        # A process that crashes keeps only its standard output, and one that is killed nothing.
        lost = pe in leavers and case.is_crash() and case.status != 128 + signal.SIGTERM
        killed = lost and case.status == 128 + signal.SIGKILL
        if case.output == "file":
            printed += contents(folder / f"out.{pe}")
        for text in (f"line of {pe}\n", f"<last words of {pe}>"):
            if text not in printed and not killed:
                yield f"{text!r} is missing"
            printed = printed.replace(text, "", 1)
        if not lost and contents(folder / f"file.{pe}") != f"written by {pe}\n":
            yield f"file.{pe} holds {contents(folder / f'file.{pe}')!r}"
    if case.way not in ("error", "_exit") and not case.is_crash():
        # Of several PEs that end the job, the first may leave the others no time.
        handled = [contents(folder / f"handler.{pe}") == f"handler of {pe}\n" for pe in leavers]
        if not (any if case.status or case.is_global() else all)(handled):
            yield "an exit handler's output is missing"
    needed, allowed = messages(case, leavers, killer)
    yield from (f"no message like {text}" for text in needed if not re.search(text, errors))
    for text in needed + allowed:
        errors = re.sub(text, "", errors)
    if (printed + errors).strip():
        yield f"noise: {(printed + errors).strip()}"


def run(case, pes, launcher):
    folder = Path("job")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    command = [*launcher, "-n", str(pes), "../endings", *map(str, case)]
    job = subprocess.run(["timeout", "-k", "5", "30", *command], cwd=folder, check=False,
                         stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    found = list(faults(case, folder, pes, job.returncode, job.stdout, job.stderr,
                        launcher[0] in KILLERS))
    if found:
        print(" ".join(command), *found, sep="\n    ", flush=True)
    return not found


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--pes", type=int, default=4)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("cases")
    parser.add_argument("jobs", type=int)
    parser.add_argument("launcher", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    if options.cases == "sample":
        # After a crash, they kill the other PEs unwarned.
        ways = WAYS if options.launcher[0] in KILLERS else WAYS + CRASHES
        cases = sample(random.Random(options.seed), options.pes, ways)
    else:
        way, leavers, status, others, output = options.cases.split(",")
        cases = itertools.repeat(Case(way, int(leavers), int(status), others, output))
    right = sum(run(case, options.pes, options.launcher)
                for case in itertools.islice(cases, options.jobs))
    print(f"{right} of {options.jobs} jobs ended well")
    sys.exit(right != options.jobs)


main()
