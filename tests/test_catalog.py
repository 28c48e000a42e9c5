"""Search, and catalogs that are larger than their budget."""

import json
import random
import re

from support.model import call, shell
from support.program import KEY, ok, skill_files, write_files
from support.sessions import LOOKUP, TOOLSET, Session, add_agent, bash

TIDES = {"description": "Plans beach walks.", "body": "Read the tide table. 潮汐表を読む。"}


def many(count):
    """More skills than 24,000 characters can describe, and one that stands out."""
    files = skill_files("walks", **TIDES)
    for number in range(count):
        files |= skill_files(f"filler-{number}", description=f"Files form {number}. " * 20)
    return files


def test_a_search_reads_bodies_in_any_script_and_is_current(bottega, server):
    def best(query):
        found = ok(server.http.get("/bottega/v1/skills/search", params={"q": query}))["data"]
        return found[0]["name"] if found else None

    assert best("潮汐") is None
    skill = server.add_skill("walks", **TIDES)["skill_id"]
    assert best("tides") == best("潮汐はいつ") == "walks"
    shown = bottega.run("search", "tides", BOTTEGA_URL=server.url, BOTTEGA_API_KEY=KEY).stdout
    assert "walks" in shown
    ok(server.upload(skill_files("walks", body="Прогулки."), f"/v1/skills/{skill}/versions"))
    assert (best("潮汐"), best("прогулки")) == (None, "walks")


def mcp(server, method, **params):
    request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    accept = {"accept": "application/json, text/event-stream"}
    return ok(server.http.post("/mcp", json=request, headers=accept))["result"]


def test_a_catalog_that_is_kept_up_in_place_is_what_a_new_server_reads(bottega, server):
    def seen(server):
        listed = ok(server.http.get("/bottega/v1/catalog"))["data"]
        found = ok(server.http.get("/bottega/v1/skills/search?q=zebra&limit=99"))["data"]
        return listed, mcp(server, "resources/list"), sorted(hit["version"] for hit in found)

    chance, names = random.Random(1), {}
    for step in range(40):
        name = chance.choice("abcde")
        names[server.add_skill(name, body=f"Zebra {step}.")["skill_id"]] = name
        skill = chance.choice(list(names))
        match step % 4:
            case 0:
                ok(server.http.post(f"/bottega/v1/skills/{skill}", json={"scope": "organization"}))
            case 1:
                ok(server.upload(skill_files(names[skill]), f"/v1/skills/{skill}/versions"))
            case 2:
                ok(server.http.delete(f"/v1/skills/{skill}"))
                del names[skill]
        kept = seen(server)
    server.kill()
    assert kept[2] and seen(bottega.serve()) == kept


def test_mcp_pages_cover_namesakes_and_each_has_its_own_address(server):
    for number in range(104):
        server.add_skill("aa", body=f"Copy {number}.")
    first = mcp(server, "resources/list")
    second = mcp(server, "resources/list", cursor=first["nextCursor"])
    listed = first["resources"] + second["resources"]
    addresses = [resource["uri"] for resource in listed if resource["name"] == "aa"]
    assert len(set(addresses)) == len(addresses) == 104 and "nextCursor" not in second
    assert "xlsx" in [resource["name"] for resource in second["resources"]]
    for place in (0, 1, 103):
        [content] = mcp(server, "resources/read", uri=addresses[place])["contents"]
        assert f"Copy {103 - place}." in content["text"]
    found = mcp(server, "tools/call", name="search_skills", arguments={"query": "copy 0"})
    assert re.search("<location>(.*?)<", found["content"][0]["text"])[1] == addresses[-1]


def test_mcp_counts_every_skill_and_names_those_that_fit(bottega):
    bottega.configure("[limits]\ncatalog_characters = 480")
    server = bottega.serve()
    for number in range(40):
        server.add_skill(f"form-{number}")
    total = len(ok(server.http.get("/bottega/v1/catalog"))["data"])
    described = mcp(server, "tools/list")["tools"][0]["description"]
    assert f"There are {total} skills" in described and "<skill_names>form-39 form-38 " in described


def test_a_large_catalog_keeps_to_its_budget_and_describes_the_best_match(bottega):
    write_files(bottega.project / ".claude/skills", many(150))
    assert len(bottega.run("prompt").stdout) > 50_000
    shown = bottega.run("prompt", "--for", "When is low tide?").stdout
    assert len(shown) <= 24_000 and "Plans beach walks." in shown and "filler-149" in shown
    assert json.loads(bottega.run("search", "tide", "--format=json").stdout)[0]["name"] == "walks"


def test_run_has_a_stable_prefix_a_search_tool_and_every_skill(bottega, model):
    write_files(bottega.project / ".claude/skills", many(150))
    model.play("One.", [call("search_skills", query="tide")], [shell("ls /skills | wc -l")], "Two.")
    bottega.run("run", "When is low tide?")
    assert "Plans beach walks." in model.heard() and "Plans beach walks." not in model.system()
    bottega.run("run", "File form 7.")
    assert model.system() == model.system(0)
    found, mounted = model.results()
    assert "Plans beach walks." in found and int(re.search(r"\d{3}", mounted)[0]) >= 151


def test_attached_skills_are_listed_in_full_unless_the_agent_sets_a_budget(server, model):
    skills = [server.add_skill(f"form-{n}", description=f"Form {n}. " * 90) for n in range(30)]
    skills.append(server.add_skill("walks", **TIDES))
    Session(server, add_agent(server, tools=[TOOLSET], skills=skills)).run(model, bash("true"))
    assert model.system().count("<description>") == 31 and "search_skills" not in model.tools()

    metadata = {"bottega.catalog_characters": "6000"}
    session = Session(server, add_agent(server, tools=[TOOLSET], skills=skills, metadata=metadata))
    model.play([call("search_skills", query="form 7")], "Done.")
    session.turn("When is low tide?")
    assert "Plans beach walks." in model.heard() and "Plans beach walks." not in model.system()
    assert "form-7" in model.results()[0]

    tools = [TOOLSET, {**LOOKUP, "name": "search_skills"}]
    model.play("Done.")
    Session(server, add_agent(server, tools=tools, skills=skills, metadata=metadata)).turn()
    assert model.tools().count("search_skills") == 1 and LOOKUP["description"] in model.heard()
