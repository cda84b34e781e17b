"""What a cross-validation made of each row."""

from typing import Any

import numpy as np

from fst._util.columns import places_in
from fst._util.types import Array, Floats
from fst._workflow.folds import HeldOut, Outcome, Split


def row_by_row(outcome: Outcome, splits: list[Split], names: Array | None) -> dict[str, list[Any]]:
    """The columns of `Evaluation.predictions`."""
    lines: list[tuple[Any, ...]] = []
    for number, (fold, (_, test)) in enumerate(zip(outcome.folds, splits, strict=True), 1):
        tags = fold.rows.tags
        truth = tags.lists() if tags else outcome.classes[fold.rows.codes].tolist()
        for at, decision, verdict in outcome.verdicts(fold):
            shares = _share_of_truth(outcome, fold, at, verdict.shares).tolist()
            own = [None if np.isnan(share) else share for share in shares]
            found = decision.labels(verdict), verdict.shares.max(axis=1).tolist(), own
            lines += zip(test[at].tolist(), [number] * len(own), truth[at], *found, strict=True)
    keys = "row", "fold", "label", "prediction", "probability", "label_probability"
    lines.sort(key=lambda line: line[:2])
    columns = dict(zip(keys, map(list, zip(*lines, strict=True)), strict=True))
    return columns | ({} if names is None else {"id": names[columns["row"]].tolist()})


def _share_of_truth(outcome: Outcome, fold: HeldOut, at: slice, shares: Floats) -> Floats:
    """With several labels: that of the row's least likely one, or NaN if it has none."""
    if tags := fold.rows.tags:
        return np.fmin.reduce(np.where(tags.marks[at].toarray(), shares, np.nan), axis=1)
    truth = places_in(fold.rows.codes[at], outcome.classes.searchsorted(fold.fit.model.classes))
    return np.where(truth < 0, 0, shares[np.arange(len(truth)), truth])


def auc(outcome: Outcome) -> float:
    """Of two classes, over all folds: how often a row of the second is likelier to be of it."""
    verdicts = (verdict for fold in outcome.folds for *_, verdict in outcome.verdicts(fold))
    levels = np.unique(np.concatenate([v.shares[:, 1] for v in verdicts]), return_inverse=True)[1]
    codes, weights = outcome.joined("codes"), outcome.joined("weights")
    no, yes = (np.bincount(levels, weights * (codes == code)) for code in (0, 1))
    pairs = no.sum() * yes.sum()
    return float(yes @ (no.cumsum() - no / 2) / pairs) if pairs else np.nan
