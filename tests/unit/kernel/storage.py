# SPDX-License-Identifier: GPL-2.0-or-later
"""A server for ccache's HTTP storage, on loopback. It keeps its files, and its URL in ../url."""

import http.server
from pathlib import Path


class Storage(http.server.SimpleHTTPRequestHandler):
    def do_PUT(self):
        file = Path(self.translate_path(self.path))
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(201)
        self.end_headers()


with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Storage) as server:
    Path("../url").write_text(f"http://127.0.0.1:{server.server_port}/team")
    server.serve_forever()
