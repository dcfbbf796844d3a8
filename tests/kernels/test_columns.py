import numpy as np
import pytest

from regnet_fast.kernels._core import code_columns


@pytest.mark.parametrize(("seed", "length"), [*enumerate([0, 1, 7, 100, 100, 60_000])])
def test_codes_give_back_the_fields_of_a_plain_split(seed, length):
    text = "".join(np.random.default_rng(seed).choice(list("abcdeδ01 \t\n"), length))
    rows = [[*line.split("\t"), "", ""] for line in text.split("\n") if line.strip()]
    for number, (codes, fields) in enumerate(code_columns(text, 3)):
        expected = [row[number] for row in rows]
        assert fields == list(dict.fromkeys(expected))
        assert [fields[code] for code in codes] == expected
