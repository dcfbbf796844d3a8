import numpy as np
import pandas as pd
import pytest

from regnet_fast.io import LeftOut
from regnet_fast.simic.states import resolve_states


def resolve(names, order=None, sizes=30, ordered=False, left_out=None):
    labels = pd.Categorical(np.repeat(names, sizes), names if ordered else None, ordered)
    states = resolve_states(labels, order, 20, left_out or LeftOut())
    assert list(states.names[states.codes[states.codes >= 0]]) == list(labels[states.codes >= 0])
    ties = {frozenset(states.names[[j, k]]) for j, k in zip(*np.nonzero(states.coupling), strict=True)}
    return states, ties


@pytest.mark.parametrize(
    ("names", "options", "chain"),
    [
        (["b", "c", "a"], {"ordered": True}, ["b", "c", "a"]),
        (["b", "c", "a"], {"ordered": True, "order": ["c", "a", "b"]}, ["c", "a", "b"]),
        (["100", "2", "12"], {}, ["2", "12", "100"]),
        ([1.0, 0.5, 12.0], {"order": ["12", "0.5", "1"]}, [12, 0.5, 1]),
        (["0", "1", "2"], {"order": np.array([2, 0, 1])}, ["2", "0", "1"]),
    ],
)
def test_chains(names, options, chain):
    states, ties = resolve(names, **options)
    assert states.names.tolist() == chain
    assert ties == {frozenset(chain[:2]), frozenset(chain[1:])}


@pytest.mark.parametrize(("names", "order"), [(list("abcd"), None), ([0, 1, 2, 3], "unordered")])
def test_unordered_states_are_tied_alike_and_as_much_as_a_chain(names, order):
    np.testing.assert_array_equal(resolve(names, order)[0].coupling, (1 - np.eye(4)) / 2)


def test_a_tree_ties_only_its_pairs():
    pairs = [("stem", "red"), ("stem", "white"), ("white", "mono")]
    for order in (pairs, pd.DataFrame(pairs)):
        assert resolve(["mono", "red", "stem", "white"], order)[1] == set(map(frozenset, pairs))


def test_small_and_unnamed_states_are_counted():
    left_out = LeftOut()
    assert resolve([1, 2, 3], sizes=[30, 3, 30], left_out=left_out)[1] == {frozenset([1, 3])}
    resolve(list("abc"), ["c", "a"], left_out=left_out)
    assert left_out.frame()["count"].tolist() == [3, 30]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"order": ["a", "x"]}, "unknown state 'x'.*'a', 'b', 'c'"),
        ({"order": [("a", "b"), ("b", "x")]}, "unknown state 'x'"),
        ({"order": ["a", "b", "a"]}, "each once"),
        ({"order": []}, "two or more"),
        ({"order": "a,b"}, "a list"),
        ({"order": ["a", ("b", "c")]}, "only states"),
        ({"order": [("a", "a")]}, "itself"),
        ({"order": list("abc"), "sizes": [30, 5, 30]}, r"Too few cells in state 'b' \(5 cells\).*Merge"),
        ({"sizes": [30, 5, 4]}, "Too few cells.*min_cells"),
        ({"sizes": [30, 0, 0]}, "two or more states"),
    ],
)
def test_errors(options, message):
    with pytest.raises(ValueError, match=message):
        resolve(list("abc"), **options)
