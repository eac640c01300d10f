import pytest

from cer_plugin import CausalExtractor

# In each text, [...] is a cause and {...} is its effect.
STATED = [
    "[A worn seal] caused {the pump to leak}.",
    "[Overgrazing] leads to {bare soil}.",
    "[Smoking] causes {cancer}.",
    "{The stall} was triggered by [a gust at dusk].",
    "{The losses} stemmed largely from [a pricing error].",
    "{Exports grew}, driven mainly by [cheap credit].",
    "[A full queue] {prevented workers from starting}.",
    "[The frost] left {the orchard bare}.",
    "[The new limit] made {uploads slow}.",
    "We traced {the errors} to [a loose cable].",
    "{The ferry stayed in port} owing to [high winds].",
    "Due to [a fault in the relay], {the lights went out}.",
    "{The job did not start} because of [a stale lock].",
    "{Requests timed out} due to [load].",
    "{The job failed} (due to [a timeout]) and was retried.",
    "{The delay} was due to [a late crew, a flat tyre and thick fog].",
    "The main cause of {the blackout} turned out to be [a fallen tree].",
    "[A fallen tree] was the cause of {the blackout}.",
    "The reason {the build broke} is that [the cache was stale].",
    "{The flood} was the result of [a burst main].",
    "What caused {the outage} was [a bad deploy].",
    "{Logins failed for an hour}. Ann was paged at noon. The root cause was [an expired key].",
    "Impact: {checkout failed for all users}.\nRoot cause: [an expired key].",
    "[The tank ran dry], which in turn caused {the engine to stop}.",
    "[The tank ran dry], causing {the engine to stop}.",
    "[The tank ran dry] and caused {the engine to stop}.",
    "[The tank ran dry], and this caused {the engine to stop}.",
    "[The tank ran dry]. This meant that {we could not leave}.",
    "- [The tank ran dry]\n- That led to {a long wait}",
    "{The engine stopped}. This happened because [the tank was empty].",
    "We found [a bug] that caused {workers to hang}.",
    "{The damage} caused by [the hail] was repaired.",
    "{The crash} was caused not by the patch but by [the heat].",
    "Investigators confirmed that [rust] caused {the collapse}.",
    "{We turned back}, as [the pass was closed].",
    "[The disk was full], so {writes failed}.",
    "[The lift is slow], so {if it is full, people walk}.",
    "{The match was stopped} since [the lights went out].",
    "[A burst of requests] {exhausted the pool}.",
    "[Icy roads] {raise the risk of a crash}.",
    "[A clock skew] explains {the errors}.",
    "{The regression} was introduced by [a merge].",
    "[The blast] left {at least two workers hurt}.",
    "{The site went down} after [the certificate expired].",
    "{Two men were arrested} for [the theft].",
    "{The mob attacked a clerk} for [refusing a bribe].",
    "{The shares were sold} following [the announcement of a merger].",
    "[Setting max_conn=0] caused {/usr/bin/pool to reject all clients}.",
    "Cafe\u0301 🙂 shut.\r\n\r\n🔥 [The 🐛 bug] caused\r\n{a long\r\noutage} 😱.",
    "[The disk was full], so {the hub stopped}.\x00",
]
NOT_STATED = {
    "another sense": [
        "The stairs lead to the attic.",
        "The plant is due to close next year.",
        "The truck was driven by a teenager.",
        "Ann made us tea.",
        "The team is responsible for the database.",
        "The result of the election was announced on Monday.",
        "Thanks to everyone who helped.",
        "After lunch we went for a walk.",
        "It was the longest delay since the line opened.",
        "This chapter explains the outage.",
    ],
    "denied": [
        "The patch never caused errors.",
        "The delay was not due to the signal.",
        "The storm caused no damage.",
        "None of the changes caused the outage.",
        "There is no evidence that the drug causes rashes.",
        "The owner denied that the plant closed, because sales were poor.",
        "Early reports wrongly blamed the outage on an attack.",
    ],
    "asked": ["Was the outage due to the deploy?", "We are checking whether the patch caused the crash."],
    "hedged": [
        "The crash may have been caused by a leak.",
        "The server crashed, possibly due to a leak.",
        "The server crashed, probably because the disk was full.",
        "We suspect that a leak caused the crash.",
        "A possible cause of the errors is the cache.",
        "The leak is believed to have caused the blast.",
    ],
    "supposed or foreseen": [
        "A full disk would cause an outage.",
        "Raising the limit will lead to higher costs.",
        "The leak could grow, causing an outage.",
        "To avoid causing delays, we worked at night.",
        "The lift is slow, so if more staff join, they will queue.",
        "If the server crashed because the disk was full, we need alerts.",
        "Move the dashboards to another cluster, so they are not affected by load.",
    ],
    "with a side unknown": [
        "The cause of the fire is still unknown.",
        "## What went wrong\n\nThis caused an outage.",
        "The outage was due to several factors.",
    ],
}


def sides(text):
    return [(link.cause.text, link.effect.text) for link in CausalExtractor().extract(text)]


@pytest.mark.parametrize("marked", STATED)
def test_a_link_has_exactly_these_spans(marked):
    text = marked.translate(dict.fromkeys(map(ord, "[]{}")))
    (link,) = CausalExtractor().extract(text)
    for span, (opening, closing) in ((link.cause, "[]"), (link.effect, "{}")):
        assert span.text == text[span.start : span.end] == marked.partition(opening)[2].partition(closing)[0]


@pytest.mark.parametrize(
    ("why", "text"), [(why, text) for why, texts in NOT_STATED.items() for text in texts]
)
def test_there_is_no_link(why, text):
    assert sides(text) == [], why


@pytest.mark.parametrize(
    "text",
    [
        "A surge caused a backlog, which led to timeouts.",
        "A surge caused a backlog. This resulted in timeouts.",
        "Timeouts due to a backlog caused by a surge",
        "A backlog, caused by a surge, led to timeouts.",
    ],
)
def test_the_links_of_a_chain_share_a_span(text):
    first, second = sorted(CausalExtractor().extract(text), key=lambda link: "surge" not in link.cause.text)
    assert first.effect == second.cause
    assert [span.text.lower() for span in (first.cause, second.cause, second.effect)] == [
        *("a surge", "a backlog", "timeouts")
    ]


def test_verbs_that_share_a_subject_share_a_cause():
    assert sides("The leak caused timeouts and led to an outage.") == [
        ("The leak", "timeouts"),
        ("The leak", "an outage"),
    ]


def test_a_link_names_its_kind_and_marker():
    links = CausalExtractor().extract("Because it rained, we left. Owing to fog, the bus was late.")
    assert [(link.kind, link.marker) for link in links] == [("clause", "because"), ("phrase", "owing to")]


def test_text_without_stops_is_still_read():
    assert ("the hail", "the damage") in sides(
        "rain and wind, " * 300 + "; the damage was caused by the hail"
    )
