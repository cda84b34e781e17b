"""All that is known of the saved files and pickles of earlier releases.

Each function here takes plain values in any released form, and gives them in today's. The module
`pickles` opens those pickles that name a private module.
"""

from typing import Any

State = dict[str, Any]

MIXED_SPELLINGS = (
    "some of the counts are from an earlier release, which tokenised text beyond ASCII in "
    "another way; count those parts again, so that each term has one spelling"
)
"""The warning for a merge of counts whose `Terms` differ only in how they spell."""
EARLIER_NAMELESS = "([A-Za-z]__)?"
"""What the models of release 1.2 take for a rank without a name."""


# Saved files


def document_content(content: State, kind: str, version: int) -> State:
    """The content of a saved file of this format version."""
    if version == 1:
        for holder in (content, content.get("counts")):
            if isinstance(holder, dict) and holder.get("text_column") is not None:
                holder["text_columns"] = [holder["text_column"]]
    if isinstance(content.get("validation"), dict):
        content["validation"] = report_state(content["validation"])
    if version <= 3:
        selection = content if kind == "selection" else content.get("selection")
        if isinstance(selection, dict) and isinstance(selection.get("report"), dict):
            selection["report"] = report_state(selection["report"])
    return content


def calibration_values(values: list[float]) -> list[float]:
    """Release 1.1 had only the scale and the power, and release 1.2 had no ceiling."""
    if len(values) == 2:
        values = [*values, 1.0, 0.0, 1.0]
    return [*values, 1.0] if len(values) == 5 else values


# Pickles


def terms_state(state: State) -> State:
    """Until release 1.3 no letter was replaced, and a gap broke a k-mer."""
    if "keeps_marks" in state:
        return {"replaces": False} | state
    # Release 1.0 had scikit-learn's token pattern, and no release had another or kept capitals.
    kind = state.get("kind", "words"), state.get("shortest", 1), state.get("longest", 1)
    return {
        "kinds": state.get("kinds", [kind]),
        "normalizes": state.get("normalizes", False),
        "keeps_marks": state.get("pattern") is None,
        "replaces": False,
    }


def vocabulary_state(state: State) -> State:
    """Until release 1.3, the fields of the layout stood among the others."""
    if "layout" in state:
        return state
    of_features = {"size", "keys", "terms", "ids", "width"}
    layout = {key: value for key, value in state.items() if key not in of_features}
    return {key: state[key] for key in of_features & state.keys()} | {"layout": layout}


def dataset_state(state: State) -> State:
    state = _with_vocabulary(state, state["X"].shape[1])
    return _without_underscore(state, "_vocabulary", "_min_df")


def estimator_state(state: State) -> State:
    state = _with_vocabulary(state, state.get("n_features_in_", 0))
    if "_from_frame" in state or "_numbered_columns" in state or "_source" in state:
        kept, width = state.pop("_source", None) or (None, None)
        are_named = state.pop("_from_frame", False)
        state["_columns"] = kept, width, are_named, state.pop("_numbered_columns", None)
    if "_classifier" in state:  # Releases 1.0 and 1.1.
        keys = "rule", "settings", "counts", "smoothing", "temperature"
        state["_bayes"] = dict(zip(keys, state.pop("_classifier"), strict=True), scaling=None)
    if "_bayes" in state or "_refined" in state:
        state["_model"] = _taken_model(state)
    return state


def selection_state(state: State) -> State:
    subsets = state["subsets"]
    if not isinstance(subsets, tuple):
        state = state | {"subsets": (subsets.log, subsets.ends)}
    return _without_underscore(state, "_curves")


def subsets_state(state: State) -> State:
    return _without_underscore(state, "_log", "_ends")


def evaluation_state(state: State) -> State:
    return {"groups": []} | state


def report_state(state: State) -> State:
    """Until release 1.2 every row got exactly one label, and until 1.3 there was no AUC."""
    earlier: State = {
        "micro_f1": state.get("accuracy"),
        "precision": state.get("accuracy"),
        "coverage": 1.0,
        "threshold": None,
        "curve": [],
        "ranks": [],
        "several_labels": False,
        "auc": None,
        "confusions": [],
        "class_curves": [],
    }
    return earlier | state


def _taken_model(state: State) -> State:
    """The `Model.state` whose parts were an estimator's attributes. They are taken out of it."""
    bayes = state.pop("_bayes", None)
    refined = state.pop("_refined", None)
    either = bayes or refined
    return {
        "vocabulary": state.pop("_vocabulary"),
        "classes": state["classes_"],
        "scaling": either["scaling"],
        "naive_bayes": bayes,
        "weights": refined,
        "blank": None,
        "offsets": None,
        "calibration": either["temperature"] and calibration_values(list(either["temperature"])),
        "decision": state.pop("_decision", None),
        "columns": state.pop("_columns", ()),
        "settings": state.pop("settings_", {}),
        "has_class_weights": state.pop("_is_weighted", False),
        "selection": state.pop("selection_", None),
        "validation": state.pop("validation_", None),
        "changes": state.pop("changes_", None),
    }


def _without_underscore(state: State, *keys: str) -> State:
    return {key[1:] if key in keys else key: value for key, value in state.items()}


def _with_vocabulary(state: State, size: int) -> State:
    """Release 1.0 had names and an `Origin` in place of a vocabulary."""
    state = dict(state)
    if "_origin" in state:
        state.pop("feature_names", None)
        state["_vocabulary"] = state.pop("_origin").vocabulary(state.pop("_names"), size)
    return state
