"""Environments: packages, and what a sandbox and web_fetch may reach."""

import anthropic
import pytest

from support.model import call
from support.program import refusal
from support.servers import Site
from support.sessions import Session, add_agent, add_environment, bash, only, post_session, toolset

UNRESTRICTED = {"type": "unrestricted"}


def limited(*hosts, **flags):
    return {"type": "limited", "allowed_hosts": list(hosts), **flags}


def post_environment(server, **config):
    return server.http.post(
        "/v1/environments", json={"name": "e", "config": {"type": "cloud", **config}}
    )


def fetch_both_ways(session, model, url):
    curl = bash(f"curl -sS --noproxy '' --max-time 20 {url}")
    return session.run(model, curl, call("web_fetch", url=url))


@pytest.mark.sdk
def test_an_environment_is_updated_in_part_and_deleted_once_unused(server):
    environments = server.sdk.beta.environments
    made = add_environment(server, networking=limited("example.com", allow_package_managers=True))
    updated = environments.update(made.id, config={"type": "cloud", "packages": {"pip": ["six"]}})

    assert updated.config.networking == made.config.networking
    assert (updated.config.packages.pip, updated.config.packages.apt) == (["six"], [])
    assert environments.retrieve(made.id) == updated == next(iter(environments.list()))

    session = Session(server, environment=made)
    with pytest.raises(anthropic.ConflictError, match=session.id):
        environments.delete(made.id)
    assert environments.archive(made.id).archived_at
    assert "archived" in refusal(
        post_session(server, session.created.agent.id, environment_id=made.id)
    )
    session.api.delete(session.id)
    assert environments.delete(made.id).type == "environment_deleted"


def test_an_environment_that_says_nothing_has_no_network(bottega, model):
    with Site() as site:
        bottega.configure(f'[network]\nprivate = ["{site.address}"]')
        server = bottega.serve()
        environment = add_environment(server)
        curl, fetch = fetch_both_ways(Session(server, environment=environment), model, site.url)

    assert environment.config.networking.allowed_hosts == []
    assert "exit code 7" in curl
    assert "not among the hosts" in fetch
    assert site.asked == []


@pytest.mark.parametrize("networking", [UNRESTRICTED, limited("127.0.0.1")])
def test_a_private_address_is_reached_only_if_the_operator_lists_it(bottega, model, networking):
    with Site() as listed, Site() as unlisted:
        bottega.configure(f'[network]\nprivate = ["{listed.address}"]')
        server = bottega.serve()
        session = Session(server, environment=add_environment(server, networking=networking))
        curl, fetch = fetch_both_ways(session, model, listed.url)
        refused = fetch_both_ways(session, model, unlisted.url)
        refused += session.run(model, call("web_fetch", url=f"{listed.url}/to/{unlisted.url}"))

    assert "<h1>Tide" in curl
    assert "Tide & time" in fetch and "x()" not in fetch
    assert all("not a public address" in result for result in refused)
    assert unlisted.asked == []


def test_limited_networking_and_an_agents_domains_hold_across_redirects(bottega, model):
    with Site() as site:
        bottega.configure('[network]\nprivate = ["127.0.0.1"]')
        server = bottega.serve()
        by_name = site.url.replace("127.0.0.1", "localhost")
        detour = call("web_fetch", url=f"{site.url}/to/{by_name}/far")
        session = Session(
            server, environment=add_environment(server, networking=limited("127.0.0.1"))
        )
        by_environment = fetch_both_ways(session, model, f"{by_name}/far") + session.run(
            model, detour
        )
        agent = add_agent(server, tools=[toolset(web_fetch={"blocked_domains": ["LocalHost"]})])
        session = Session(server, agent, add_environment(server, networking=UNRESTRICTED))
        [by_agent] = session.run(model, detour)

    assert all("localhost is not among the hosts" in result for result in by_environment)
    assert "blocked_domains" in by_agent
    assert "/far" not in site.asked


def test_the_operator_caps_what_is_asked_for_even_afterwards(bottega, model):
    server = bottega.serve()
    session = Session(server, environment=add_environment(server, networking=UNRESTRICTED))
    server.kill()
    bottega.configure('[network]\nallowed_hosts = ["*.example.com"]')
    session.server = server = bottega.serve()

    assert add_environment(server, networking=limited("api.example.com"))
    for config in [
        {"networking": UNRESTRICTED},
        {"networking": limited("example.org")},
        {"packages": {"pip": ["six"]}},
    ]:
        assert "`network.allowed_hosts`" in refusal(post_environment(server, **config))
    [error] = only(session.turn(), "session.error")
    assert "`network.allowed_hosts`" in error.error.message


def test_bad_configuration_is_refused_with_its_cause(server):
    for config, expected in [
        ({"networking": limited(), "packages": {"pip": ["six"]}}, "allow_package_managers"),
        ({"networking": limited("https://example.com/x")}, "config.networking.allowed_hosts[0]"),
        ({"packages": {"pip": ["--index-url=http://example.com"]}}, "config.packages"),
    ]:
        assert expected in refusal(post_environment(server, **config))


def test_packages_are_installed_once_and_work_without_a_network(bottega, model):
    server = bottega.serve(**bottega.mirrors())
    environment = add_environment(
        server, packages={"pip": ["cowsay==6.1"], "npm": ["left-pad@1.3.0"]}
    )
    script = """python3 -c 'import cowsay; print(cowsay.__version__)'
        node -p 'require("left-pad")("x", 3, "-")'; stat -c %i /opt/packages/*"""
    first, second = (
        Session(server, environment=environment).run(model, bash(script)) for _ in "12"
    )

    assert first[0].startswith("6.1\n--x\n")
    assert first == second


def test_a_package_that_cannot_be_installed_ends_the_turn_with_its_name(bottega):
    server = bottega.serve(**bottega.mirrors())
    events = Session(
        server, environment=add_environment(server, packages={"pip": ["six==0.0.999"]})
    ).turn()

    assert "six==0.0.999" in only(events, "session.error")[0].error.message
    assert events[-1].stop_reason.type == "retries_exhausted"
