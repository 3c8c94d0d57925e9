"""Usage: profile_check.py CHECK FOLDER [ARGUMENT]... Asserts on a profile's files."""
import collections
import json
import os
import re
import sys
from pathlib import Path


def load(folder, name="profile.json"):
    with open(os.path.join(folder, name), encoding="utf-8") as file:
        return json.load(file)


def same(got, expected):
    assert got == expected, f"got {got}, expected {expected}"


def traffic(folder):
    """The numbers of profile_traffic.c."""
    profile = load(folder)
    same((profile["format"], profile["version"], len(profile["pes"])), ("tessera-profile", 1, 4))
    with open(os.path.join(os.path.dirname(__file__), "profile_traffic.c")) as source:
        marks = {n: re.findall(r"; +/\* (\w+) \*/", line) for n, line in enumerate(source, 1)}
    for pe in profile["pes"]:
        me, after = pe["pe"], (pe["pe"] + 1) % 4
        # Kind, calls, bytes of each, and the PEs that get how many bytes from each.
        expected = {
            "scalar": ("put", 2000, 8, {after: 8}),
            "get": ("get", 1, 300, {0: 300}),
            "blocks": ("put", 1, 168, {after: 168}),
            "signal": ("put", 1, 36, {after: 36}),
            "extension": ("get", 1, 2, {after: 2}),
            "threads": ("atomic", 15000, 8, {after: 8}),
            "alltoall": ("collective", 1, 64, dict.fromkeys(range(4), 16)),
            "exchange": ("collective", 1, 96, {after: 96}),
        }
        if me % 2:
            expected["team"] = ("put", 1, 100, {3: 100})
            expected["broadcast"] = ("collective", 1, 40, {3: 40} if me == 1 else {})
        got = {}
        for use in pe["sites"]:
            site = profile["sites"][use["site"]]
            if use["bytes"]:
                same(site["file"], "profile_traffic.c")
                same(use["evenly_spaced"], 1998 if site["routine"] == "shmem_long_p" else 0)
                got[marks[site["line"]][0]] = (site["kind"], use["calls"], use["bytes"])
        same(got, {mark: (k, n, n * size) for mark, (k, n, size, _) in expected.items()})
        sizes, messages, volume = (collections.Counter() for _ in range(3))
        for kind, calls, size, targets in expected.values():
            sizes[kind, 1 << size.bit_length() - 1] += calls
            for target, each in targets.items():
                messages[kind, target] += calls
                volume[kind, target] += calls * each
        same({(s["kind"], s["from"]): s["calls"] for s in pe["sizes"]}, sizes)
        same({(f["kind"], f["pe"]): f["calls"] for f in pe["traffic"]}, messages)
        same({(f["kind"], f["pe"]): f["bytes"] for f in pe["traffic"]}, volume)
        same(pe["threads"], 4)
    assert not os.path.exists(folder + "/parts")


def trace(folder, limit):
    """Each call is an event on a named track, or is counted as dropped."""
    profile, timeline = load(folder), load(folder, "trace.json")
    events = timeline["traceEvents"]
    tracks = {(e["pid"], e["tid"]) for e in events if e["name"] == "thread_name"}
    calls = [e for e in events if e["ph"] == "X"]
    assert all((e["pid"], e["tid"]) in tracks and e["ts"] >= 0 and e["dur"] > 0 for e in calls)
    assert len(tracks) <= sum(pe["threads"] for pe in profile["pes"])
    if not profile["dropped_events"]:
        same({(e["pid"], e["tid"]) for e in calls}, tracks)
    made = [sum(use["calls"] for use in pe["sites"]) for pe in profile["pes"]]
    same(len(calls), sum(min(count, int(limit)) for count in made))
    same(timeline["otherData"]["dropped_events"], sum(made) - len(calls))
    same(profile["dropped_events"], sum(made) - len(calls))


def ending(folder, how, puts="10"):
    """The numbers of profile_endings.c. A PE that is sent SIGTERM has only so long to save, so on
    a busy machine just the one that ended the job is sure to be there."""
    profile = load(folder)
    same([pe["ending"] for pe in profile["pes"] if pe["pe"] == 1], [how])
    for pe in profile["pes"]:
        same([(f["pe"], f["calls"]) for f in pe["traffic"]], [(0, int(puts))])
        assert pe["computing" if pe["pe"] == 1 else "waiting"] > 0.3, pe
    if len(profile["pes"]) > 1:
        same(profile["most_awaited"]["pe"], 1)
    if all(pe["ending"] == "finalize" for pe in profile["pes"]):
        same(len(profile["pes"]), profile["npes"])
    assert os.path.exists(folder + "/report.html") and not os.path.exists(folder + "/parts")


