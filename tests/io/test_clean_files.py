"""Whatever a clean file holds, it is read back row for row, in training and in prediction."""

import csv
import json
import random

import pandas as pd
import pytest

import fst
from read_support import empty_folder, shrink_batches, write  # noqa: F401

LOOK_ALIKES = ["text", "label", "Total", "sep=;", "category", "id", "total:", "c", "class", "y"]
WORDS = ["red", "wine", "sky", "Thanks", "ok", "10:30", "1", "2.5", *LOOK_ALIKES]
MARKS = [*" " * 9, ", ", "; ", *",;|\t'\"#>@%{}[]:\\=", '" ', ' "']


def phrase(rng, marks):
    pieces = [rng.choice(marks) + rng.choice(WORDS) for _ in range(rng.randint(0, 4))]
    return rng.choice([*WORDS, "", '"']) + "".join(pieces) + rng.choice(["", "", "?", '"'])


def made_up_table(rng):
    """Each label has several rows, as it must in order to be learned."""
    classes = rng.sample([*LOOK_ALIKES[:6], "spam"], 3)
    labels = rng.sample(classes * 3, 9) + rng.choices(classes, k=rng.choice([0, 5, 70]))
    marks = [*MARKS, "\n"]
    texts = [rng.choice(LOOK_ALIKES) if rng.random() < 0.3 else phrase(rng, marks) for _ in labels]
    for label in classes:
        texts[labels.index(label)] = "red wine"
    return [text.strip(" ") for text in texts], labels


def by_csv(path, columns, **dialect):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file, **dialect).writerows([columns, *zip(*columns.values(), strict=True)])


def by_json(path, columns):
    rows = pd.DataFrame(columns).to_dict("records")
    write(path, "".join(json.dumps(row) + "\n" for row in rows))


WRITERS = {
    "csv.csv": by_csv,
    "all quoted.csv": lambda path, columns: by_csv(path, columns, quoting=csv.QUOTE_ALL),
    "semicolons.csv": lambda path, columns: by_csv(path, columns, delimiter=";"),
    "csv.tsv": lambda path, columns: by_csv(path, columns, delimiter="\t"),
    "pandas.csv": lambda path, columns: pd.DataFrame(columns).to_csv(path),
    "pandas.tsv": lambda path, columns: pd.DataFrame(columns).to_csv(path, sep="\t", index=False),
    "pandas.json": lambda path, columns: pd.DataFrame(columns).to_json(path, orient="records"),
    "pandas.parquet": lambda path, columns: pd.DataFrame(columns).to_parquet(path),
    "json.jsonl": by_json,
}


def predicted_texts(model, path, **options):
    data = fst.read(path, like=model, **options)
    assert len(list(fst.predict(model, path, **options))) == len(data.texts)
    return data.texts


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("headings", [("text", "label"), ("utterance", "intent")])
def test_a_clean_table_is_read_row_for_row(monkeypatch, name, headings):
    text, label = headings
    options = {} if text == "text" else {"text": text, "label": label}
    for seed in range(40):
        rng = random.Random(seed)
        shrink_batches(monkeypatch, rng.choice([2**9, 2**20]))
        texts, labels = made_up_table(rng)
        WRITERS[name](name, dict(rng.sample([(text, texts), (label, labels)], 2)))
        data = fst.read(name, **options)
        assert (data.texts, data.y.tolist()) == (texts, labels), seed
        model = fst.MultinomialNB().fit(data)
        assert predicted_texts(model, name) == texts, seed
        if name != "semicolons.csv":  # One column does not show that its commas are no separators.
            WRITERS[name](name, {text: texts})
            try:
                assert predicted_texts(model, name) == texts, seed
            except ValueError as refusal:  # In one column of TSV, any two lines could be two rows.
                assert name.endswith(".tsv") and "quotes" in str(refusal)  # noqa: PT017, PT018
                assert predicted_texts(model, name, quotes=True) == texts, seed


def test_plain_lines_are_read_line_for_line():
    model = fst.train(["red wine", "blue sky"], ["x", "y"], terms="words")
    for seed in range(600):
        rng = random.Random(seed)
        lines = [f"{phrase(rng, MARKS)} {rng.choice(WORDS)}." for _ in range(rng.randint(1, 6))]
        path = write("a.txt", "\n".join(lines) + "\n")
        assert predicted_texts(model, path) == lines, seed
        labels = write("labels.txt", "x\n" * len(lines))
        assert fst.read(path, labels=labels, terms="chars").texts == lines, seed
