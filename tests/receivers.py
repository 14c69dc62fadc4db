# SPDX-License-Identifier: GPL-2.0-or-later
"""Receivers on loopback for what a nightly sends."""

import email
import email.policy
import http.server
import json
import socketserver
import threading


class Receiver:
    """Serves while it is entered. While `down`, it refuses each message."""

    def __init__(self, handler):
        self.server = socketserver.TCPServer(("127.0.0.1", 0), handler)
        self.server.receiver = self
        self.port = self.server.server_address[1]
        self.messages = []
        self.down = False

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *unused):
        self.server.shutdown()
        self.server.server_close()

    def take(self):
        """What has arrived since the last call."""
        taken, self.messages = self.messages, []
        return taken


class Webhook(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        receiver = self.server.receiver
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not receiver.down:
            receiver.messages.append({**body, "headers": self.headers})
        self.send_response(503 if receiver.down else 204)
        self.end_headers()

    def log_message(self, *unused):
        pass


class Smtp(socketserver.StreamRequestHandler):
    def say(self, line):
        self.wfile.write(line.encode() + b"\r\n")

    def read_mail(self):
        lines = iter(self.rfile.readline, b".\r\n")
        raw = b"".join(line.removeprefix(b".") for line in lines)
        return email.message_from_bytes(raw, policy=email.policy.default)

    def handle(self):
        receiver, dialogue = self.server.receiver, []
        self.say("220 ready")
        for line in self.rfile:
            dialogue.append(line.decode().strip())
            verb = line[:4].decode().upper()
            if verb == "EHLO":
                self.say("250-hello\r\n250 AUTH PLAIN")
            elif verb == "AUTH":
                self.say("334 ")
                dialogue.append(self.rfile.readline().decode().strip())
                self.say("235 welcome")
            elif verb == "DATA":
                self.say("354 go on")
                mail = self.read_mail()
                mail.dialogue = dialogue
                receiver.messages.append(mail)
                self.say("250 taken")
            elif verb == "QUIT":
                return self.say("221 bye")
            else:
                self.say("451 not now" if receiver.down else "250 fine")
