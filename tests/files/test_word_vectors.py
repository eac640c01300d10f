import pytest

from cer_plugin.errors import InputError
from cer_plugin.files.word_vectors import read_vectors, vector_width


@pytest.mark.parametrize("header", ["", "8 2\n"])
@pytest.mark.parametrize("gap", [" ", "\t"])
def test_glove_and_word2vec(save, header, gap):
    lines = "Kite 1 1\nkite 2 2\nRain 3 3\nRAIN 4 4\n. 5 5\n. . . 6 6\n\xa0 7 7\n7 8 -8e-1 \n\n"
    path = save(header + lines.replace(" ", gap))
    vectors = read_vectors(path, {"kite", "rain", ".", "7", "absent"})
    assert vector_width(path) == 2
    assert {word: vector[0] for word, vector in vectors.items()} == {"kite": 2, "rain": 3, ".": 5, "7": 8}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n", "holds no word vectors"),
        ("Vectors for my thesis\nkite 1 2 3", "line 1: expected a word and then finite numbers"),
        ("the 1 2\nkite 1 2 3", "line 2: has 3 numbers, but the first vector has 2"),
        ("the 1 2\nkite 1 nan", "line 2: .* not a finite number"),
        ("kite 1 2\nunwanted 1", "line 2: .* truncated"),
    ],
)
def test_a_fault_is_named(save, content, message):
    with pytest.raises(InputError, match=message):
        read_vectors(save(content), {"kite"})
