"""The console's chats and sessions."""

from playwright.sync_api import expect

from support.console import TOTALS, payload, signed_in
from support.model import text
from support.program import KEY, ok, refusal
from support.sessions import add_agent, bash, read
from support.trust import person

MARKUP = '<img src="/ran" onerror="document.title=`ran`">'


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
