"""The recipe in deploy/nginx, run by real nginx with only its addresses and paths changed."""

import hashlib
import os
import random
import shutil
import socket
import ssl
import subprocess

import anthropic
import httpx
import pytest

from support.console import PROOF
from support.model import shell, text
from support.program import KEY, ROOT, eventually, ok, refusal
from support.sessions import Session, bash, until_idle

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
MAIN_FILE = """
daemon off; master_process off; pid nginx.pid; events {}
http {
    access_log access.log;
    client_body_temp_path .; proxy_temp_path .;
    fastcgi_temp_path .; scgi_temp_path .; uwsgi_temp_path .;
    include upstream.conf; include site.conf;
}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Proxy:
    """Has a server's `url`, `http` and `sdk`, and checks the certificate as a client would."""

    def __init__(self, folder, server):
        assert NGINX, "install Debian's nginx"
        self.folder, self.port = folder, free_port()
        self.url = f"https://localhost:{self.port}"
        certify = (
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=test"
            " -addext subjectAltName=DNS:localhost -keyout bottega.key -out bottega.crt"
        )
        subprocess.run(certify.split(), cwd=folder, check=True, capture_output=True)
        for name, changes in {
            "upstream.conf": {"127.0.0.1:8470": server.url.removeprefix("http://")},
            "site.conf": {"listen 443": f"listen 127.0.0.1:{self.port}", "/etc/nginx/tls/": ""},
        }.items():
            recipe = (ROOT / "deploy/nginx" / name).read_text()
            for old, new in changes.items():
                assert old in recipe
                recipe = recipe.replace(old, new)
            (folder / name).write_text(recipe)
        (folder / "nginx.conf").write_text(MAIN_FILE)
        self.process = subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"])
        trust = ssl.create_default_context(cafile=folder / "bottega.crt")
        options = {"verify": trust, "trust_env": False, "timeout": 60}
        self.keyless = httpx.Client(base_url=self.url, **options)
        self.http = httpx.Client(base_url=self.url, headers={"x-api-key": KEY}, **options)
        client = anthropic.DefaultHttpxClient(**options)
        self.sdk = anthropic.Anthropic(
            base_url=self.url, api_key=KEY, max_retries=0, timeout=60, http_client=client
        )

    def is_listening(self):
        assert self.process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


@pytest.fixture
def proxy(server, tmp_path_factory):
    proxy = Proxy(tmp_path_factory.mktemp("nginx"), server)
    eventually(proxy.is_listening)
    yield proxy
    proxy.process.kill()
    proxy.process.wait()


def test_a_large_file_goes_in_and_comes_back_through_a_sandbox(proxy, model):
    content = random.Random(1).randbytes(100 << 20)
    file = proxy.sdk.files.upload(file=("large.bin", content))
    model.play([shell("cp large.bin $OUTPUT_DIR")], "Copied.")
    upload = {"type": "container_upload", "file_id": file.id}
    reply = proxy.sdk.messages.create(
        model="scripted",
        max_tokens=100,
        tools=[{"type": "code_execution_20250825", "name": "code_execution"}],
        messages=[{"role": "user", "content": [text("Copy it."), upload]}],
    )
    [output] = reply.content[1].content.content
    returned = proxy.sdk.files.download(output.file_id).read()
    assert hashlib.sha256(returned).digest() == hashlib.sha256(content).digest()


def test_events_arrive_while_the_model_still_holds_its_answer(proxy, model):
    session = Session(proxy)
    model.play([bash("echo early")], {"hold": True, "content": [text("Late.")]})
    with session.stream() as stream:
        session.send("Go.")
        result = next(event for event in stream if event.type == "agent.tool_result")
        assert result.content[0].text.strip() == "early"
        model.release()
        assert "Late." in str(until_idle(stream))


def test_a_browser_signs_in_with_a_secure_cookie_that_other_sites_cannot_use(proxy, visit):
    console = visit(proxy, ignore_https_errors=True).sign_in(KEY)
    [cookie] = console.page.context.cookies()
    assert (cookie["secure"], cookie["httpOnly"], cookie["sameSite"]) == (True, True, "Strict")

    def post(headers):
        headers = {"cookie": f"{cookie['name']}={cookie['value']}", **headers}
        return proxy.keyless.post("/v1/environments", json={"name": "plain"}, headers=headers)

    ok(post(PROOF))
    refusal(post({}), 403)
    refusal(post(PROOF | {"sec-fetch-site": "cross-site"}), 403)


def test_metrics_stay_inside_and_a_link_stays_out_of_the_log(bottega, server, proxy):
    server.add_skill("tides")
    token = bottega.run("admin", "links", "create", "laptops").stdout.strip().split("/links/")[1]
    index = ok(proxy.keyless.get(f"/links/{token}/.well-known/agent-skills/index.json"))
    assert "tides" in [skill["name"] for skill in index["skills"]]
    assert proxy.keyless.get("/metrics").status_code == 404
    log = proxy.folder / "access.log"
    eventually(lambda: "/metrics" in log.read_text())
    assert token not in log.read_text()
