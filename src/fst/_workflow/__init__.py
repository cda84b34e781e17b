"""From data to a model, in three steps that `train.py` calls in turn.

1. `prepare.py` tokenises and counts the data.
2. `fit.py` makes the model of one setting from some rows.
3. `choose.py` chooses the settings, by fitting them in folds (`trials.py`, `folds.py`).

`calibrate.py` then uses the same held-out rows. `select.py` and `evaluate.py` use these steps too.
"""
