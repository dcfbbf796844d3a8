from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import regnet_fast as rf
from regnet_fast.bench.baselines.biostream import ridge


def test_held_out_accuracy_is_that_of_ridge_regression_or_better(result, model):
    rows = range(24, len(model.genes), 2)
    assert (
        model.genes["r"].iloc[rows].mean()
        >= np.mean([ridge(model, part) for part in model.networks(rows)])
        > 0.4
    )
    test = model.metacells["held_out"]
    r = model.predict()[test].corrwith(result.expression[test])[model.genes.index]
    assert np.median(np.abs(r - model.genes["r"])) < 1e-4


def test_held_out_metacells_threads_and_other_genes_do_not_change_a_model(result, model):
    test, genes = model.metacells["held_out"].to_numpy(), model.genes.index[::5]
    blinded = replace(result, profiles=np.where(test[:, None], 0, result.profiles))
    again = rf.smogt.biostream(blinded, genes=genes, held_out=np.flatnonzero(test), n_threads=3)
    pd.testing.assert_frame_equal(again.subnetwork(min_weight=0), model.subnetwork(genes, min_weight=0))


def test_a_subnetwork_is_the_genes_part_of_the_hierarchy(result, model):
    def pairs(table, relation):
        found = set(map(tuple, table.loc[table["relation"] == relation, ["source", "target"]].to_numpy()))
        both_ways = table is result.network and relation in ("TF-TF", "CRE-CRE")
        return found | {pair[::-1] for pair in found if both_ways}

    for gene in ("TF02", "Gene007"):
        ours, network = model.subnetwork(gene, min_weight=0), result.network
        linked = {cre for cre, target in pairs(network, "CRE-TG") if target == gene}
        partners = {pair for pair in pairs(network, "CRE-CRE") if pair[1] in linked}
        cres = linked | {cre for cre, _ in partners}
        bound = {(tf, cre) for tf, cre in pairs(network, "TF-CRE") if cre in cres and tf != gene}
        tfs = {tf for tf, _ in bound}
        assert pairs(ours, "CRE-TG") == {(cre, gene) for cre in linked}
        assert pairs(ours, "CRE-CRE") == partners
        assert pairs(ours, "TF-CRE") == bound
        assert pairs(ours, "TF-TF") == {pair for pair in pairs(network, "TF-TF") if set(pair) <= tfs}


def test_a_saved_model_predicts_the_same(model, tmp_path):
    model.save(tmp_path / "model")
    pd.testing.assert_frame_equal(rf.load(tmp_path / "model").predict(), model.predict())
    model.write_tables(tmp_path)
    assert pd.read_csv(tmp_path / "biostream_edges.tsv", sep="\t")["weight"].abs().min() > 0.15


def test_genes_are_modelled_from_their_cres_alone_where_no_tf_is_measured(result):
    nodes = result.nodes.assign(measured=result.nodes["type"] != "TF")
    bare = rf.smogt.biostream(
        replace(result, nodes=nodes, network=result.network.query("relation != 'CRE-CRE'"))
    )
    assert not bare.genes["n_tfs"].any() and bare.genes["r"].mean() > 0.3
    with pytest.raises(ValueError, match="no expression"):
        rf.smogt.perturb(bare, {"TF01": 0})


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"min_cres": 999}, "min_cres=999"),
        ({"held_out": 1.5}, "between 0 and 1"),
        ({"held_out": [0, 1]}, "as many to hold out"),
        ({"held_out": [-1]}, "integers from 0"),
        ({"genes": ["nobody"]}, "none of the genes"),
    ],
)
def test_bad_options_are_refused(result, options, cause):
    with pytest.raises(ValueError, match=cause):
        rf.smogt.biostream(result, **options)
