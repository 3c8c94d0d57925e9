"""Usage: profile_check.py CHECK FOLDER [ARGUMENT]... Asserts on a profile's files."""
import collections
import json
import os
import re
import subprocess
import sys
from html.parser import HTMLParser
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
    same(len(tracks), sum(pe["threads"] for pe in profile["pes"]))
    calls = [e for e in events if e["ph"] == "X"]
    assert all((e["pid"], e["tid"]) in tracks and e["ts"] >= 0 and e["dur"] > 0 for e in calls)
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


def widen(folder, npes):
    """Rewrites the profile as that of a larger job, whose PEs repeat those of this one."""
    profile, npes = load(folder), int(npes)
    few, pes = profile["pes"], []
    for number in range(npes):
        pe = few[number % len(few)]
        flows = [dict(f, pe=(number + f["pe"] - pe["pe"]) % npes) for f in pe["traffic"]]
        pes.append(dict(pe, pe=number, traffic=flows))
    for site in profile["sites"]:
        for count in "calls", "bytes", "seconds", "evenly_spaced":
            site[count] *= npes // len(few)
    old = Path(folder, "profile.json").read_text("utf-8")
    new = json.dumps(dict(profile, npes=npes, pes=pes))
    for path in Path(folder, "profile.json"), Path(folder, "report.html"):
        path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")


class Page(HTMLParser):
    """The tags and the visible text of a page."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        assert not {"src", "href"} & dict(attrs).keys(), f"<{tag}> loads something"

    def handle_data(self, data):
        if self.tags and self.tags[-1] not in ("script", "style"):
            self.text += data


def page(folder, *patterns):
    """Chromium shows text like the patterns, after two clicks that sort the sites by calls."""
    with open(folder + "/report.html", encoding="utf-8") as file:
        html = file.read()
    with open(folder + "/clicked.html", "w", encoding="utf-8") as file:
        file.write(html + "<script>const button = document.querySelectorAll('th button')[3];"
                   "button.click(); button.click();</script>")
    command = ["chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
               "--disable-background-networking", "--disable-component-update", "--disable-sync",
               "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={folder}/browser",
               "--dump-dom", folder + "/clicked.html"] + ["--no-sandbox"] * (os.geteuid() == 0)
    dom = subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout
    shown = Page(dom)
    same((shown.tags.count("script"), shown.tags.count("img")), (3, 0))
    for pattern in patterns + ("put calls",):
        assert re.search(pattern, shown.text), f"no {pattern} in {shown.text}"
    rows = re.findall(r"<tr>(?:<td>[^<]*</td>){3}<td>([\d,]+)</td>", dom)
    same([int(calls.replace(",", "")) for calls in rows],
         sorted(site["calls"] for site in load(folder)["sites"]))


globals()[sys.argv[1]](*sys.argv[2:])
