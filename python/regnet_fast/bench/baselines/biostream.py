"""Other models of one gene, on the inputs of its BioStreamNet. Each returns its held-out Pearson r."""

from typing import Any

import numpy as np
from scipy import sparse

from ...smogt.biostream_result import BioStream
from ...smogt.subnetworks import Subnetwork

_EPOCHS, _BATCH = 250, 256


def ridge(model: BioStream, part: Subnetwork) -> float:
    """Ridge regression on z-scores, with the penalty chosen for this gene by leave-one-out error."""
    from sklearn.linear_model import RidgeCV

    test, nodes = model.metacells["held_out"].to_numpy(), part.input_nodes
    inputs = model.profiles[:, nodes] / model.nodes["sd"].to_numpy(np.float64)[nodes]
    target = model.profiles[:, part.gene]
    fitted = RidgeCV(np.logspace(-1, 5, 25)).fit(inputs[~test], target[~test])
    return _pearson(fitted.predict(inputs[test]), target[test])


def dense_torch(model: BioStream, part: Subnetwork) -> float:
    """The published recipe: dense masked layers from a random start, 250 epochs of Adam, no penalty."""
    import torch

    torch.manual_seed(0)
    masks = [torch.asarray(mask) for mask in _masks(part)]
    layers: Any = torch.nn.ModuleList(torch.nn.Linear(mask.shape[1], mask.shape[0]) for mask in masks)

    def forward(x: Any) -> Any:
        hidden = x[:, : len(part.tfs)]
        for depth, (layer, mask) in enumerate(zip(layers, masks, strict=True)):
            hidden = torch.hstack([x[:, len(part.tfs) :], hidden]) if depth == 1 else hidden
            hidden = torch.nn.functional.linear(hidden, layer.weight * mask, layer.bias)
            hidden = hidden.relu() if depth < 3 else hidden[:, 0]
        return hidden

    test = model.metacells["held_out"].to_numpy()
    inputs, target = model.profiles[:, part.input_nodes], model.profiles[:, part.gene]
    x, y = torch.asarray(inputs[~test]), torch.asarray(target[~test])
    optimizer = torch.optim.Adam(layers.parameters(), lr=1e-3, fused=True)
    for _ in range(_EPOCHS):
        for batch in torch.randperm(len(x)).split(_BATCH):
            optimizer.zero_grad()
            torch.nn.functional.mse_loss(forward(x[batch]), y[batch]).backward()
            optimizer.step()
    return _pearson(forward(torch.asarray(inputs[test])).detach().numpy(), target[test])


def _masks(part: Subnetwork) -> list[np.ndarray]:
    """For each layer, 1 where a unit reads a value. The second layer reads the CREs, then the first layer."""
    net, n_tfs, n_cres = part.net, len(part.tfs), len(part.cres)
    units = np.cumsum([0, n_tfs, n_cres, part.n_linked, 1])
    values = np.cumsum([1, n_tfs, n_cres + n_tfs, n_cres, part.n_linked])
    entries = np.ones(len(net.sources), np.float32), net.sources, net.offsets
    links = sparse.csr_array(entries, shape=(units[-1], values[-1]))
    return [links[units[i] : units[i + 1], values[i] : values[i + 1]].toarray() for i in range(4)]


def _pearson(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.corrcoef(first, second)[0, 1]) if np.ptp(first) and np.ptp(second) else 0.0
