"""Usage: profile_page.py CHECK... Looks at reports in one Chromium, and prints "CHECK passed" for
each check that did. Some need folders that the test script has made."""
import re
import subprocess
import sys
import traceback

from profile_browser import Browser
from profile_check import invent, load, same, save


def shows(selector, *patterns):
    text = page.text(selector)
    for pattern in patterns:
        assert re.search(pattern, text), f"no {pattern} in {text}"


def show(name, npes, hosts, change=None):
    """Opens the report of a made-up job."""
    profile = invent(name, npes, hosts)
    if change:
        change(profile)
        save(name, profile)
    subprocess.run(["oshmem_profile", "--report", name], check=True)
    page.look(1280)
    page.open(name + "/report.html")


def names():
    shown = r'<img src=x onerror=a\(\)><!--<script>"\\&\ufffd{4}\xe9'
    subprocess.run(["oshmem_profile", "--compare", "two", "two"], check=True)
    for file in "report", "comparison":
        page.open(f"two/{file}.html")
        shows("body", "Profile of " + shown, rf"PE 1 arrives late.* shmem_barrier_all at {shown}\.c:\d+")
        same(page.run("[document.scripts.length, document.images.length]"), [3, 0])


def threads():
    page.open("wide/report.html")
    shows("#about", "4 PEs on 1 host", "16 threads")
    page.run("{ const button = document.querySelectorAll('#sites th button')[5]; button.click(); button.click() }")
    same([int(row[5].replace(",", "")) for row in page.rows("#sites")],
         sorted(site["calls"] for site in load("wide")["sites"]))
    same([row[4] for row in page.rows("#routines") if row[0] == "shmem_finalize"], ["8"])
    sizes = page.run("[...document.querySelector('#sizes table').rows].map(row => row.cells[2].innerText)")
    same(sizes, ["8,000", "0", "4", "2", "4"])


def hosts():
    page.look(1280)
    page.open("handed/report.html")
    shows("#about", "4 PEs on 3 hosts", "16 threads")
    same([row[0] for row in page.rows("#traffic")], ["PE 0\nh1", "PE 1\nh2", "PE 2\nh2", "PE 3\nh3"])


def release():
    page.open("old/report.html")
    shows("#advice", "PE 1")
    same(page.rows("#traffic")[2], ["PE 2", "548 B", "0", "0"])


def advice():
    def spend(puts, barriers, waiting):
        def change(profile):
            for pe in profile["pes"]:
                pe.update(computing=1 - puts - waiting, transferring=puts, waiting=waiting)
                pe["sites"][0]["seconds"], pe["sites"][1]["seconds"] = puts, barriers
            profile["sites"][0]["seconds"], profile["sites"][1]["seconds"] = 4 * puts, 4 * barriers
        return change
    show("tiny", 4, 1)
    shows("#advice", r"Many tiny puts. shmem_long_p at heat.c:20 .* one strided put")
    show("idle", 4, 1, spend(0.0001, 0.95, 0.95))
    assert re.fullmatch(r"Much waiting. It takes 95.0% .* shmem_barrier_all at heat.c:30 .*", page.text("#advice"))
    show("fine", 4, 1, spend(0.0001, 0.01, 0.01))
    same(page.text("#advice"), "Nothing stands out.")
    assert "-g" not in page.text("#about")


def missing():
    def lose(profile):
        del profile["pes"][2]
        profile["most_awaited"] = {"pe": 1, "seconds": 7e-6}
    show("lost", 4, 1, lose)
    shows("#advice", "Nothing is known of PE 2")
    assert "awaited" not in page.text("body")
    same(page.rows("#traffic")[2], ["PE 2"] + ["no data"] * 4)
    same(page.rows("#times")[2], ["PE 2", "no data"])


def reductions():
    def only_reduce(profile):
        for pe in profile["pes"]:
            pe.update(traffic=[], reductions=[dict(first=3, stride=-2, count=2, calls=1, bytes=40)])
    show("reduced", 4, 1, only_reduce)
    same(page.rows("#traffic")[0], ["PE 0", "0", "40 B", "0", "40 B"])
    page.changing_address(lambda: page.run("location.hash = 'measure=calls'"))
    shows("#heaviest", "PE 0 \u2192 PE 1, 1 call;")


def keyboard():
    """From nodes to PEs, at 1,024 PEs."""
    def focused():
        return page.run("document.activeElement.ariaLabel")
    show("large", 1024, 8)
    page.press("Tab")
    same(page.run("document.activeElement.closest('table').id"), "times")
    for _ in range(3):
        page.press("Tab")
    same(focused(), "node0 \u2192 node0: 127 MiB")
    page.press("ArrowRight")
    same(focused(), "node0 \u2192 node1: 1 MiB")
    page.changing_address(lambda: page.press("Enter"))
    for _ in range(15):
        page.press("ArrowDown")
    same(focused(), "PEs 120\u2013127 \u2192 PEs 128\u2013135: 1 MiB")
    page.changing_address(lambda: page.press("Enter"))
    same(page.rows("#traffic")[7][:3], ["PE 127\nnode0", "1 MiB", "0"])
    page.changing_address(lambda: page.press("Escape"))
    same(len(page.rows("#traffic")), 16)


def back():
    def state():
        return page.run("$('measure').value"), page.rows("#traffic")[0][2]
    show("menus", 4, 2)
    page.changing_address(lambda: page.run("$('measure').value = 'calls'; $('measure').onchange()"))
    same(state(), ("calls", "131 k"))
    page.open("wide/report.html")
    page.back()
    same(state(), ("calls", "131 k"))
    page.changing_address(lambda: page.run("history.back()"))
    same(state(), ("bytes", "1 MiB"))


def layout():
    """Nothing is cut off or tiny, and the bars differ from their background."""
    for npes, hosts in (64, 1), (1024, 64):
        show(f"layout{npes}", npes, hosts)
        for width, theme in (400, "light"), (640, "dark"), (1280, "forced"):
            page.look(width, theme)
            same(page.run("""[...document.querySelectorAll('th, td, small, p')].filter(cell =>
                cell.getBoundingClientRect().right > document.documentElement.clientWidth ||
                cell.scrollWidth > cell.clientWidth + 1 ||
                parseFloat(getComputedStyle(cell).fontSize) < 12).map(cell => cell.innerText)"""), [])
            card, bar = page.run("""['section', '.stack .computing'].map(name =>
                +getComputedStyle(document.querySelector(name)).backgroundColor.match(/\\d+/g)[1])""")
            assert abs(card - bar) > 100 and (card > 128) == (theme == "light"), (theme, card, bar)


def comparison():
    invent("before", 4, 1)
    invent("after", 8, 2, "slower")
    subprocess.run(["oshmem_profile", "--compare", "before", "after"], check=True)
    page.look(1280)
    page.open("after/comparison.html")
    same(page.rows("#changed-routines")[0][:4], ["shmem_long_p", "100 ms", "400 ms", "+300 ms"])
    same([row[1] for row in page.rows("#changed-lines")],
         ["heat.c:23 (was 20)", "heat.c:24 (new)", "heat.c:33 (was 30)"])


page = Browser()
for name in sys.argv[1:]:
    try:
        globals()[name]()
        print(name, "passed", flush=True)
    except AssertionError:
        traceback.print_exc()
page.close()
