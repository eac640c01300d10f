import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cer_plugin.errors import UserError
from cer_plugin.files.documents.document import Document
from cer_plugin.graph.merging import merge
from cer_plugin.graph.names import DistinctNames
from cer_plugin.graph.wording import wording_of
from cer_plugin.links.link import Link, Span


@pytest.fixture
def merges(linked):
    def check(first, second, *, across=True, between=""):
        texts = f"{{{first}}}, so {{alpha rang}}. {between}", f"{{{second}}}, so {{beta rang}}."
        found = [linked("a", texts[0]), linked("b", texts[1])] if across else [linked("a", "".join(texts))]
        return len(merge(found).events) == 3

    return check


@pytest.mark.parametrize(
    "wordings",
    [
        "An expired certificate|The certificate had expired|the expiry of the certificate",
        "An expired certificate|expired certificates|certificate expiration",
        "the database failed|the failure of the database|A database failure|the database to fail",
        "a full disk|The disk was full|the disk became full|THE DISK\r\n  IS FULL!",
        "the site went down|the site was down|the site to go down",
        "prices rose|rising prices|a rise in prices|prices were rising",
        "every write to fail|every write failed",
        "The node ran out of memory|the node running out of memory|the node then ran out of memory",
        "the hub didn’t start|The hub did not start|the hub has not started",
        "the café closed|the cafe\u0301 closed|the `café` closed",
        "the error rate rose|a rising error rate",
    ],
)
def test_wordings_of_one_event_merge_across_documents(merges, wordings):
    first, *others = wordings.split("|")
    assert [other for other in others if not merges(first, other)] == []


@pytest.mark.parametrize(
    "wordings",
    [
        "prices rose|prices fell|prices did not rise|prices never rose|prices may rise",
        "the link went up|the link went down",
        "the cache was enabled|the cache was disabled|no cache was enabled",
        "the hub started|the hub failed to start|the hub couldn't start|the hub started late",
        "3 nodes failed|30 nodes failed|3.0 nodes failed|three nodes failed|nodes failed|3% nodes failed",
        "it hit 5 degrees outside|it hit -5 degrees outside|it hit <5 degrees outside",
        "traffic hit 5 MB|traffic hit 5 Mb|traffic hit 10² MB|traffic hit 102 MB",
        "load went from 5 to 10|load went from 10 to 5",
        "Server A failed|Server B failed|the server failed|server-1 failed|server-2 failed",
        "the Paris hub failed|the Rome hub failed|the hub failed",
        "C++ crashed|C# crashed|C crashed",
        "the attack hit the US|the attack hit us",
        "we removed Windows|we removed the window",
        "the hub blocked the proxy|the proxy blocked the hub|the hub was blocked by the proxy",
        "the client sent a reset|the client was sent a reset",
        "a few users noticed|few users noticed",
        "the building collapsed|the build collapsed",
    ],
)
@pytest.mark.parametrize("across", [True, False])
def test_different_events_never_merge(merges, wordings, across):
    pairs = itertools.combinations(wordings.split("|"), 2)
    assert [pair for pair in pairs if merges(*pair, across=across)] == []


@pytest.mark.parametrize(
    "words", ["this", "It", "it crashed", "This happened", "we did that", "doing so", "🙂"]
)
def test_a_pronoun_merges_nowhere(merges, words):
    assert not merges(words, words)
    assert not merges(words, words, across=False)


@pytest.mark.parametrize(
    "words",
    [
        *("the problem", "The outage", "several issues", "the error persisted", "there was a problem"),
        *("we solved the problem", "its lease expired", "the crash", "this long pause"),
    ],
)
def test_vague_words_merge_only_nearby_in_one_document(merges, words):
    assert merges(words, words, across=False)
    assert not merges(words, words)
    assert not merges(words, words, across=False, between="More text. " * 1000)


def test_a_definite_noun_is_the_one_that_its_document_named(linked):
    first = linked("a", "{rain fell}, so {a failover}. {The failover}, so {users left}.")
    [event] = merge([first, linked("b", "{a failover}, so {pagers rang}.")]).recurring()
    assert [(at.document, at.text) for at in event.mentions] == [
        ("a", "a failover"),
        ("a", "The failover"),
        ("b", "a failover"),
    ]


def chained(name, text, *pairs):
    def span(words):
        return Span(words, text.index(words), text.index(words) + len(words))

    return Document(name, text), [Link(span(cause), span(effect), "phrase", "so") for cause, effect in pairs]


def test_two_cuts_of_one_statement_make_a_chain_and_join_no_other_places():
    found = [
        chained(
            city,
            f"Rain fell, so the main hub failed in {city}, so {city} went dark.",
            ("Rain fell", "the main hub failed"),
            (f"the main hub failed in {city}", f"{city} went dark"),
        )
        for city in ("Paris", "Rome")
    ]
    assert [[event.label for event in chain] for chain in merge(found).chains()] == [
        ["Rain fell", f"the main hub failed in {city}", f"{city} went dark"] for city in ("Paris", "Rome")
    ]


@pytest.mark.parametrize(
    ("text", "inner", "outer"),
    [
        (
            "Rain fell. Not all the pumps started. We left.",
            "all the pumps started",
            "Not all the pumps started",
        ),
        (
            "Rain fell so the hub failed while the others kept up. We left.",
            "the hub failed",
            "Rain fell so the hub failed while the others kept up",
        ),
        (
            "Rain fell. Users wrote to complain of floods. We left.",
            "floods",
            "Users wrote to complain of floods",
        ),
    ],
)
def test_a_span_that_says_more_is_another_event(text, inner, outer):
    assert len(merge([chained("a", text, ("Rain fell", inner), (outer, "We left"))]).events) == 4


def test_a_cause_that_is_a_whole_link_stands_for_its_effect():
    text = "Rain caused a flood. As a result, we left."
    graph = merge([chained("a", text, ("Rain", "a flood"), ("Rain caused a flood", "we left"))])
    [chain] = graph.chains()
    assert [event.label for event in chain] == ["Rain", "a flood", "we left"]
    assert [mention.text for mention in chain[1].mentions] == ["Rain caused a flood", "a flood"]


def test_the_order_of_documents_and_links_makes_no_difference(linked):
    found = [
        linked("a", "{The disk was full}, so {writes failed}. {this}, so {the problem}."),
        linked("b", "{a full disk}, so {Writes failed}."),
        linked("c", "{failed writes}, so {users left}. {the problem}, so {users left}."),
    ]
    expected = merge(found)
    assert [event.documents for event in expected.recurring()] == [["a", "b", "c"], ["a", "b"]]
    for order in itertools.permutations(found):
        graph = merge((document, links[::-1]) for document, links in order)
        assert (graph.events, graph.edges) == (expected.events, expected.edges)


def test_documents_need_distinct_names(linked):
    with pytest.raises(UserError, match="two documents are named 'a'"):
        merge([linked("a", ""), linked("a", "")])
    assert list(map(DistinctNames(), ["a", "a (2)", "a", "a", "a (2)"])) == [
        *("a", "a (2)", "a (3)", "a (4)", "a (2) (2)")
    ]


WORDS = (
    "the a this that such it was been had not to of in do go down problem failed running full 5 A US . ' 🙂"
)


@settings(max_examples=200, deadline=None, database=None)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=5))
def test_any_words_have_a_key_that_keeps_their_negations(words):
    assert wording_of(" ".join(words)).key.split().count("not") == words.count("not")
