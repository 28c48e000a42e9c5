"""The console's pages for skills."""

import subprocess
import sys
import zipfile

from playwright.sync_api import expect

from support.console import TOTALS, zipped
from support.program import KEY, PROGRAM, skill_files, write_files
from support.trust import catalog, person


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
