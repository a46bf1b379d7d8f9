from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from parallelgp.kernel.tiles import to_tiles
from parallelgp.kernel.trees import leaf_trees
from parallelgp.methods.terms.fitting import fit_weights
from parallelgp.methods.terms.head import Head
from parallelgp.methods.terms.passes import Basis, Crew
from parallelgp.parallel.group import Group
from parallelgp.parallel.layout import Layout

RIDGES = np.array([1e-3, 2, 2, 2])


@pytest.mark.parametrize("used", [[0, 1, 2], [0, 2]])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_weights_are_those_of_scikit_learn(n_classes, used):
    random = np.random.default_rng(0)
    x, counts = random.normal(size=(3, 1500)), random.integers(3, size=1500)
    y = (random.normal(size=(n_classes, 3)) @ x + random.gumbel(size=(n_classes, 1500))).argmax(0)
    labels = to_tiles(np.array([y, counts]), padding=0)
    problem = SimpleNamespace(layout=Layout(Group()), n_rows=1500, x=to_tiles(x), labels=labels)
    means, spreads = np.array([0.5, 0, -1]), np.array([1, 2, 0.5])
    head = Head.constant(np.bincount(y, counts), 1)
    head = head.with_terms(leaf_trees(np.arange(3), 1), means, spreads)
    basis, active = Basis(Crew(problem), head), head.active
    active[:, 1:][:, used] = True
    hessians = basis.expand(head.weights)[1] * active[:, None] * active[:, :, None]
    inverses = np.linalg.inv(hessians + np.diag(RIDGES))
    fit = fit_weights(
        basis, [head.weights + 50 * active, head.weights], active, inverses, RIDGES, 1e-4
    )

    z = ((x.T - means) / spreads)[:, used]
    peer = LogisticRegression(C=1 / 2, tol=1e-8).fit(z, y, counts)
    slopes = fit.weights[:, 1:][:, used]
    common = slopes.mean(axis=0) * (n_classes > 2)  # changes no probability, only the penalty
    assert slopes - common == pytest.approx(peer.coef_, abs=0.005)
    assert not fit.weights[~active].any()
    loss = log_loss(y, peer.predict_proba(z), sample_weight=counts, normalize=False)
    assert fit.penalised == pytest.approx(loss + (peer.coef_**2).sum(), abs=0.05)
