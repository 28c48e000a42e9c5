"""Repositories mounted in a session, and the skills in them."""

import base64
import re
from pathlib import Path

import pytest

from support.program import manifest, ok, refusal
from support.sessions import Session, add_agent, bash, only, post_session, read, toolset


def repository(name="acme/tools", **fields):
    return {"type": "github_repository", "url": f"https://github.com/{name}", **fields}


def skill(name, within="", **options):
    return {f"{within}.claude/skills/{name}/SKILL.md": manifest(name, **options)}


def locations(prompt):
    return re.findall(r"<location>(.*?)/SKILL.md</location>", prompt)


def errors(session):
    return [event.error for event in only(session.events(), "session.error")]


@pytest.mark.sdk
def test_only_skills_directly_in_the_roots_claude_folder_are_announced(github, server, model):
    decoys = [
        ".claude/skills/SKILL.md",
        ".claude/skills/a/b/SKILL.md",
        "skills/c/SKILL.md",
        ".claude/skills/d/.claude/skills/e/SKILL.md",
    ]
    github.commit(
        "acme/tools",
        skill("deploy", body="BODY")
        | skill("inner", "pkg/")
        | dict.fromkeys(decoys, manifest("decoy")),
    )
    session = Session(server, resources=[repository()])
    shown, remote = session.run(
        model,
        read("/workspace/tools/.claude/skills/deploy/SKILL.md"),
        bash("cd tools; touch new; git status -s; git remote get-url origin"),
    )

    assert session.created.resources[0].mount_path == "/workspace/tools"
    assert locations(model.system()) == ["/workspace/tools/.claude/skills/deploy"]
    assert "BODY" in shown and "BODY" not in model.heard(0)
    assert remote == "?? new\nhttps://github.com/acme/tools\n"
    assert errors(session) == []


def test_a_nested_skill_is_announced_once_a_file_near_it_is_read(github, server, model):
    files = dict.fromkeys(["top.txt", "pkg/src/a.txt", "pkg-two/b.txt"], "text")
    github.commit("acme/tools", skill("inner", "pkg/") | files)
    paths = ["top.txt", "pkg-two/b.txt", "pkg/missing", "pkg-two/../pkg/src/a.txt", "pkg/src/a.txt"]
    results = Session(server, resources=[repository()]).run(
        model, *(read(f"tools/{path}") for path in paths)
    )

    assert [locations(result) for result in results] == [
        [],
        [],
        [],
        ["/workspace/tools/pkg/.claude/skills/inner"],
        [],
    ]
    assert locations(model.system()) == []


def test_a_branch_or_a_commit_is_checked_out_where_it_is_asked_for(github, server, model):
    first = github.commit("acme/tools", skill("first"))
    github.commit("acme/tools", skill("branched"), branch="feature/x")
    github.commit("acme/tools", skill("second"))
    resources = [
        repository(),
        repository(mount_path="/workspace/old", checkout={"type": "commit", "sha": first}),
        repository(mount_path="/srv/x", checkout={"type": "branch", "name": "feature/x"}),
    ]

    assert Session(server, resources=resources).run(
        model, bash("git -C /srv/x branch --show-current")
    ) == ["feature/x\n"]
    assert [path.replace("/.claude/skills", "") for path in locations(model.system())] == [
        "/workspace/tools/first", "/workspace/tools/second", "/workspace/old/first",
        "/srv/x/branched", "/srv/x/first",
    ]  # fmt: skip


def test_later_commits_and_the_agents_edits_change_nothing_announced(github, bottega, model):
    github.commit(
        "acme/tools",
        skill("deploy") | skill("inner", "pkg/", description="ORIGINAL") | {"pkg/a": "a"},
    )
    session = Session(bottega.serve(), resources=[repository()])
    github.commit("acme/tools", skill("later"))
    session.run(
        model,
        bash(
            "cd tools; sed -i s/ORIGINAL/EDITED/ pkg/.claude/*/*/*; "
            "cp -r .claude/skills/{deploy,mine}"
        ),
    )
    session.server.kill()
    session.server = bottega.serve()
    [nested] = session.run(model, read("tools/pkg/a"))

    assert model.system() == model.system(0)
    assert locations(model.system()) == ["/workspace/tools/.claude/skills/deploy"]
    assert "ORIGINAL" in nested


def test_without_read_no_skill_is_loaded(github, server, model):
    github.commit("acme/tools", skill("deploy"))
    agent = add_agent(server, tools=[toolset(read={"enabled": False})])

    assert Session(server, agent, resources=[repository()]).run(model, bash("ls -A tools")) == [
        ".claude\n.git\n"
    ]
    assert "deploy" not in model.system()


@pytest.mark.parametrize("name", ["acme/other", "acme/skills"])
def test_skills_of_one_name_all_stay_each_at_its_own_path(github, server, model, name):
    github.commit("acme/tools", skill("demo", body="TOOLS"))
    github.commit(name, skill("demo", body="OTHER"))
    agent = add_agent(server, skills=[server.add_skill("demo", body="ATTACHED")])
    session = Session(server, agent, resources=[repository(), repository(name)])
    session.run(model, bash("true"))
    bodies = session.run(model, *(read(f"{path}/SKILL.md") for path in locations(model.system())))

    assert [body.split()[-1] for body in bodies] == ["ATTACHED", "TOOLS", "OTHER"]


