import numpy as np
import pytest

from regnet_fast import kernels


@pytest.fixture(params=kernels.info()["instruction_sets"])
def instruction_set(request):
    with kernels.use_instruction_set(request.param):
        yield


def plain_sum(sequence, motif, threshold):
    codes = np.array(["ACGT".find(base) for base in sequence.decode("latin-1").upper()], dtype=int)
    if len(codes) < len(motif):
        return 0
    words = np.lib.stride_tricks.sliding_window_view(codes, len(motif))
    words = words[(words >= 0).all(axis=1)]
    scores = motif[np.arange(len(motif)), np.vstack([words, 3 - words[:, ::-1]])].sum(axis=1)
    return scores[scores >= threshold].sum()


@pytest.mark.parametrize("seed", range(4))
def test_sums_are_exact_on_random_shapes(instruction_set, seed):
    rng = np.random.default_rng(seed)
    letters = np.frombuffer(b"ACGT" * 12 + b"acgtNR\xe9", dtype=np.uint8)
    lengths = rng.permutation([0, 0, 1, 8191, 9000, *rng.integers(300, size=70)])
    sequences = [rng.choice(letters, length).tobytes() for length in lengths]
    scale = [3, 100, 700, 32767][seed]
    motifs = [rng.integers(-scale, scale + 1, (width, 4)) for width in (1, 2, 5, 8, 13, 40)]
    thresholds = [int(motif.max(axis=1).sum() * rng.choice([-0.2, 0.4, 0.7, 1, 1.2])) for motif in motifs]
    expected = [[plain_sum(s, m, t) for m, t in zip(motifs, thresholds, strict=True)] for s in sequences]
    assert np.any(expected)
    for n_threads in (1, 2):
        found = kernels.sum_motif_sites(sequences, motifs, thresholds, n_threads=n_threads)
        np.testing.assert_array_equal(found, expected)


def test_no_site_spans_two_sequences(instruction_set):
    motif = 10 * np.eye(4, dtype=int)[[0, 0, 1, 2]]
    found = kernels.sum_motif_sites([b"TAA", b"CGA", b"AACG", b"CGTT"], [motif], [40])
    assert found.ravel().tolist() == [0, 0, 40, 40]


@pytest.mark.parametrize(
    ("motifs", "thresholds", "message"),
    [
        ([], [], "motifs is empty"),
        ([np.ones((4, 3), dtype=int)], [1], "shape"),
        ([np.ones((3, 4))], [1], "integers"),
        ([np.full((3, 4), 40000)], [1], "int16"),
        ([np.ones((3, 4), dtype=int)], [1, 2], "thresholds"),
    ],
)
def test_bad_arguments_are_refused(motifs, thresholds, message):
    with pytest.raises(ValueError, match=message):
        kernels.sum_motif_sites([b"ACGT"], motifs, thresholds)
