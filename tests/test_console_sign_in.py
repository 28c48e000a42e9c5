"""Signing in to the console, and what its cookie allows."""

import re

from support.console import PROOF, signed_in
from support.program import KEY, ok, refusal
from support.trust import activities, admin


def test_a_key_signs_in_until_the_person_signs_out(server, visit):
    console = visit(server)
    console.page.goto(server.url)
    console.page.get_by_label("API key").fill("sk-bottega-mistyped")
    console.press("Sign in")
    console.expect("this key is unknown")
    console.inspect("sign-in")

    console.sign_in(KEY)
    [cookie] = console.page.context.cookies()
    assert (cookie["httpOnly"], cookie["sameSite"]) == (True, "Strict")
    assert KEY not in cookie["value"]
    console.inspect("skills-first")
    console.follow("xlsx")
    console.expect_title("xlsx")
    console.inspect("skill-built-in")
    for section, advice in [
        ("Sessions", "No sessions yet"),
        ("Agents", "No agents yet"),
        ("Review", "Nothing here"),
        ("Admin", "No users yet"),
    ]:
        console.follow(section)
        console.expect(advice)
        console.inspect(f"{section.lower()}-empty")

    console.press("Sign out")
    console.expect_title("Sign in to Bottega")
    kept = {"cookie": f"{cookie['name']}={cookie['value']}"}
    refusal(server.http_as(None).get("/v1/skills", headers=kept), 401)


def test_the_first_start_prints_a_link_that_works_once(bottega, visit):
    server = bottega.serve(BOTTEGA_BOOTSTRAP_KEY=None)
    link = re.search(r"Console +(\S+)", server.log())[1]
    first, second = visit(server), visit(server)
    first.page.goto(link)
    first.expect("admin in default")
    assert "sign-in" not in first.page.url

    second.page.goto(link)
    second.expect("this link was used already")
    second.page.goto(admin(bottega, "sign-in")["url"])
    second.expect_title("Skills")
    assert [user["name"] for user in admin(bottega, "users", "list")] == ["admin"]
    server.kill()
    assert "#/sign-in" not in bottega.serve(BOTTEGA_BOOTSTRAP_KEY=None).log()


def test_a_cookie_serves_only_the_console_and_ends_with_its_key(bottega, server):
    key = admin(bottega, "keys", "create", "desk", "--role=author")
    http, body = signed_in(server, key["key"]), {"name": "plain"}
    assert "did not come from the console" in refusal(http.post("/v1/environments", json=body), 403)
    refusal(http.get("/v1/skills", headers={"sec-fetch-site": "same-site"}), 403)
    refusal(server.http_as(None).post("/console/api/sign-in", json={"key": KEY}), 403)
    refusal(server.http_as(http.cookies["bottega_console"]).get("/v1/skills"), 401)
    ok(http.post("/v1/environments", json=body, headers=PROOF))
    [made] = activities(server, "platform_agent_environment_created")
    assert made["actor"]["api_key_id"] == key["id"]
    assert "default-src 'none'" in http.get("/").headers["content-security-policy"]

    bottega.run("admin", "keys", "revoke", key["id"])
    refusal(http.get("/v1/skills"), 401)
