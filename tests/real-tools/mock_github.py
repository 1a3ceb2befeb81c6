"""Runs a command while a folder is served on 127.0.0.1:8080, in the place of GitHub's releases and its API.

usage: mock_github.py FOLDER COMMAND [ARG]...
"""

import subprocess
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self) -> None:
        if self.path.startswith("/api/") and self.headers["Authorization"] != "Bearer job-token":
            self.send_error(401)
        else:
            super().do_GET()


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 8080), partial(Handler, directory=sys.argv[1]))
    Thread(target=server.serve_forever, daemon=True).start()
    sys.exit(subprocess.call(sys.argv[2:]))
