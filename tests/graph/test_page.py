"""graph.html, in a real browser."""

import pytest
from playwright.sync_api import expect

from cer_plugin.graph import page
from cer_plugin.graph.merging import merge


@pytest.fixture
def show(tab, tmp_path):
    def open_page(*found, problems=()):
        html = page.render_page(merge(found), [document for document, _ in found], problems)
        (tmp_path / "graph.html").write_text(html, encoding="utf-8")
        tab.goto((tmp_path / "graph.html").as_uri())

    return open_page


@pytest.fixture
def incidents(linked):
    return (
        linked(
            "may.md",
            "{Logs grew}, so {the disk was full}. {The disk was full}, so {writes failed}.",
            score=0.9,
        ),
        linked("june.md", "Later.\n\n{A full disk}, so {backups stopped}.", "phrase", 0.6),
        linked("july.md", "{The café flooded}. {Staff left}.", "implied", 0.3),
    )


def texts(tab, selector):
    return tab.locator(selector).all_text_contents()


def focused(tab):
    return tab.evaluate(
        "(document.activeElement.querySelector('.label') ?? document.activeElement).textContent"
    )


def test_the_graph_and_the_text_lead_to_each_other(tab, show, incidents):
    show(*incidents)
    assert tab.inner_text("#totals") == "4 links · 6 events · 3 documents"
    tab.click(".event:has-text('backups stopped')")
    assert texts(tab, "mark.chosen") == ["backups stopped"]
    assert texts(tab, "#details dd") == ["Logs grew", "The disk was full “so”, score 0.60", "june.md line 3"]
    tab.click("mark:has-text('A full disk')")
    assert texts(tab, ".event.chosen") == ["The disk was full2 documents"]
    tab.click("#details button:has-text('may.md')")
    assert texts(tab, "mark.chosen") == ["the disk was full", "The disk was full"]


def test_search_filters_and_lists(tab, show, incidents):
    show(*incidents)
    tab.fill("#search", "FLOODED cafe")
    assert texts(tab, ".event") == ["The café flooded", "Staff left"]
    tab.uncheck("[value=implied]")
    expect(tab.locator("#graph")).to_contain_text("Nothing matches")
    tab.click("mark:has-text('Logs grew')")  # It is outside the search, which gives way.
    tab.fill("#least", "0.7")
    assert texts(tab, ".event.filtered") == ["backups stopped"]
    tab.fill("#least", "0")
    tab.select_option("#only", label="june.md")
    assert sorted(texts(tab, ".event.filtered")) == ["Logs grew", "writes failed"]
    assert texts(tab, "mark") == ["A full disk", "backups stopped"]
    tab.select_option("#only", label="All documents")
    tab.click("text=Root causes >> nth=0")
    assert texts(tab, ".row .label") == ["Logs grew"]
    tab.click("text=Recurring")
    tab.click(".row")
    assert texts(tab, ".event.chosen .label") == ["The disk was full"]


def test_the_keyboard_alone_is_enough(tab, show, incidents):
    show(*incidents)
    tab.focus("[data-view=recurring]")
    for key, expected in [
        ("Tab", "Logs grew"),
        ("ArrowRight", "The disk was full"),
        ("ArrowLeft", "Logs grew"),
        ("Enter t ArrowDown ArrowDown ArrowRight", "writes failed"),
        ("Enter g", "writes failed"),
        ("/ s t a f f Enter", "Staff left"),
        ("t", "Staff left"),
    ]:
        for each in key.split():
            tab.keyboard.press(each)
        assert focused(tab) == expected, key
    tab.keyboard.press("Escape")
    expect(tab.locator("#details")).to_be_hidden()


def test_text_stays_text_and_highlights_are_exact(tab, show, linked):
    cause = "</script><img src=x onerror=alert(1)> e\u0301 👩‍👩‍👧 <!-- [[ 7*7 ]]"
    effect = "𝒳 &amp; \u2028 \x1b שלום failed"
    name = '"><script>alert(2)</script>'
    document, links = linked(name, f"🙂🙂 o\u0308\u0304\r\n🇫🇷 {{{cause}}} 🙂, so {{{effect}}} 🙂.")
    show((document, links), problems=[name])
    assert texts(tab, "mark") == [cause, effect]
    assert tab.text_content("#text") == document.text.replace("\r\n", "\n")
    tab.click(".event")
    assert tab.text_content("#details h2") == cause
    assert texts(tab, ".source, #problems li") == [name, name]
    assert tab.locator("img, script").count() == 2


def test_a_narrow_window_shows_both_sides_whole(tab, show, incidents):
    show(*incidents)
    tab.set_viewport_size({"width": 360, "height": 700})
    tab.wait_for_selector("#graph .event")
    tab.click(".event:has-text('writes failed')")
    for chosen in (".event.chosen", "mark.chosen"):
        expect(tab.locator(chosen)).to_be_in_viewport(ratio=0.99)
    assert tab.evaluate("document.documentElement.scrollWidth") == 360


def test_of_5000_links_only_those_near_the_screen_are_drawn(tab, show, linked):
    lines = [f"{{Node {n} stalled}}, so {{job {n // 10} failed}}.\n\n" for n in range(5000)]
    show(*(linked(f"{n}.txt", "".join(lines[n : n + 500])) for n in range(0, 5000, 500)))
    tab.select_option("#open", label="2500.txt (500 links)")
    tab.evaluate("document.querySelector('mark').click()")
    tab.wait_for_selector(".diagram:not(:empty) + .diagram .chosen")  # What is drawn above must not move it.
    tab.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    expect(tab.locator(".event.chosen")).to_be_in_viewport()
    assert texts(tab, ".event.chosen") == ["Node 2500 stalled"]
    assert tab.locator(".event").count() < 550  # A tenth of them.


def test_past_its_limits_the_page_says_what_it_leaves_out(tab, show, linked, monkeypatch):
    monkeypatch.setattr(page, "MOST_LINKS", 2)
    monkeypatch.setattr(page, "MOST_CHARACTERS", 100)
    filler = "🙂 filler " * 200
    show(
        linked("long.txt", "".join(f"{filler}{{node {n} stalled}}, so {{job {n} failed}}." for n in range(3)))
    )
    assert "showing 2; links.jsonl has all" in tab.inner_text("#totals")
    assert texts(tab, "mark") == ["node 0 stalled", "job 0 failed", "node 1 stalled", "job 1 failed"]
    assert "Only the passages around links" in tab.inner_text("#text")
    assert len(tab.inner_text("#text")) < len(filler)


def test_without_links_the_page_says_so_and_shows_the_text(tab, show, linked):
    show(linked("calm.txt", "Nothing happened."))
    assert "No links were found" in tab.inner_text("#graph")
    assert tab.inner_text("#text") == "Nothing happened."
    show()
    assert "No text" in tab.inner_text("#text")
