"""Options are declared once, so every function, estimator and command has all that suit it."""

import csv
import inspect
import pickle
from dataclasses import dataclass, fields

import click
import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax

import fst
from cli_support import ok, refusal, table, write_csv
from fst._cli.command import Command
from fst._cli.flags import Section, bundle, declared_flag
from fst._read.options import ReadOptions
from fst._search.options import SearchOptions
from fst._util.messages import flag_of
from fst._util.options import declare, with_options
from fst._workflow.options import ModelOptions
from support import corpus

WORDS = {
    "garden": ["roses", "pruning", "watering", "compost"],
    "kitchen": ["boiling", "rice", "frying", "onions"],
    "office": ["meeting", "invoice", "printer", "deadline"],
}


def sentences(n_rows, seed=0, classes=3):
    """Texts of three words. Each is of its class four times in five."""
    rng = np.random.default_rng(seed)
    names = list(WORDS)[:classes]
    labels = [names[i % classes] for i in range(n_rows)]
    topics = ([y if rng.random() < 0.8 else rng.choice(names) for _ in range(3)] for y in labels)
    return [" ".join(rng.choice(WORDS[topic]) for topic in row) for row in topics], labels


@pytest.fixture(autouse=True)
def in_a_folder_with_texts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, seed in ("train.csv", 0), ("test.csv", 1):
        write_csv(name, [("text", "label"), *zip(*sentences(150, seed), strict=True)])


@pytest.mark.parametrize(
    ("kind", "takers", "commands"),
    [
        (SearchOptions, [fst.select, fst.FeatureSelector], ["select"]),
        (ModelOptions, [fst.train, fst.Classifier, fst.evaluate], ["train", "evaluate"]),
        (ReadOptions, [fst.read, fst.count, fst.predict], ["train", "count", "predict", "score"]),
    ],
)
def test_each_option_is_in_every_signature_docstring_and_help(kind, takers, commands):
    helps = {name: ok(f"{name} --help").out for name in commands}
    for declared in fields(kind):
        for taker in takers:
            assert declared.name in inspect.signature(taker).parameters
            assert f"\n    {declared.name}\n" in inspect.cleandoc(taker.__doc__).replace(
                "\n", "\n    "
            )
        for command, help in helps.items():
            assert (flag_of(declared.name) in help) != (
                (command, declared.name) == ("evaluate", "start")
            )


def test_a_new_declaration_gives_a_parameter_and_a_flag():
    @dataclass(frozen=True, kw_only=True)
    class Options:
        patience: int | None = declare("How long to wait.", metavar="N", parse=int, everyday=True)

    @with_options(Options)
    def function(**options):
        """**options"""

    @click.command(cls=Command)
    @bundle("options", Options, *(declared_flag(f, Section.MODEL) for f in fields(Options)))
    def command(options):
        print(options.patience + 1)

    assert list(inspect.signature(function).parameters) == ["patience"]
    assert "How long to wait." in function.__doc__
    assert CliRunner().invoke(command, ["--patience", "3"]).output == "4\n"
    assert "Everyday options:\n  --patience N" in CliRunner().invoke(command, ["--help"]).output


def test_select_takes_texts_as_it_takes_their_file():
    texts, labels = sentences(150)
    of_file = fst.select(fst.read("train.csv", terms="chars:3", min_df=2), k=5)
    found = fst.select(texts, labels, 5, terms="chars:3", min_df=2, test=sentences(60, 1))
    assert (found.names, found.value) == (of_file.names, of_file.value)
    assert found.words == of_file.words
    assert found.report.accuracy > 0.5
    assert set(fst.select(np.array(texts), labels, 5).names) < {*np.concatenate([*WORDS.values()])}


def test_select_keeps_groups_together_as_train_does():
    X, y = corpus(rows=90, features=30)
    groups = np.arange(90) // 3
    grouped = fst.select(X, y, 5, stable=True, groups=groups)
    assert grouped.details["votes"] != fst.select(X, y, 5, stable=True).details["votes"]
    in_dataset = fst.Dataset(
        X, y, None, (), fst.read("train.csv").vocabulary.__class__(30), groups=groups
    )
    assert grouped.details["votes"] == fst.select(in_dataset, k=5, stable=True).details["votes"]


