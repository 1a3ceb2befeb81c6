"""A small API on Redis. `POST /NAME` adds to a list, once the file NAME.route exists."""

import json
import os
import socket
from http.server import BaseHTTPRequestHandler, HTTPServer

# This fails unless the database was started first.
redis = socket.create_connection(("127.0.0.1", int(os.environ["REDIS_PORT"]))).makefile("rw", newline="")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer(200, {})

    def do_POST(self):
        fruit = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        name = self.path[1:]
        if self.headers["Authorization"] != f"Bearer {os.environ['API_TOKEN']}":
            self.answer(401, {})
        elif not os.path.exists(f"{name}.route"):
            print("no route for", self.headers["Authorization"], flush=True)
            self.answer(404, {})
        else:
            redis.write(f"RPUSH {name} {fruit['kind']}\r\n")
            redis.flush()
            self.answer(201, {"count": int(redis.readline()[1:])})

    def answer(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


HTTPServer(("127.0.0.1", int(os.environ["API_PORT"])), Handler).serve_forever()
