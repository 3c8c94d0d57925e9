"""Usage: tutorial.py PAGE

Does what a reader of the page does, in the current folder, and stops at the first surprise.

    ```c        is saved under the name in its first line's comment
    ```diff     edits the file that was saved last
    ```console  runs each line that begins with "$ "

The lines shown below a command must be among those that it prints. "..." stands for any text. The
command must fail if the first of them is an error of the library's, and otherwise succeed.
"""
import re
import subprocess
import sys
from pathlib import Path


def edit(file, diff):
    lines = diff.splitlines(keepends=True)
    old, new = ("".join(line[1:] for line in lines if line[0] != other) for other in "+-")
    text = file.read_text()
    if text.count(old) != 1:
        sys.exit(f"{file} does not have this exactly once:\n{old}")
    file.write_text(text.replace(old, new))


def run(command, *shown):
    result = subprocess.run(command, shell=True, text=True, check=False,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    print(f"$ {command}\n{result.stdout}", end="")
    if (result.returncode != 0) != (bool(shown) and shown[0].startswith("tessera: PE")):
        sys.exit(f"the page does not expect status {result.returncode}")
    for line in shown:
        pattern = ".*".join(map(re.escape, line.split("...")))
        if not re.search(f"^{pattern}$", result.stdout, re.M):
            sys.exit(f"the page also shows: {line}")


def follow(page):
    file = None
    for kind, block in re.findall(r"^```(\w+)\n(.*?)^```$", page, re.M | re.S):
        if kind == "c":
            file = Path(re.match(r"/\* (\w+\.c) \*/", block)[1])
            file.write_text(block)
        elif kind == "diff":
            edit(file, block)
        elif kind == "console":
            for step in re.split(r"^\$ ", block, flags=re.M)[1:]:
                run(*step.splitlines())


follow(Path(sys.argv[1]).read_text())
