"""A web site and a git host, on loopback."""

import base64
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.program import write_files


class Loopback:
    """Serves `answer(request)`, which gives a status, headers and a body."""

    def __init__(self):
        self.asked = []
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def log_message(self, *_):
                pass

            def do_GET(self):
                outer.asked.append(self.path)
                status, headers, body = outer.answer(self)
                self.send_response(status)
                for name, value in {**headers, "content-length": len(body)}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

            do_POST = do_GET

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self.server.server_port}"
        self.url = f"http://{self.address}"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()


class Site(Loopback):
    def answer(self, request):
        if request.path.startswith("/to/"):
            return 302, {"location": request.path.removeprefix("/to/")}, b""
        return 200, {"content-type": "text/html"}, b"<h1>Tide &amp; time</h1><script>x()</script>"


class GitHost(Loopback):
    """Git's own HTTP back end. Repositories of the owner `private` need the token."""

    TOKEN = "ghp_0123456789SECRETTOKEN"

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.on_request = lambda: None
        self.environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}

    def git(self, name, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        command = ["git", "-C", self.folder / name, *identity, *arguments]
        return subprocess.check_output(command, env=self.environment, text=True).strip()

    def commit(self, name, files, links=None, branch="trunk"):
        """Commits to OWNER/REPOSITORY, whose default branch is `trunk`, and gives the commit."""
        folder = self.folder / name
        if not folder.exists():
            folder.mkdir(parents=True)
            self.git(name, "init", "--quiet", "--initial-branch=trunk")
        elif branch != "trunk":
            self.git(name, "checkout", "--quiet", "-b", branch)
        write_files(folder, files)
        for path, target in (links or {}).items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).symlink_to(target)
        self.git(name, "add", "--all")
        self.git(name, "commit", "--quiet", "--message=Change")
        commit = self.git(name, "rev-parse", "HEAD")
        self.git(name, "checkout", "--quiet", "trunk")
        return commit

    def answer(self, request):
        self.on_request()
        body = request.rfile.read(int(request.headers.get("content-length", 0)))
        path, _, query = request.path.partition("?")
        expected = "Basic " + base64.b64encode(f"x-access-token:{self.TOKEN}".encode()).decode()
        if path.startswith("/private/") and request.headers["authorization"] != expected:
            return 401, {"www-authenticate": "Basic"}, b""
        if path.startswith("/forbidden/"):
            return 403, {}, b""
        if path.startswith("/moved/"):
            return 301, {"location": request.path.replace("/moved/", "/elsewhere/")}, b""
        variables = {
            "GIT_PROJECT_ROOT": str(self.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers.get("git-protocol", ""),
            "REQUEST_METHOD": request.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": request.headers.get("content-type", ""),
        }
        output = subprocess.run(
            ["git", "http-backend"],
            input=body,
            env=self.environment | variables,
            capture_output=True,
        ).stdout
        head, _, content = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
        return int(headers.pop("Status", "200")[:3]), headers, content
