"""The console, in real Chromium. With CONSOLE_SCREENSHOTS=FOLDER, each page is saved there."""

import io
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from support.model import text
from support.program import KEY, PROGRAM, ROOT, ok, refusal, skill_files, write_files
from support.sessions import add_agent, bash, read
from support.trust import THEFT, activities, admin, catalog, person

AXE = ROOT / "tests/typescript/node_modules/axe-core/axe.min.js"
PROOF = {"x-bottega-console": "1"}
MARKUP = '<img src="/ran" onerror="document.title=`ran`">'
TOTALS = {
    "description": "Totals a sales table by region and charts it. Use when asked for a summary.",
    "body": "# Sales totals\n\n"
    "1. Run `scripts/total.sh TABLE`.\n2. Check the [rules](rules.md).\n\n"
    "| Column | Meaning |\n|---|---|\n| region | Where it sold |\n| amount | Net, in euros |",
    "extra": {
        "rules.md": "Refunds count against the month of the sale.\n",
        "scripts/total.sh": "awk -F, '{sum[$1] += $2} END {for (r in sum) print r, sum[r]}' $1\n",
    },
}

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "install Debian's chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


class Console:
    """One person's browser."""

    def __init__(self, browser, url):
        self.url, self.faults = url, []
        self.page = browser.new_context(viewport={"width": 1280, "height": 800}).new_page()
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("console", self.note_violation)
        self.page.on("request", self.note_stray)

    def note_violation(self, message):
        if re.search("Content Security Policy|Trusted", message.text):
            self.faults.append(message.text)

    def note_stray(self, request):
        if not request.url.startswith(self.url) or request.url.endswith("/ran"):
            self.faults.append(request.url)

    def sign_in(self, key):
        self.page.goto(self.url)
        self.page.get_by_label("API key").fill(key)
        self.page.keyboard.press("Enter")
        self.expect_title("Skills")
        return self

    def expect_title(self, title):
        expect(self.page.get_by_role("heading", level=1)).to_have_text(title)

    def expect(self, words):
        expect(self.page.get_by_text(words).first).to_be_visible()

    def follow(self, name):
        self.page.get_by_role("link", name=name, exact=True).last.click()
        expect(self.page.locator("main[aria-busy]")).to_have_count(0)

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).last.click()

    def choose(self, button, files):
        with self.page.expect_file_chooser() as chooser:
            self.press(button)
        chooser.value.set_files(files)

    def upload(self, files):
        self.page.goto(f"{self.url}/#/upload")
        self.choose("Choose a zip", payload("skill.zip", zipped(files)))

    def say(self, words):
        self.page.get_by_label("Message").fill(words)
        self.page.keyboard.press("Enter")

    def inspect(self, name):
        """Holds the page to axe in both themes, and to the width of a phone."""
        page = self.page
        if not page.evaluate("'axe' in window"):
            page.evaluate(AXE.read_text())
        for theme, width in [("dark", 390), ("dark", 1280), ("light", 1280)]:
            page.emulate_media(color_scheme=theme)
            page.set_viewport_size({"width": width, "height": 800})
            if folder := os.environ.get("CONSOLE_SCREENSHOTS"):
                page.screenshot(path=Path(folder, f"{name}-{theme}-{width}.png"), full_page=True)
            violations = page.evaluate("axe.run({preload: false}).then((run) => run.violations)")
            self.faults += [
                f"{name}, {theme}, {width}: {violation['id']} at {node['target']}"
                for violation in violations
                for node in violation["nodes"]
                if violation["impact"] in ("serious", "critical")
            ]
            if page.evaluate("document.documentElement.scrollWidth") > width:
                self.faults.append(f"{name} is wider than {width}")


@pytest.fixture
def visit(browser):
    consoles = []

    def open_console(server):
        consoles.append(Console(browser, server.url))
        return consoles[-1]

    yield open_console
    for console in consoles:
        console.page.context.close()
    assert [fault for console in consoles for fault in console.faults] == []


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return buffer.getvalue()


