"""Sends each argument to the launcher's PMI socket, and prints each answer.

Usage: pmi_client.py TEXT...

A TEXT that ends in a semicolon completes a request. Any other is a part of one.
"""
import os
import socket
import sys
import time

server = socket.socket(fileno=int(os.environ["PMI_FD"]))
answers = server.makefile()
for text in sys.argv[1:]:
    server.sendall(text.replace(";", "\n").encode())
    if text.endswith(";"):
        print(answers.readline().strip() or "hung up", flush=True)
    else:
        time.sleep(0.05)
