"""What a node depends on goes away and comes back. The node is never restarted."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from load import Load

from support.program import eventually, refusal


@contextlib.contextmanager
def stopped(service):
    service.stop()
    try:
        yield
    finally:
        service.start()


@contextlib.contextmanager
def frozen(service):
    """Connections stay open and get no answer, as behind a broken network."""
    parent = service.process.pid
    os.kill(parent, signal.SIGSTOP)
    children = Path(f"/proc/{parent}/task/{parent}/children").read_text().split()
    for child in children:
        os.kill(int(child), signal.SIGSTOP)
    try:
        yield
    finally:
        for process in [*children, parent]:
            os.kill(int(process), signal.SIGCONT)


def upload(node):
    return node.http.post("/v1/files", files={"file": ("name", b"content" * 10_000)})


def check_refusal(response, cause):
    assert cause in refusal(response, 503) and int(response.headers["retry-after"]) > 0


@pytest.mark.parametrize("outage", [stopped, frozen])
@pytest.mark.parametrize(("name", "cause"), [("postgres", "database"), ("s3", "blob store")])
def test_a_store_goes_away(request, cluster, model, report, name, cause, outage):
    nodes = [cluster.node(), cluster.node()]
    load = Load(nodes, model)
    with load.crowd():
        for seconds in (0, 10):
            time.sleep(3)
            with outage(request.getfixturevalue(name)):
                check_refusal(upload(nodes[0]), cause)
                assert nodes[1].http.get("/readyz").status_code == 503
                assert nodes[1].http.get("/healthz").is_success
                time.sleep(seconds)
            eventually(lambda: all(upload(node).is_success for node in nodes))
        time.sleep(3)
    report(load.check())
    assert all(node.http.get("/readyz").is_success for node in nodes)


def test_a_search_during_an_outage_leaves_no_gap_in_the_index(cluster, s3):
    node = cluster.node()
    node.add_skill("brewing", body="All about zymurgy.")
    with stopped(s3):
        check_refusal(node.http.get("/bottega/v1/skills/search?q=zymurgy"), "blob store")
    found = eventually(
        lambda: node.http.get("/bottega/v1/skills/search?q=zymurgy").json().get("data")
    )
    assert found[0]["name"] == "brewing"


def test_the_database_drops_every_connection_again_and_again(cluster, postgres, model, report):
    nodes = [cluster.node(), cluster.node()]
    load = Load(nodes, model, sessions=8)
    drop = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname LIKE 'test_%'"
    with load.crowd():
        for _ in range(30):
            time.sleep(1.3)
            postgres.ask(postgres.url("postgres"), drop)
    report(load.check())
    assert [node.metric("leases_lost_total") for node in nodes] == [0, 0]


@pytest.mark.parametrize("fixture", ["bottega", "cluster"], ids=["embedded", "node"])
def test_the_disk_fills(request, tmp_path, model, report, fixture):
    program, disk = request.getfixturevalue(fixture), tmp_path / "disk"
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", disk], check=True)
    request.addfinalizer(lambda: subprocess.run(["umount", "--lazy", disk], check=True))
    node = program.node(BOTTEGA_DATA_DIR=disk / "data")
    load = Load([node], model)
    with load.crowd():
        for _ in range(3):
            time.sleep(2)
            with (disk / "filler").open("wb", 0) as filler, contextlib.suppress(OSError):
                while True:
                    filler.write(bytes(4096))
            if fixture == "bottega":
                check_refusal(
                    eventually(lambda: (r := upload(node)).is_error and r), "disk is full"
                )
            time.sleep(3)
            (disk / "filler").unlink()
            eventually(lambda: upload(node).is_success)
        time.sleep(3)
    report(load.check())