def test_a_link_never_makes_the_server_read_its_own_files(github, server, model, tmp_path):
    host = tmp_path / "host/.claude/skills/secret"
    host.mkdir(parents=True)
    (host / "SKILL.md").write_text(manifest("secret", description="HOST-SECRET"))
    links = {
        ".claude/skills/folder": host,
        ".claude/skills/manifest/SKILL.md": host / "SKILL.md",
        ".claude/skills/climbing/SKILL.md": "../" * 30 + str(host / "SKILL.md"),
        ".claude/skills/shared": "../../library/shared",
        "a/.claude": host.parents[1],
        "b/.claude/skills": host.parent,
        "c": host.parents[2],
    }
    github.commit(
        "acme/tools",
        skill("good") | {"library/shared/SKILL.md": manifest("shared"), "a/x": "x", "b/x": "x"},
        links,
    )
    session = Session(server, resources=[repository()])
    session.run(
        model, read("tools/a/x"), read("tools/b/x"), read("tools/.claude/skills/manifest/SKILL.md")
    )

    assert [Path(path).name for path in locations(model.system())] == ["good", "shared"]
    assert "HOST-SECRET" not in model.heard() + str(session.events())
    assert len(errors(session)) == 5


def test_a_broken_skill_is_reported_and_hides_no_other(github, server, model):
    github.commit(
        "acme/tools", skill("good") | {".claude/skills/bad/SKILL.md": b"\xff\xfe\x00\xd8"}
    )
    session = Session(server, resources=[repository()])
    session.run(model, bash("true"))
    session.run(model, bash("true"))

    [error] = errors(session)
    assert "/workspace/tools/.claude/skills/bad" in error.message
    assert locations(model.system()) == ["/workspace/tools/.claude/skills/good"]


def test_a_repository_gives_1000_skills_apart_from_the_attached(github, server, model):
    github.commit(
        "acme/tools",
        {path: text for number in range(1002) for path, text in skill(f"s{number}").items()},
    )
    session = Session(
        server, add_agent(server, skills=[server.add_skill()]), resources=[repository()]
    )
    session.run(model, bash("true"))

    assert len(locations(model.system())) == 1001
    assert "2 more skills than the 1000" in errors(session)[0].message


def test_a_failed_clone_is_an_error_and_the_session_goes_on(github, server, model):
    github.commit("acme/tools", skill("good"))
    github.commit("private/hidden", skill("hidden"))
    resources = [
        repository("acme/missing"),
        repository("private/hidden", authorization_token="wrong-token"),
        repository("forbidden/one"),
        repository("moved/two", authorization_token=github.TOKEN),
        repository(mount_path="three", checkout={"type": "branch", "name": "none"}),
        repository(),
    ]
    session = Session(server, resources=resources)

    assert session.run(model, bash("ls")) == ["tools\n"]
    kinds = ["not_found", "authentication", "forbidden", "clone", "checkout"]
    assert [error.type for error in errors(session)] == [
        f"repository_{kind}_error" for kind in kinds
    ]
    assert errors(session)[0].repository_url == "https://github.com/acme/missing"
    assert not any("elsewhere" in path for path in github.asked)


def test_the_token_shows_nowhere(github, bottega, server, model):
    github.commit("private/tools", skill("good"))
    seen = []

    def look_at_processes():
        for process in server.descendants():
            for part in ("cmdline", "environ"):
                seen.append((process / part).read_bytes())

    github.on_request = look_at_processes
    session = Session(
        server, resources=[repository("private/tools", authorization_token=github.TOKEN)]
    )
    resource = f"{session.path}/resources/{session.created.resources[0].id}"
    rotated = ok(server.http.post(resource, json={"authorization_token": github.TOKEN}))
    [inside] = session.run(model, bash("env; cat tools/.git/config /proc/*/cmdline"))

    assert locations(model.system()) and any(b"remote-http" in part for part in seen)
    shown = [
        server.http.get(session.path).text,
        str(rotated),
        str(session.events()),
        server.log(),
        inside,
        model.heard(),
    ]
    seen += [text.encode() for text in shown]
    seen += [path.read_bytes() for path in bottega.data.rglob("*") if path.is_file()]
    encoded = base64.b64encode(f"x-access-token:{github.TOKEN}".encode())
    assert not any(secret in part for part in seen for secret in (github.TOKEN.encode(), encoded))


def test_only_the_operator_allows_another_host(github, bottega, model):
    github.commit("group/sub/tools", skill("good"))
    elsewhere = {"type": "github_repository", "url": f"{github.url}/group/sub/tools.git"}
    server = bottega.serve()
    agent = add_agent(server).id
    for fields, expected in [
        (elsewhere, "`git_hosts`"),
        ({"url": "https://github.com.example.com/a/b"}, "`git_hosts`"),
        ({"url": "https://github.com/../b"}, "`git_hosts`"),
        ({"mount_path": "/usr/bin"}, "mount_path"),
        ({"checkout": {"type": "branch", "name": "--upload-pack=x"}}, "checkout.name"),
    ]:
        assert expected in refusal(post_session(server, agent, resources=[repository(**fields)]))
    assert github.asked == []

    server.kill()
    bottega.configure(f'git_hosts = ["{github.url}"]')
    assert Session(bottega.serve(), resources=[elsewhere]).run(
        model, bash("ls tools/.claude/skills")
    ) == ["good\n"]
