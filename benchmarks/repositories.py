"""Skills that come from git: installed, and mounted in a session."""

from collections.abc import Iterator
from functools import partial

from figures import Beside, Figure, counted, medians
from inputs import write_real_skills
from model import home_with_model
from plan import Plan
from processes import PROGRAM, Home, new_home, rounds_for
from server import Server, elapsed, serve
from turns import TOOLSET

NAME = "team/skills"


def measure(plan: Plan) -> Iterator[Figure]:
    """By the clock, since git's time is not the server's own."""
    for count in plan.sizes(1, 100):
        with home_with_model() as home:
            host = home.folder / "host"
            write_real_skills(plan.corpus, host / NAME / ".claude/skills", count)
            identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
            for arguments in (["init"], ["add", "--all"], [*identity, "commit", "-m", "Add"]):
                home.run("git", *arguments, cwd=host / NAME)
            home.variables["BOTTEGA_GITHUB_URL"] = host.as_uri()
            with serve(home) as server:
                cloning, adding, mounting = medians(
                    max(3, rounds_for(count)),
                    partial(clone, home, (host / NAME).as_uri()),
                    partial(add, host.as_uri(), count),
                    partial(mount, server),
                )
            size, floor = counted(count, "skill"), Beside("git clone", cloning)
            yield Figure("add from git, by the clock", size, adding, floor)
            yield Figure("A new session with a repository, by the clock", size, mounting, floor)


def clone(home: Home, url: str) -> float:
    return elapsed(partial(home.run, "git", "clone", "--quiet", url, home.fresh()))


def add(host: str, count: int) -> float:
    with new_home() as home:
        home.variables["BOTTEGA_GITHUB_URL"] = host
        taken = elapsed(partial(home.run, PROGRAM, "add", NAME, "-a", "claude-code", "-y"))
        assert len(list(home.folder.glob(".claude/skills/*/SKILL.md"))) == count
        return taken


def mount(server: Server) -> float:
    request = {
        "agent": server.post("/v1/agents", {"name": "a", "model": "m", "tools": [TOOLSET]})["id"],
        "environment_id": server.post("/v1/environments", {"name": "plain"})["id"],
        "resources": [{"type": "github_repository", "url": f"https://github.com/{NAME}"}],
    }
    clones = partial(server.home.folder.glob, ".local/share/bottega/sessions/*/*/.claude")
    earlier = len(list(clones()))
    taken = elapsed(partial(server.post, "/v1/sessions", request))
    assert len(list(clones())) == earlier + 1
    return taken
