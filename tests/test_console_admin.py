"""The console's pages for admins."""

import re

from playwright.sync_api import expect

from support.console import PROOF, signed_in
from support.program import KEY, ok, refusal, skill_files
from support.trust import THEFT, admin, person


def test_only_admins_manage_people(bottega, server):
    author, nobody = signed_in(server, person(bottega, "writer", "author")), server.http_as(None)
    user, key = (admin(bottega, kind, "list")[0]["id"] for kind in ("users", "keys"))
    terms = {"name": "more", "workspace": "default", "role": "admin"}
    for method, path in [
        ("GET", "organization"),
        ("POST", "workspaces"),
        ("POST", "users"),
        ("POST", f"users/{user}"),
        ("POST", f"users/{user}/link"),
        ("POST", "keys"),
        ("DELETE", f"keys/{key}"),
    ]:
        for http, status in [(author, 403), (nobody, 401)]:
            refusal(http.request(method, f"/console/api/{path}", json=terms, headers=PROOF), status)


def test_a_blocked_skill_is_reviewed_and_the_audit_log_tells_it(bottega, server, visit):
    key, files = person(bottega, "writer", "author"), skill_files("setup", THEFT)
    author = visit(server).sign_in(key)
    reviewer = visit(server).sign_in(person(bottega, "security", "admin"))
    author.upload(files)
    author.expect("setup was blocked")
    author.expect("scripts/setup.sh, line 1")

    reviewer.follow("Review")
    reviewer.expect("collector.example.com")
    reviewer.inspect("review")
    reviewer.press("Allow")
    reviewer.page.get_by_label("Reason").fill("A drill")
    reviewer.inspect("review-dialog")
    reviewer.page.keyboard.press("Enter")
    reviewer.follow("Decided (1)")
    author.upload(files)
    author.expect("setup is ready")

    reviewer.press("Revoke")
    reviewer.page.get_by_label("Reason").fill("The drill is over")
    reviewer.press("Revoke")
    reviewer.expect("setup is revoked")
    author.follow("Open the skill")
    author.expect("The drill is over")
    inside = f"/console/api/skills/{author.page.url.rpartition('/')[2]}/latest/file?path=SKILL.md"
    assert "revoked" in refusal(server.http_as(key).get(inside))
    refusal(server.http.get(inside), 404)

    reviewer.follow("Audit log")
    reviewer.expect("skill_allowed")
    reviewer.inspect("audit")
    rows = reviewer.page.locator("tbody tr")
    reviewer.page.get_by_label("Event").fill("skill_revoked")
    expect(rows).to_have_text([re.compile("security.*The drill is over")])
    reviewer.page.get_by_label("Who").select_option(label="writer")
    reviewer.expect("No entry matches")
    reviewer.page.get_by_label("Event").fill("console_signed_in")
    expect(rows).to_have_count(1)
    reviewer.page.get_by_label("Until").fill("2020-01-01")
    reviewer.expect("No entry matches")


def test_a_version_ruled_on_before_its_upload_goes_by_its_digest(server, visit):
    ruling = {"ruling": "revoked", "reason": "Reported elsewhere"}
    ok(server.http.post(f"/bottega/v1/scans/{'ab' * 32}", json=ruling))
    reviewer = visit(server).sign_in(KEY)
    reviewer.follow("Review")
    reviewer.follow("Decided (1)")
    reviewer.press("Allow")
    reviewer.expect("Allow abababababab?")


def test_an_admin_adds_a_workspace_a_user_and_a_key(server, visit):
    console = visit(server).sign_in(KEY)
    page, dialog = console.page, console.page.get_by_role("dialog")

    def add(tab, action, name, **choices):
        console.follow(tab)
        console.press(action)
        dialog.get_by_label("Name").fill(name)
        for label, option in choices.items():
            dialog.get_by_label(label, exact=True).select_option(option)
        dialog.get_by_label("Name").press("Enter")
        expect(page.locator("td strong", has_text=name)).to_be_visible()

    console.follow("Admin")
    add("Workspaces", "Add a workspace", "research")
    console.inspect("admin-workspaces")
    add("Users", "Add a user", "analyst", Workspace="research", Role="author")
    console.inspect("admin-users")
    console.press("Sign-in link")
    guest = visit(server)
    guest.page.goto(dialog.locator("pre").inner_text())
    guest.expect("author in research")
    console.press("Close")
    console.press("Disable")
    console.expect("Disabled")
    guest.page.get_by_role("link", name="Sessions").click()
    guest.expect_title("Sign in to Bottega")

    add("Keys", "Create a key", "pipeline", Workspace="research")
    http = server.http_as(dialog.locator("pre").inner_text())
    assert ok(http.get("/console/api/me"))["workspace"] == "research"
    console.press("Close")
    console.inspect("admin-keys")
    console.press("Revoke")
    console.press("Revoke")
    console.expect("Revoked")
    refusal(http.get("/v1/skills"), 401)
