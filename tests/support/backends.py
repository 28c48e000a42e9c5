"""PostgreSQL and an S3 server, as real processes on loopback."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

import httpx

from support.program import eventually

NOBODY = 65534


def free_ports(count):
    """Below the range that the kernel hands out, so that a server gets them again at a restart."""
    with contextlib.ExitStack() as stack:
        ports = []
        while len(ports) < count:
            probe = stack.enter_context(socket.socket())
            with contextlib.suppress(OSError):
                probe.bind(("127.0.0.1", 10_000 + uuid.uuid4().int % 20_000))
                ports.append(probe.getsockname()[1])
        return ports


class Service:
    """A server with a folder of its own, which can be stopped and started again."""

    STOP = signal.SIGKILL

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="bottega-backend-"))
        # PostgreSQL refuses to run as root.
        self.options = {"cwd": self.folder, "env": {"PATH": os.environ["PATH"], "LC_ALL": "C"}}
        if os.geteuid() == 0:
            os.chown(self.folder, NOBODY, NOBODY)
        self.process = None

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, **self.options)
        eventually(lambda: self.process.poll() is not None or self.answers(), 120)
        assert self.process.poll() is None, (self.folder / "log").read_text()

    def stop(self):
        self.process.send_signal(self.STOP)
        self.process.wait()

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)


class Postgres(Service):
    # As abrupt as a crash, but its other processes end too.
    STOP = signal.SIGQUIT

    def __init__(self):
        super().__init__()
        self.programs = Path(
            max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=shutil.which("initdb"))
        ).parent
        (self.port,) = free_ports(1)
        if os.geteuid() == 0:
            self.options |= {"user": NOBODY, "group": NOBODY}
        locale = ["--encoding=UTF8", "--locale-provider=icu", "--icu-locale=en"]
        create = [self.programs / "initdb", "--no-sync", "--auth=trust", "--username=test", *locale]
        subprocess.run([*create, "data"], check=True, capture_output=True, **self.options)
        self.command = [
            self.programs / "postgres",
            "-D",
            "data",
            "-k",
            "",
            "-h",
            "127.0.0.1",
            "-p",
            str(self.port),
        ]

    def url(self, database):
        return f"postgres://test@127.0.0.1:{self.port}/{database}"

    def ask(self, url, statement, check=True):
        command = [self.programs / "psql", "--no-psqlrc", "-At", url, "-c", statement]
        return subprocess.run(command, check=check, capture_output=True, text=True).stdout.split()

    def answers(self):
        return self.ask(self.url("postgres"), "SELECT 1", check=False) == ["1"]

    def new_database(self):
        name = f"test_{uuid.uuid4().hex}"
        self.ask(self.url("postgres"), f"CREATE DATABASE {name}")
        return self.url(name)


class SeaweedFs(Service):
    SECRET = "secret-of-the-test-bucket"

    def __init__(self):
        super().__init__()
        parts = ("master", "volume", "filer", "s3")
        names = [f"{part}.port{kind}" for part in parts for kind in ("", ".grpc")]
        self.ports = dict(zip(names, free_ports(len(names)), strict=True))
        identity = {
            "name": "test",
            "credentials": [{"accessKey": "test", "secretKey": self.SECRET}],
            "actions": ["Admin", "Read", "Write", "List"],
        }
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        self.command = [
            *(
                os.environ["SEAWEEDFS"],
                "server",
                "-dir=.",
                "-ip=127.0.0.1",
                "-s3",
                "-s3.config=s3.json",
            ),
            *(
                "-master.telemetry=false",
                "-s3.port.iceberg=0",
                "-master.volumeSizeLimitMB=1024",
                "-volume.max=32",
            ),
            *("-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"),
            *(f"-{name}={port}" for name, port in self.ports.items()),
        ]
        self.endpoint = f"http://127.0.0.1:{self.ports['s3.port']}"
        self.filer = httpx.Client(
            base_url=f"http://127.0.0.1:{self.ports['filer.port']}/buckets/test", trust_env=False
        )

    def answers(self):
        with contextlib.suppress(httpx.TransportError):
            httpx.get(self.endpoint, trust_env=False)
            return self.filer.put("/probe", content=b"1").is_success

    def new_prefix(self):
        """The variables that lead to an empty place in the bucket."""
        return {
            "BOTTEGA_BLOB_URL": f"s3://test/{uuid.uuid4().hex}",
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": self.SECRET,
        }

    def blobs(self, url):
        """The name of each blob under a BOTTEGA_BLOB_URL."""

        def names(path):
            listed = self.filer.get(
                f"{path}/", params={"limit": 100_000}, headers={"accept": "application/json"}
            )
            entries = listed.json()["Entries"] if listed.is_success else None
            return [entry["FullPath"].rpartition("/")[2] for entry in entries or []]

        prefix = url.removeprefix("s3://test")
        return {
            name
            for shard in names(prefix)
            if len(shard) == 1
            for name in names(f"{prefix}/{shard}")
        }


def shared_stores(postgres, s3):
    """The variables that the nodes of a new installation have in common."""
    return {
        "BOTTEGA_DATABASE_URL": postgres.new_database(),
        "BOTTEGA_SECRET_KEY": "secret-of-all-nodes",
        **s3.new_prefix(),
    }