def near(pe, share, seconds):
    """Within 10 points of what the program measured."""
    assert abs(pe[share] - float(seconds)) < 0.1 * pe["seconds"], (share, seconds, pe)


def stalls(folder, seconds):
    """This and the next checks are for profile_answers.c."""
    near(load(folder)["pes"][0], "transferring", seconds)


def quick(folder, processor_seconds):
    pe = load(folder)["pes"][0]
    assert pe["transferring"] > 0.5 * float(processor_seconds), (processor_seconds, pe)


def polled(folder, seconds):
    profile = load(folder)
    waiter = profile["pes"][1]
    at_end = sum(use["seconds"] for use in waiter["sites"] if profile["sites"][use["site"]]["kind"] == "barrier")
    near(waiter, "waiting", float(seconds) + at_end)
    same(profile["most_awaited"]["pe"], 0)


def within(folder):
    for pe in load(folder)["pes"]:
        assert sum(use["seconds"] for use in pe["sites"]) < 1.02 * pe["seconds"], pe


def worked(folder, seconds):
    near(load(folder)["pes"][1], "computing", seconds)


def unpolled(folder):
    same([(site["calls"], site.get("polling")) for site in load(folder)["sites"] if site["kind"] == "get"],
         [(3000000, None)])


def brief(folder, grown_kib):
    pe = load(folder)["pes"][0]
    same((pe["threads"], pe["traffic"][0]["calls"]), (1001, 1000))
    # AddressSanitizer keeps its own record of each thread.
    assert int(grown_kib) < 2000 or "sanitize" in os.environ["TEST_CFLAGS"], grown_kib


def reduced(folder):
    volume = collections.Counter()
    for pe in load(folder)["pes"]:
        for each in pe["reductions"]:
            for i in range(each["count"]):
                volume[pe["pe"], each["first"] + i * each["stride"]] += each["bytes"]
    same(volume, {(a, b): 40 + 800 * (a % 2 * b % 2) + 8 * ((a, b) == (3, 1)) for a in range(4) for b in range(4)})


def died(folder, how):
    pe = load(folder)["pes"][-1]
    same((pe["pe"], pe["ending"], pe["traffic"][0]["bytes"]), (1, how, 777))


def save(folder, profile):
    os.makedirs(folder, exist_ok=True)
    Path(folder, "profile.json").write_text(json.dumps(profile), "utf-8")


def invent(folder, npes, hosts, slower=False):
    """Makes up a job of one second, in which each PE puts 1 MiB to the next and then waits. In the
    slower one the lines have moved by three, the puts take longer, and there is a quiet."""
    npes, calls, moved = int(npes), 1 << 17, 3 * bool(slower)
    rows = [("shmem_long_p", "put", 20, calls, 8 * calls, 0.4 if slower else 0.1),
            ("shmem_barrier_all", "barrier", 30, 10, 0, 0.1 if slower else 0.2)]
    rows += [("shmem_quiet", "order", 21, 10, 0, 0.05)] * bool(slower)

    def counts(row, pes):
        return dict(calls=row[3] * pes, bytes=row[4] * pes, evenly_spaced=row[4] // 8 * pes, seconds=row[5] * pes)
    inside = sum(row[5] for row in rows)
    profile = dict(
        format="tessera-profile", version=1, program="heat", npes=npes, dropped_events=0,
        most_awaited=dict(pe=0, seconds=0),
        sites=[dict(counts(row, npes), routine=row[0], kind=row[1], function="main", file="heat.c",
                    object="heat", line=row[2] + moved, offset=4096) for row in rows],
        pes=[dict(pe=pe, threads=1, host=f"node{pe * int(hosts) // npes}", program="heat", ending="finalize",
                  seconds=1, computing=1 - inside, transferring=inside - rows[1][5], waiting=rows[1][5],
                  sites=[dict(counts(row, 1), site=i) for i, row in enumerate(rows)],
                  sizes=[{"kind": "put", "from": 8, "calls": calls}],
                  traffic=[dict(pe=(pe + 1) % npes, kind="put", calls=calls, bytes=8 * calls)])
             for pe in range(npes)])
    save(folder, profile)
    return profile


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
