from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import regnet_fast as rf


def test_a_planted_driver_ranks_first_in_every_group(sim, result):
    found = rf.smogt.drivers(result).merge(sim.truth.drivers)
    assert (found.groupby("group")["rank"].min() == 1).all() and found["group"].nunique() == 4
    assert (found["fdr"] < 0.05).all()


def test_driver_cres_regulate_the_groups_markers(sim, result):
    best = rf.smogt.drivers(result, kind="cre").query("rank <= 20")
    true = sim.truth.links.rename(columns={"peak": "cre"}).merge(result.markers[["group", "gene"]])
    assert len(best.merge(true[["group", "cre"]])) > 0.6 * len(best)


def test_a_tfs_walk_finds_its_targets(sim, result):
    every = rf.smogt.target_genes(result)
    assert rf.metrics.score_network(every.table(), sim.truth.weights)["aupr_ratio"] > 3
    one = rf.smogt.target_genes(result, "tf03", top=5).table()
    assert one["target"].tolist() == every.scores.loc["TF03"].nlargest(5).index.tolist()
    with pytest.raises(ValueError, match="'Gene001' is not a TF"):
        rf.smogt.target_genes(result, ["TF03", "Gene001"])


def test_drivers_need_markers(result):
    with pytest.raises(ValueError, match="two or more groups"):
        rf.smogt.drivers(replace(result, markers=result.markers[:0]))


def test_modules_are_the_planted_cliques_with_their_hubs_and_genes(result, tmp_path):
    cres = result.names("CRE")
    cliques = [cres[:6], cres[20:24]]
    pairs = [(a, b, 0.5) for clique in cliques for i, a in enumerate(clique) for b in clique[i + 1 :]]
    pairs[0], pairs[-1] = (*pairs[0][:2], 0.9), (*pairs[-1][:2], 0.6)
    edges = pd.DataFrame([*pairs, (cres[5], cres[20], 0.1)], columns=["source", "target", "weight"])
    planted = replace(result, network=pd.concat([result.edges("TF-CRE"), edges.assign(relation="CRE-CRE")]))
    rf.smogt.comodules(planted, network_pairs=1, module_pairs=1, window=80_000).save(tmp_path / "modules")
    found = rf.load(tmp_path / "modules")

    assert found.cres["module"].tolist() == ["C1"] * 6 + ["C2"] * 4
    assert found.cres.query("network_hub").index.tolist() == [*cres[:2]]
    assert found.cres.query("module_hub").index.tolist() == [*cres[:2], *cres[22:24]]
    assert found.left_out["count"].tolist() == [len(cres) - 10]

    upper = np.triu_indices(6, 1)
    assert found.modules["correlation"]["C1"] == pytest.approx(
        result.accessibility[cliques[0]].corr().to_numpy()[upper].mean(), abs=1e-5
    )
    bound = [set(result.edges("TF-CRE").query("target == @cre")["source"]) for cre in cliques[0]]
    jaccard = [
        len(bound[i] & bound[j]) / max(len(bound[i] | bound[j]), 1) for i, j in zip(*upper, strict=True)
    ]
    assert found.modules["shared_tfs"]["C1"] == pytest.approx(np.mean(jaccard))

    genes = result.nodes.query("type != 'CRE'")
    tss = genes.rename(columns={"start": "tss"}).rename_axis("gene").reset_index().assign(strand="+")
    near = rf.genome.link_peaks(cres[:2], genes.index, tss, window=80_000).groupby("gene")["distance"].min()
    ours = found.genes.query("module == 'C1'").set_index("gene")["distance"]
    assert ours.to_dict() == dict(zip(genes.index[near.index], near, strict=True))


def test_modules_repeat_with_their_seed_and_are_written_and_drawn(result, tmp_path):
    first, second = (rf.smogt.comodules(result, rng=3) for _ in range(2))
    pd.testing.assert_frame_equal(first.cres, second.cres)
    first.write_tables(tmp_path)
    assert pd.read_csv(tmp_path / "comodules.tsv", sep="\t")["n_cres"].sum() == len(first.cres)
    assert len(rf.pl.comodules(first, n_top=3).get_yticklabels()) == 3
