"""The features that could stand in for a chosen one."""

from fst._data.subset import Subset, changes, toggled
from fst.criteria._base import Criterion, valued


def stand_ins(
    criterion: Criterion, chosen: Subset, feature: int, barred: Subset, most: int
) -> dict[int, float]:
    """What the value loses with each in the feature's place, the least first."""
    value, rest, closed = valued(criterion, chosen).value, toggled(chosen, feature), barred
    closed, costs = closed | Subset(chosen.n_features, [feature]), {}
    for _ in range(min(2 * most, len(~(chosen | barred)))):  # a step may go by estimates
        step = criterion.best_addition(rest, closed)
        [other] = changes(rest, step.subset)
        closed, costs[other] = toggled(closed, other), value - step.value
    return dict(sorted(costs.items(), key=lambda pair: pair[1])[:most])
