"""The calls, under the dimension in which each is made ten times larger.

A call is a function whose arguments name recipes, or a command's arguments with recipes in braces.
What follows a comma in its name tells it from other calls of the same function.
"""

import numpy as np
import pandas as pd

from regnet_fast import cregulon, datasets, genome, io, kernels, metrics, pl, pp, report, simic, smogt, walk

from .recipes import FEW_STEPS, TYPE

_MULTIOME = "{atlas.data} --groupby cell_type --tss {atlas.tss} --binding {atlas.binding} --out {out}"

CELLS = {
    "regnet-fast run": _MULTIOME + " --tfs {atlas.tfs} --states state --min-r2 0.3",
    "regnet-fast cregulon fit": _MULTIOME,
    "regnet-fast cregulon annot": "{h5ad} --atlas {membership_file} --out {out}",
    "io.read, h5mu": lambda atlas: io.read(atlas.data),
    "io.read, h5mu, lazy": lambda atlas: io.read(atlas.data, lazy=True),
    "io.read, h5ad": lambda h5ad: io.read(h5ad),
    "io.read, Zarr": lambda zarr: io.read(zarr),
    "io.read, mtx": lambda mtx: io.read(mtx),
    "io.read_csv_matrix": lambda csv: io.read_csv_matrix(csv),
    "io.read_labels": lambda labels_file: io.read_labels(labels_file, TYPE),
    "io.find_cells": lambda barcodes: io.find_cells(*barcodes),
    "io.gather": lambda atlas, labels_file: io.gather(atlas.data, labels=labels_file),
    "io.open_dataset": lambda atlas: io.open_dataset(atlas.data, groupby=TYPE, atac=True),
    "io.open_matrix": lambda rna: io.open_matrix(rna, groupby=TYPE),
    "io.Result.annotate, cRegulon": lambda modules, data: modules.annotate(data),
    "io.Result.annotate, SimiC": lambda changes, data: changes.annotate(data),
    "io.Result.write_tables, SimiC": lambda changes, out: changes.write_tables(out),
    "io.Result.save, SimiC": lambda changes, out: changes.save(out / "result"),
    "io.load, SimiC": lambda changes_file: io.load(changes_file),
    "datasets.simulate": lambda sizes: datasets.simulate(**sizes | {"n_genes": 200, "n_peaks": 1000}),
    "datasets.write_atlas": lambda sizes, depth, out: datasets.write_atlas(
        out / "a.h5mu", values_a_cell=depth, **sizes
    ),
    "datasets.simic_benchmark": lambda shape: datasets.simic_benchmark(n_cells=shape.cells // 5),
    "datasets.Simulation.intervene": lambda simulation: simulation.intervene({simulation.tfs[0]: 0}),
    "pp.pseudobulk": lambda rna: pp.pseudobulk(rna, groupby=TYPE),
    "pp.markers": lambda rna: pp.markers(rna, groupby=TYPE),
    "pp.scale_cells": lambda counts: pp.scale_cells(counts, 1e4),
    "pp.components": lambda dataset, workers: pp.components(dataset.rna, n_components=30, workers=workers),
    "pp.neighbors": lambda points, workers: pp.neighbors(points, 15, workers=workers),
    "pp.magic": lambda rna, points: pp.magic(rna, genes=rna.var_names[:400], components=points[:, :10]),
    "pp.metacells": lambda dataset, workers: pp.metacells(dataset, workers=workers),
    "cregulon.score_cells": lambda modules, rna: cregulon.score_cells(modules, rna, groupby=TYPE),
    "cregulon.annot": lambda rna, modules: cregulon.annot(rna, modules),
    "cregulon.differential_degree": lambda modules, obs: cregulon.differential_degree(
        modules.cells, obs["state"], "S1", "S2"
    ),
    "cregulon.change_over_time": lambda modules, obs: cregulon.change_over_time(
        modules.cells, obs["state"], groups=obs[TYPE], n_permutations=1000
    ),
    "simic.prepare": lambda rna, tfs: simic.prepare(rna, groupby="state", tfs=tfs),
    "simic.Prepared.to_anndata": lambda prepared: prepared.to_anndata(),
    "simic.fit": lambda prepared: simic.fit(prepared, min_r2=0.3),
    "simic.read_pipeline": lambda csv: simic.read_pipeline(csv),
    "simic.activity_summary": lambda changes: simic.activity_summary(changes),
    "simic.cluster_dissimilarity": lambda changes, obs: simic.cluster_dissimilarity(changes, obs[TYPE]),
    "pl.simic_activity": lambda changes: pl.simic_activity(changes),
    "pl.simic_dissimilarity": lambda changes, obs: pl.simic_dissimilarity(changes, obs[TYPE]),
    "pl.simic_embedding": lambda changes, points: pl.simic_embedding(changes, points),
}

FEATURES = {
    "regnet-fast simic": "{h5ad} --groupby state --tfs {atlas.tfs} --min-r2 0.3 --out {out}",
    "regnet-fast smogt fit": _MULTIOME + f" --max-steps {FEW_STEPS}",
    "regnet-fast smogt graph": f"{{graph_files}} --max-steps {FEW_STEPS} --out {{out}}",
    "regnet-fast smogt perturb": "{hierarchy_file} --fold {tf}=0 --out {out}",
    "regnet-fast walk": "{config} --request target_genes --top 200 --out {out}",
    "io.find_names": lambda lower_genes, genes: io.find_names(lower_genes, genes),
    "io.match_names": lambda sites, peaks: io.match_names(sites["peak"], peaks, "peaks"),
    "io.read_table": lambda atlas: io.read_table(atlas.binding, {"tf": str, "peak": str, "score": float}),
    "io.write_table": lambda sites, out: io.write_table(sites, out / "sites.tsv"),
    "io.Result.annotate, SMOGT": lambda hierarchy, data: hierarchy.annotate(data),
    "io.Result.write_tables, SMOGT": lambda hierarchy, out: hierarchy.write_tables(out),
    "io.Result.save, SMOGT": lambda hierarchy, out: hierarchy.save(out / "result"),
    "io.load, SMOGT": lambda hierarchy_file: io.load(hierarchy_file),
    "datasets.planted_networks": lambda planted_sizes, shape: datasets.planted_networks(
        n_genes=shape.genes, **planted_sizes
    ),
    "datasets.Simulation.recovery": lambda simulation: simulation.recovery(edges=simulation.truth.weights),
    "datasets.SimicBenchmark.agreement": lambda drift, drift_weights: drift.agreement(drift_weights),
    "genome.parse_peaks": lambda peaks: genome.parse_peaks(peaks),
    "genome.locate_peaks": lambda respelled, peaks: genome.locate_peaks(respelled, peaks),
    "genome.match_contigs": lambda intervals: genome.match_contigs(intervals["chrom"], range(1, 23)),
    "genome.overlap_peaks": lambda peaks, intervals: genome.overlap_peaks(peaks, intervals),
    "genome.read_tss": lambda gtf: genome.read_tss(gtf),
    "genome.link_peaks": lambda peaks, genes, atlas: genome.link_peaks(
        peaks, genes, atlas.tss, window=250_000
    ),
    "genome.contact_pairs": lambda truth, peaks: genome.contact_pairs(truth.cre_pairs, peaks),
    "genome.resolve_binding, table": lambda atlas, peaks: genome.resolve_binding(atlas.binding, peaks=peaks),
    "genome.resolve_binding, BED": lambda bed, peaks: genome.resolve_binding(bed, peaks=peaks),
    "genome.bound_promoters": lambda sites, atlas: genome.bound_promoters(sites, atlas.tss),
    "genome.Binding.to_frame": lambda binding: binding.to_frame(),
    "genome.scan_motifs": lambda tiles, fasta, motifs: genome.scan_motifs(tiles, fasta, motifs=motifs),
    "genome.motif_enrichment": lambda hits: genome.motif_enrichment(hits, np.arange(500)),
    "kernels.sum_motif_sites": lambda sequences, odds: kernels.sum_motif_sites(sequences, *odds),
    "kernels.standardize": lambda gene_scores: kernels.standardize(gene_scores),
    "kernels.correlate_rows": lambda z_scores: kernels.correlate_rows(z_scores),
    "kernels.fused_lasso": lambda lasso: kernels.fused_lasso(*lasso, lambda1=0.01, lambda2=0.01),
    "kernels.random_walk": lambda moves, restarts: kernels.random_walk(moves, restarts),
    "metrics.auc": lambda ranked: metrics.auc(*ranked),
    "metrics.aupr": lambda ranked: metrics.aupr(*ranked),
    "metrics.aupr_ratio": lambda ranked: metrics.aupr_ratio(*ranked),
    "metrics.best_f1": lambda ranked: metrics.best_f1(*ranked),
    "metrics.top_precision": lambda ranked: metrics.top_precision(*ranked, 100),
    "metrics.per_tf": lambda site_scores, truth: metrics.per_tf(site_scores, truth.binding, min_sites=20),
    "metrics.score_network": lambda modules, truth: metrics.score_network(modules.network, truth.weights),
    "metrics.matched_pairs": lambda peaks, pairs: metrics.matched_pairs(peaks, pairs),
    "metrics.pair_auc": lambda peaks, pairs: metrics.pair_auc(np.subtract, peaks, pairs),
    "metrics.read_gmt": lambda gmt: metrics.read_gmt(gmt),
    "metrics.enrichment": lambda genes, gmt: metrics.enrichment(genes[::20], gmt, background=genes),
    "metrics.region_enrichment": lambda peaks, intervals: metrics.region_enrichment(
        peaks[::20], intervals, background=peaks
    ),
    "pp.profile_markers": lambda metacells, genes: pp.profile_markers(metacells.rna, metacells.labels, genes),
    "walk.read_config": lambda config: walk.read_config(config),
    "walk.multilayer": lambda truth: walk.multilayer({"cre": truth.cre_pairs}),
    "walk.transition": lambda layers: walk.transition(layers),
    "walk.rank": lambda layers: walk.rank(layers, ["TF0"]),
    "walk.Ranking.ranking": lambda ranking: ranking.ranking(),
    "walk.from_each": lambda layers: walk.from_each(layers, source="tf", output="cre", top=200),
    "walk.hummus": lambda layers: walk.hummus(layers, "target_genes"),
    "walk.SeedScores.table": lambda walks: walks.table(),
    "cregulon.fit": lambda data, priors: cregulon.fit(data, groupby=TYPE, **priors),
    "cregulon.gene_set_enrichment": lambda modules, gmt: cregulon.gene_set_enrichment(modules, gmt),
    "simic.centrality": lambda changes: simic.centrality(changes),
    "simic.chip_enrichment": lambda changes, sites, atlas: simic.chip_enrichment(
        changes, sites, tss=atlas.tss
    ),
    "smogt.build_graph": lambda data, priors: smogt.build_graph(data, groupby=TYPE, **priors),
    "smogt.read_graph": lambda graph_files: smogt.read_graph(graph_files),
    "smogt.fit_graph": lambda graph: smogt.fit_graph(graph, max_steps=FEW_STEPS),
    "smogt.SmogtResult.edges": lambda hierarchy: hierarchy.edges("TF-CRE"),
    "smogt.SmogtResult.binding_scores": lambda hierarchy: hierarchy.binding_scores(),
    "smogt.SmogtResult.contact_scores": lambda hierarchy, cre_pairs: hierarchy.contact_scores(*cre_pairs),
    "smogt.SmogtResult.regulations": lambda hierarchy: hierarchy.regulations(),
    "smogt.as_multilayer": lambda hierarchy: smogt.as_multilayer(hierarchy),
    "smogt.target_genes": lambda hierarchy: smogt.target_genes(hierarchy, top=200),
    "smogt.drivers": lambda hierarchy: smogt.drivers(hierarchy),
    "smogt.comodules": lambda hierarchy: smogt.comodules(hierarchy),
    "smogt.biostream": lambda hierarchy: smogt.biostream(hierarchy, steps=FEW_STEPS),
    "smogt.BioStream.predict": lambda model: model.predict(),
    "smogt.BioStream.subnetwork": lambda model: model.subnetwork(),
    "smogt.perturb": lambda model, tf: smogt.perturb(model, {tf: 0}),
    "pl.simic_r2": lambda changes: pl.simic_r2(changes),
    "pl.simic_cross_validation": lambda tuned: pl.simic_cross_validation(tuned),
    "pl.smogt_training": lambda hierarchy: pl.smogt_training(hierarchy),
    "pl.smogt_gene": lambda hierarchy, model: pl.smogt_gene(hierarchy, model.genes.index[0]),
    "pl.comodules": lambda comodules: pl.comodules(comodules),
    "pl.perturbation_field": lambda knockout: pl.perturbation_field(knockout),
    "pl.perturbation_genes": lambda knockout: pl.perturbation_genes(knockout),
}

GROUPS = {
    "regnet-fast cregulon networks": "{network_file} --expression {h5ad} --groupby cell_type --out {out}",
    "regnet-fast export": "{modules_file} {out}/net.tsv --to decoupler",
    "io.read_network": lambda network_file: io.read_network(network_file),
    "io.sum_over_elements": lambda modules: io.sum_over_elements(modules.network),
    "io.to_decoupler": lambda modules: io.to_decoupler(modules),
    "io.to_greta": lambda modules: io.to_greta(modules),
    "io.write_gmt": lambda modules, out: io.write_gmt(modules, out / "sets.gmt"),
    "io.write_graphml": lambda modules, out: io.write_graphml(modules, out / "net.graphml"),
    "io.Result.write_tables, cRegulon": lambda modules, out: modules.write_tables(out),
    "io.Result.save, cRegulon": lambda modules, out: modules.save(out / "result"),
    "io.load, cRegulon": lambda modules_file: io.load(modules_file),
    "genome.write_bedpe": lambda modules, atlas, out: genome.write_bedpe(
        modules, out / "a.bedpe", tss=atlas.tss
    ),
    "kernels.factorize": lambda effects, start: kernels.factorize(effects, *start, max_iter=100, tol=0),
    "kernels.factorize_many": lambda effects, start: kernels.factorize_many(
        effects, [start] * 8, max_iter=100, tol=0
    ),
    "walk.drivers": lambda edges, markers: walk.drivers(edges, markers),
    "cregulon.fit, by groups": lambda data, priors: cregulon.fit(data, groupby=TYPE, **priors),
    "cregulon.fit_networks": lambda modules, bulk: cregulon.fit_networks(modules.network, expression=bulk),
    "cregulon.score_mixtures": lambda modules, obs: cregulon.score_mixtures(
        modules, pd.crosstab(obs["state"], obs[TYPE])
    ),
    "cregulon.write_results_folder": lambda modules, out: cregulon.write_results_folder(modules, out),
    "simic.compare_centrality": lambda hubs: simic.compare_centrality(hubs),
    "simic.SimicResult.regulations": lambda changes: changes.regulations(),
    "pipeline.RunResult.annotate": lambda run, data: run.annotate(data),
    "report.write_report": lambda run, out: report.write_report(run, out / "report.html"),
    "pl.association_heatmap": lambda modules: pl.association_heatmap(modules),
    "pl.association_map": lambda modules: pl.association_map(modules),
    "pl.subnetwork": lambda modules: pl.subnetwork(modules, "M1"),
    "pl.drivers": lambda drivers: pl.drivers(drivers),
    "pl.simic_ranking": lambda changes: pl.simic_ranking(changes),
    "pl.simic_mean_activity": lambda changes: pl.simic_mean_activity(changes),
    "pl.simic_weights": lambda changes: pl.simic_weights(changes),
    "pl.simic_regulon": lambda changes: pl.simic_regulon(changes),
}

TFS = {
    "io.read_names": lambda atlas: io.read_names(atlas.tfs),
    "datasets.planted_effects": lambda planted_sizes: datasets.planted_effects(**planted_sizes),
    "datasets.Simulation.write_genome": lambda simulation, out: simulation.write_genome(out),
    "genome.read_motifs": lambda motif_file: genome.read_motifs(motif_file),
    "kernels.csi": lambda correlations: kernels.csi(correlations),
    "metrics.match_modules": lambda truth, modules: metrics.match_modules(
        truth.membership, modules.membership
    ),
    "cregulon.find_modules": lambda effects: cregulon.find_modules(effects),
    "cregulon.significant_pairs": lambda modules: cregulon.significant_pairs(modules.membership),
    "cregulon.transition_scores": lambda modules: cregulon.transition_scores(modules),
    "cregulon.pair_recovery": lambda modules, tf_pairs: cregulon.pair_recovery(modules, tf_pairs),
    "cregulon.CRegulonResult.module_tfs": lambda modules: modules.module_tfs("M1"),
    "pl.membership_heatmap": lambda modules: pl.membership_heatmap(modules),
    "pl.module_curve": lambda modules: pl.module_curve(modules),
    "pl.module_graph": lambda modules: pl.module_graph(modules, "M1"),
}

# These have one size.
FIXED = {
    "regnet-fast info": "",
    "regnet-fast demo": "--out {out}",
    "datasets.five_tf_networks": lambda: datasets.five_tf_networks(),
    "genome.jaspar_motifs": lambda: genome.jaspar_motifs(),
    "genome.default_tfs": lambda: genome.default_tfs(),
}

CALLS = {"cells": CELLS, "features": FEATURES, "groups": GROUPS, "tfs": TFS, "nothing": FIXED}

# Public names that are timed as part of another call.
WITHIN = {
    "regnet-fast run": ["pipeline.run", "io.Dataset.once"],
    "regnet-fast smogt fit": ["smogt.fit"],
    "regnet-fast info": ["kernels.info", "kernels.check_device"],
    "io.open_dataset": ["io.Modality.check", "io.Modality.select", "io.Dataset.why_unpaired"],
    "io.read_table": ["io.open_text"],
    "genome.parse_peaks": ["io.parse_peaks", "io.try_parse_peaks"],
    "io.to_greta": ["io.respell_peaks"],
    "io.write_table": ["io.whole_file"],
    "pp.pseudobulk": ["pp.sum_cells", "pp.indicator", "io.Modality.blocks", "io.Block.load", "io.Block.raw"],
    "simic.read_pipeline": ["io.Modality.to_csr"],
    "cregulon.score_cells": ["io.Modality.locate"],
    "cregulon.fit": ["kernels.weighted_product", "genome.Binding.take_tfs"],
    "smogt.build_graph": ["genome.Binding.take_peaks", "io.Dataset.require_pairs"],
    "smogt.biostream": ["kernels.SparseNet.train"],
    "smogt.BioStream.predict": [
        "kernels.SparseNet.run",
        "smogt.BioStream.networks",
        "smogt.BioStream.expression_of",
    ],
}