def test_evaluate_takes_a_precision():
    result = fst.evaluate(*sentences(600), k=[12], cv=3, terms="words", precision=0.9)
    assert result.report.coverage < 1
    assert result.report.precision > fst.evaluate(*sentences(600), k=[12], cv=3).report.precision
    assert None in result.predictions["prediction"]
    assert "At the threshold" in ok("evaluate train.csv -k 12 --cv 2 --precision 0.8").out


def test_a_selector_takes_a_label_separator():
    X, y = corpus(rows=90, features=30)
    lists = [[f"c{label}", *(["odd"] if row[0] else [])] for row, label in zip(X, y, strict=True)]
    joined = fst.FeatureSelector(5, label_separator="/").fit(X, list(map("/".join, lists)))
    assert_array_equal(joined.get_support(), fst.FeatureSelector(5).fit(X, lists).get_support())


@pytest.mark.parametrize(
    "kind", [fst.Classifier, fst.MultinomialNB, fst.ComplementNB, fst.BernoulliNB, fst.LinearNB]
)
def test_the_decision_function_gives_the_probabilities(kind):
    X, y = corpus(rows=90, features=30)
    model = kind().fit(X, y)
    assert_allclose(softmax(model.decision_function(X), axis=1), model.predict_proba(X), atol=1e-12)
    model = kind().fit(X, y > 0)
    assert_allclose(expit(model.decision_function(X)), model.predict_proba(X)[:, 1], atol=1e-12)


def test_the_decision_function_of_several_labels_is_the_log_odds():
    X, y = corpus(rows=90, features=30)
    model = fst.train(X, np.column_stack([y == 0, y > 0, X[:, 0] > 0]).astype(int))
    assert_allclose(expit(model.decision_function(X)), model.predict_proba(X), atol=1e-12)


def test_load_checks_the_kind_that_is_expected():
    fst.save(fst.train(*sentences(30)), "model.fst")
    assert fst.load("model.fst", fst.Classifier).classes_.tolist() == list(WORDS)
    with pytest.raises(ValueError, match="not a selection"):
        fst.load("model.fst", fst.Selection)


def test_help_begins_with_a_few_everyday_options():
    sections = ok("train --help").out.split("\n\n")
    everyday, *others = (section for section in sections if section.split("\n")[0].endswith(":"))
    assert everyday.startswith("Everyday options:")
    assert 5 <= everyday.count("\n  -") <= 10
    assert len(others) >= 4


def test_training_prints_its_result_and_names_both_accuracies():
    lines = ok("train train.csv -k 30 --test test.csv -o model.fst").out.splitlines()
    first_words = [line.split()[0] for line in lines if not line.startswith("Near-copies")]
    assert first_words == ["Selected", "Saved", "Settings:", "Validation", "Test"]
    assert "as in" in ok("train train.csv -k 30 --details -o model.fst").out
    assert "without -k" in refusal("train train.csv --details -o model.fst")


def test_reasons_lead_with_whole_words():
    ok("train train.csv -o model.fst")
    [why] = fst.load("model.fst").explain(["pruning roses"])
    assert list(why).index("words") < list(why).index("terms")
    heading, first, *_ = table(ok("predict model.fst test.csv --explain").out)
    assert heading[:2] == ["prediction", "words"]
    for_programs = csv.DictReader(ok("predict model.fst test.csv --explain --csv").out.splitlines())
    assert for_programs.fieldnames[-1] == "words"
    assert next(for_programs) == dict(zip(heading, first, strict=True))


@pytest.mark.parametrize("job", [fst.select, fst.evaluate])
def test_plots_lead_with_whole_words_which_no_pickle_holds(job):
    result = job(*sentences(150), k=6, terms="chars:4")
    texts = [text.get_text() for text in result.plot().axes[-1].texts]
    terms = [text for text in texts if text not in WORDS]
    assert terms
    assert {term.partition(" (")[0] for term in terms} <= {*np.concatenate([*WORDS.values()])}
    assert pickle.loads(pickle.dumps(result)).words is None
