import pytest
from playwright.sync_api import expect

MARKUP = "<img src=x onerror=alert(1)>"
CAUSE = "the cafe\u0301 was shut"
TEXT = f"👩‍🚒👩‍🚒 Ame\u0301lie wrote </script>{MARKUP} twice. We went home because {CAUSE}. It rained."

expect.set_options(timeout=30_000)


@pytest.fixture
def page(tab):
    """A breach of the content security policy fails the test."""
    breaches = []
    tab.on("console", lambda line: "Content Security Policy" in line.text and breaches.append(line.text))
    yield tab
    assert not breaches


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= document.documentElement.clientWidth")


def tab_to(page, target):
    for _ in range(15):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    pytest.fail("the keyboard does not reach it")


def test_every_task_works_by_keyboard_in_a_narrow_window(client, page, scorer):
    def enter(role, name, text=None):
        tab_to(page, page.get_by_role(role, name=name))
        page.keyboard.insert_text(text) if text else page.keyboard.press("Enter")

    page.set_viewport_size({"width": 320, "height": 640})
    page.goto(client.url)
    enter("textbox", "Document", TEXT)
    enter("button", "Find links")
    graph = page.frame_locator("#links-view iframe")
    expect(graph.locator("#text mark.cause")).to_have_text(CAUSE)
    expect(graph.locator("#text")).to_contain_text(MARKUP)
    assert fits(page)

    page.goto(f"{client.url}#rank")
    page.get_by_role("textbox", name="Document").focus()
    enter("textbox", "Symptom", "We were cold.")
    page.keyboard.press("Enter")
    marks = page.locator("ol mark")
    expect(marks).to_have_count(3)
    assert sorted(marks.all_text_contents(), key=TEXT.index)[1:] == [
        f"We went home because {CAUSE}.",
        "It rained.",
    ]
    assert page.locator("ol blockquote").all_text_contents() == [TEXT] * 3
    assert page.locator("img").count() == 0 and fits(page)
    page.keyboard.insert_text(" Very.")
    expect(page.locator("#rank-view .status")).to_have_text("This result is for the earlier input.")

    page.get_by_role("link", name="Find links").focus()
    enter("link", "Score a pair")
    enter("textbox", "First sentence", "It rained.")
    enter("textbox", "Second sentence", "We got wet.")
    [shares] = scorer.score([("It rained.", "We got wet.")])
    for button, order in (("Score", [0, 1, 2]), ("Swap", [1, 0, 2])):
        enter("button", button)
        expect(page.locator("td.number")).to_have_text([f"{share:.1%}" for share in shares[order]])
    assert fits(page)
    page.goto(f"{client.url}/docs")
    expect(page.get_by_role("heading", name="POST /api/rank")).to_be_visible()
    assert fits(page)


def test_dropped_files_are_read_and_a_bad_one_is_named(client, page):
    page.goto(f"{client.url}#score")
    page.evaluate(
        """files => {
            const dataTransfer = new DataTransfer();
            for (const [name, text] of files) dataTransfer.items.add(new File([text], name));
            document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }""",
        [(f"{MARKUP}.md", f"We went home because *{CAUSE}*."), ("scan.pdf", "%PDF-1.4")],
    )
    expect(page.locator("#files")).to_contain_text("scan.pdf: is a PDF that is truncated")
    page.get_by_role("button", name="Find links").click()
    expect(page.locator("#links-view .error")).to_contain_text("Remove the files")
    page.get_by_role("button", name="Remove scan.pdf").click()
    page.get_by_role("button", name="Find links").click()
    expect(page.frame_locator("#links-view iframe").locator("#text mark.cause")).to_have_text(CAUSE)
    for name, words in (("links.jsonl", f'"document":"{MARKUP}.md"'), ("graph.html", "We went home")):
        with page.expect_download() as saved:
            page.get_by_role("link", name=f"Save {name}").click()
        assert saved.value.suggested_filename == name
        assert words in saved.value.path().read_text(encoding="utf-8")
    assert page.locator("img").count() == 0


def test_long_work_shows_progress_and_can_be_cancelled(serve, page, brake):
    client = serve(queue=1)
    page.goto(client.url)
    text = " ".join(f"We left because bus {number} came." for number in range(10, 74))
    page.get_by_role("textbox", name="Document").fill(text)
    page.get_by_role("button", name="Find links").click()
    brake.next_call()
    brake.step()
    expect(page.get_by_role("progressbar")).to_have_attribute("value", "0.25")
    assert client.post("links", text="It rained.").status_code == 429
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("button", name="Find links")).to_be_focused()
    assert any(client.post("links", uploads=["x"]).status_code == 404 for _ in range(1000))


def test_a_served_folder_opens_on_its_graph(serve, page, graph_folder):
    page.goto(serve(graph_folder).url)
    expect(page.frame_locator("[data-views=folder] iframe").locator("#text")).to_contain_text(
        "fuse had blown"
    )
    expect(page.frame_locator("[data-views=folder] iframe").locator(".event").first).to_be_in_viewport()
    page.get_by_role("link", name="Rank causes").click()
    page.get_by_label("Use the folder's documents").check()
    page.get_by_label("Symptom").fill("The cellar flooded.")
    page.get_by_role("button", name="Rank causes").click()
    expect(page.locator("ol")).to_contain_text("report.txt, line 1")