def payload(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def signed_in(server, key):
    """A client that holds a cookie and no key."""
    http = server.http_as(None)
    ok(http.post("/console/api/sign-in", json={"key": key}, headers=PROOF))
    return http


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


def test_a_skill_is_uploaded_read_compared_and_turned_off(bottega, server, visit, tmp_path):
    key = person(bottega, "writer", "author")
    console = visit(server).sign_in(key)
    page = console.page
    console.upload(skill_files("Sales Totals"))
    console.expect("was refused")
    expect(page.locator(".source", has_text="SKILL.md, line 2").first).to_contain_text(
        "name: Sales"
    )
    console.inspect("upload-refused")

    console.upload(skill_files("sales-totals", **TOTALS))
    console.expect("sales-totals is ready")
    assert (catalog(server.http_as(key)), catalog(server.http)) == (["sales-totals"], [])

    body = TOTALS["body"] + "\n\nSee [the rates](rates.md)."
    files = skill_files("sales-totals", TOTALS["extra"] | {".env": "A=1"}, body=body)
    console.choose("Choose a folder", write_files(tmp_path, files) / "sales-totals")
    console.expect("sales-totals has a new version")
    console.expect("Left out: .env")
    console.inspect("upload")

    console.follow("SKILL.md, line 15")
    expect(page.locator(".line.sought")).to_contain_text("See [the rates]")
    expect(page.locator(".line.sought + .remark")).to_contain_text("link-broken")
    console.inspect("skill-files")
    console.follow("Overview")
    expect(page.get_by_role("cell", name="Net, in euros")).to_be_visible()
    console.follow("rules")
    console.expect("Refunds count against")
    console.follow("Versions")
    expect(page.locator(".added").last).to_contain_text("See [the rates]")
    console.inspect("skill-versions")
    console.follow("Install")
    console.expect("bottega add server --skill sales-totals")
    console.inspect("skill-install")
    with page.expect_download() as download:
        console.follow("Download")
    assert sorted(zipfile.ZipFile(download.value.path()).namelist()) == sorted(
        path for path in files if not path.endswith(".env")
    )

    console.press("Move")
    console.press("Move")
    expect(page.locator("main .badge").first).to_have_text("Workspace")
    console.press("Turn off")
    console.expect("Turned off for you")
    assert (catalog(server.http_as(key)), catalog(server.http)) == ([], ["sales-totals"])
    console.press("Delete")
    console.press("Delete for good")
    console.expect_title("Skills")
    assert catalog(server.http) == []


def test_the_command_and_the_python_snippet_work_as_copied(bottega, server, model, visit):
    skill = server.add_skill("tides")
    console = visit(server).sign_in(KEY)
    console.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    console.page.goto(f"{server.url}/#/skills/{skill['skill_id']}/install")
    variables = bottega.environment | {"BOTTEGA_API_KEY": KEY, "PATH": f"{PROGRAM.parent}:/usr/bin"}

    def run(title, program, ending=""):
        console.page.locator(".snippet", has_text=title).get_by_role("button").click()
        copied = console.page.evaluate("navigator.clipboard.readText()")
        command = [program, "-c", copied + ending]
        return subprocess.check_output(command, env=variables, cwd=bottega.project, text=True)

    run("Install it", "sh", " --yes")
    assert (bottega.project / ".claude/skills/tides/SKILL.md").exists()
    model.play("High at noon.")
    assert run("Python", sys.executable, "\nprint(message.content[0].text)") == "High at noon.\n"
    assert "Use for tides tasks." in model.system()


def test_a_dropped_zip_is_found_by_search_and_filters(server, visit):
    for number in range(50):
        server.add_skill(f"report-{number}")
    console = visit(server).sign_in(KEY)
    page, cards = console.page, console.page.locator(".card h2")
    console.follow("Upload a skill")
    page.get_by_label("Who can use it").select_option("organization")
    transfer = page.evaluate_handle(
        """(bytes) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([new Uint8Array(bytes)], "skill.zip"));
            return transfer;
        }""",
        list(zipped(skill_files("tides", body="Consult the almanac."))),
    )
    page.dispatch_event(".drop", "drop", {"dataTransfer": transfer})
    console.expect("tides is ready")

    console.follow("Skills")
    page.get_by_label("Scope").select_option("workspace")
    console.expect("48 of 50 skills")
    console.press("Next")
    expect(cards).to_have_text(["report-1", "report-0"])
    page.get_by_label("Search skills").fill("almanac")
    console.expect("No skill matches")
    page.get_by_label("Scope").select_option("organization")
    expect(cards).to_have_text(["tides"])
    page.reload()
    expect(page.get_by_label("Search skills")).to_have_value("almanac")


def test_a_chat_reads_a_skill_and_yields_a_file_for_its_person_alone(bottega, server, model, visit):
    skill = server.add_skill("sales-totals", **TOTALS)
    add_agent(server, name="Analyst", description="Answers questions on sales.", skills=[skill])
    console = visit(server).sign_in(person(bottega, "analyst"))
    page, folder = console.page, "/workspace/skills/sales-totals"
    totals = "$OUTPUT_DIR/totals.txt"
    expect(page.get_by_role("link", name="Admin")).to_have_count(0)
    model.play(
        [text("The sales-totals skill covers this."), read(f"{folder}/SKILL.md")],
        [read(f"{folder}/rules.md")],
        [bash(f"sh {folder}/scripts/total.sh $INPUT_DIR/sales.csv | sort | tee {totals}")],
        "**North** leads, with 70 of the 95 sold. The totals are in `totals.txt`.",
    )
    console.follow("Try it")
    page.get_by_label("sales-totals").check()
    console.choose("Attach files", payload("sales.csv", b"North,40\nSouth,25\nNorth,30\n"))
    console.inspect("try")
    console.say("Total last quarter's sales by region")

    with page.expect_download() as download:
        console.follow("totals.txt")
    assert download.value.path().read_text() == "North 70\nSouth 25\n"
    for mark in ("Read skill", "Read a file of", "Ran a script of"):
        console.expect(f"{mark} sales-totals")
    expect(page.locator(".message strong")).to_have_text("North")
    spent = [int(amount) for amount in page.locator(".legend b").all_inner_texts()]
    sizes = [-(-len(result.encode()) // 4) for result in model.results()]
    assert spent[0] > 0
    assert spent[1:3] == [sizes[0], sizes[1] + sizes[2]]
    console.inspect("session")
    console.press("Preview")
    expect(page.locator("dialog pre")).to_have_text("North 70\nSouth 25\n")
    console.inspect("preview")
    console.press("Close")

    session = page.url.rpartition("/")[2]
    for other in (server.http, signed_in(server, person(bottega, "other", "admin"))):
        assert ok(other.get("/v1/sessions"))["data"] == ok(other.get("/v1/files"))["data"] == []
        refusal(other.get(f"/console/api/sessions/{session}/disclosure"), 404)

    console.follow("Sessions")
    console.expect("Total last quarter's sales by region")
    console.inspect("sessions")
    console.follow("Agents")
    console.expect("Analyst")
    console.inspect("agents")
    console.follow("sales-totals")
    expect(page.get_by_role("img", name="Reads and runs by day")).to_be_visible()
    console.inspect("skill")


def test_calls_are_allowed_denied_and_interrupted(server, model, visit):
    server.add_skill("tides")
    console = visit(server).sign_in(KEY)
    model.play([bash("echo first")], [bash("echo second")], {"hold": True, "content": []})
    console.follow("Try it")
    console.page.get_by_label("Ask me before each tool call").check()
    console.say("Go.")
    console.expect("Needs you")
    assert "tides" in model.system()
    console.inspect("session-asking")
    console.page.reload()
    console.press("Allow")
    console.expect("echo second")
    console.press("Deny")
    assert model.holding.wait(60)
    assert [result.strip() for result in model.results()] == ["first", "The user denied this call."]
    console.expect("The agent is at work")
    console.press("Interrupt")
    console.expect("Idle")

    model.play("Carrying on.")
    console.say("Go on.")
    console.expect("Carrying on.")


def test_text_from_skills_models_and_files_stays_text(server, model, visit):
    markdown = f"{MARKUP}\n\n![chart]({server.url}/ran) [press](javascript:void(0)) End."
    skill = server.add_skill("quoting", body=markdown)
    console = visit(server).sign_in(KEY)
    page = console.page
    page.goto(f"{server.url}/#/skills/{skill['skill_id']}")
    console.expect(MARKUP)
    expect(page.locator(".prose :is(img, a)")).to_have_count(0)

    drawing = (
        '<svg xmlns="http://www.w3.org/2000/svg" width="9"><script>fetch("/ran")</script></svg>'
    )
    model.play(
        [bash(f"cd $OUTPUT_DIR; echo '{MARKUP}' >a.html; echo '{drawing}' >b.svg")], markdown
    )
    console.follow("Try it")
    console.say(MARKUP)
    console.expect_title(MARKUP)
    expect(page.locator(".prose")).to_contain_text(MARKUP)
    expect(page.locator(".timeline :is(img, a)")).to_have_count(0)
    for name in ("a.html", "b.svg"):
        entry = page.get_by_role("listitem").filter(has_text=name)
        entry.get_by_role("button").click()
        if name == "a.html":
            expect(page.locator("dialog pre")).to_have_text(MARKUP)
        else:
            expect(page.locator("dialog img")).to_have_js_property("naturalWidth", 9)
        console.press("Close")
        headers = page.request.get(server.url + entry.locator("a").get_attribute("href")).headers
        assert headers["content-disposition"].startswith("attachment")
        assert headers["content-security-policy"].startswith("sandbox")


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
