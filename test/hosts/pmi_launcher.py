"""A strict PMI-1 launcher for one host, after Flux's RFC 13.

Usage: pmi_launcher.py PES VALUE_LIMIT MAPPING PROGRAM [ARGUMENT...]

An empty MAPPING means that it has none. It fails on a long key or value, or a key that is put twice.
"""
import os
import selectors
import socket
import subprocess
import sys

pes, limit, mapping = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
store = {"PMI_process_mapping": mapping} if mapping else {}
pending, waiting, children = {}, [], []
sockets = selectors.DefaultSelector()
ANSWERS = {"init": "response_to_init rc=0 pmi_version=1 pmi_subversion=1",
           "get_maxes": f"maxes rc=0 kvsname_max=64 keylen_max=64 vallen_max={limit}",
           "get_my_kvsname": "my_kvsname rc=0 kvsname=job", "finalize": "finalize_ack rc=0"}


def answer(client, text):
    client.sendall(f"cmd={text}\n".encode())


def serve(client, request):
    command, key = request["cmd"], request.get("key")
    if command == "put":
        assert len(key) < 64 and len(request["value"]) < limit, request
        assert key not in store and key not in pending, request
        pending[key] = request["value"]
        answer(client, "put_result rc=0")
    elif command == "get":
        answer(client, f"get_result rc=0 value={store[key]}" if key in store else "get_result rc=4")
    elif command == "barrier_in":
        waiting.append(client)
        if len(waiting) == pes:
            store.update(pending)
            while waiting:
                answer(waiting.pop(), "barrier_out rc=0")
    elif command == "abort":
        sys.exit(int(request["exitcode"]))
    else:
        answer(client, ANSWERS[command])


try:
    for rank in range(pes):
        ours, theirs = socket.socketpair()
        place = {"PMI_FD": str(theirs.fileno()), "PMI_RANK": str(rank), "PMI_SIZE": str(pes)}
        children.append(subprocess.Popen(sys.argv[4:], env=os.environ | place,
                                         pass_fds=[theirs.fileno()]))
        theirs.close()
        sockets.register(ours, selectors.EVENT_READ)
    while sockets.get_map():
        for ready, _ in sockets.select():
            lines = ready.fileobj.recv(4096).decode().splitlines()
            if not lines:
                sockets.unregister(ready.fileobj)
            for line in lines:
                serve(ready.fileobj, dict(word.split("=", 1) for word in line.split()))
    sys.exit(max(child.wait() % 256 for child in children))
finally:
    for child in children:
        child.kill()
