"""A model answers at once: without a matrix, without heavy imports, and line by line."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fst
from cli_support import ok, start
from read_support import empty_folder, write  # noqa: F401

TEXTS = [
    "cheap pills now",
    "Cheap loans, café",
    "lunch at noon",
    "lunch ACGTAC moved",
    "雨天 tea",
] * 4
LABELS = ["spam", "spam", "ham", "ham", "tea"] * 4
SETTINGS = [
    {},
    {"k": 12, "damping": "presence"},
    {"terms": "dna-canonical:2+words", "unit": 0.5},
    {"classifier": "multinomial", "terms": "chars:1-3", "calibrate": True},
    {"classifier": "complement", "terms": "words:1-2", "damping": "log"},
    {"classifier": "bernoulli", "terms": "words", "calibrate": True},
    {"classifier": "linear", "terms": "words"},
    {"classifier": "multinomial", "terms": "words", "alpha": 0, "calibrate": False},
]
WORDS = st.sampled_from([*" ".join(TEXTS).split(), "", "\n", "CAFE\u0301", "x" * 90, "gt " * 300])


@pytest.fixture(scope="module", params=SETTINGS, ids=str)
def model(request):
    return fst.train(TEXTS, LABELS, **request.param)


def python(code):
    return subprocess.check_output([sys.executable, "-c", code], text=True).split()


@pytest.mark.kernel
@pytest.mark.usefixtures("eager_threads")
@given(st.lists(st.lists(WORDS, max_size=9).map(" ".join), min_size=1, max_size=4))
def test_texts_get_the_answers_of_their_matrix(model, texts):
    X = model._vocabulary.count(texts, 1)
    for method in (model.predict_proba, model.predict_log_proba, model.predict_joint_log_proba):
        np.testing.assert_allclose(method(texts), method(X), 1e-10, 1e-12)
    assert model.predict(texts).tolist() == model.predict(X).tolist()
    assert model._model.predict(texts, None).n_blank == model._model.predict(X, None).n_blank


@pytest.mark.kernel
def test_threads_may_share_a_model(model):
    texts = [f"{text} {i} " * (1 + 500 * (i % 2)) for i, text in enumerate(TEXTS * 10)]
    expected = model.predict_proba(texts)
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda text: model.predict_proba([text])[0], texts))
    assert np.array_equal(found, expected)


@pytest.mark.parametrize(
    "code",
    [
        "import fst; print(*fst.load('m').predict(['cheap pills']))",
        "import fst; print(*(r['label'] for r in fst.predict(fst.load('m'), ['cheap pills'])))",
        "from fst._cli.commands import invoke; invoke(['predict', 'm', 'a.txt', '-q'])",
        "from fst._cli.commands import invoke; invoke(['predict', 'm', 'a.csv', '-q'])",
    ],
)
def test_answering_imports_nothing_heavy(code):
    fst.save(fst.train(TEXTS, LABELS, k=20), "m")
    write("a.txt", "cheap pills\n")
    write("a.csv", "text,label\ncheap pills,spam\n")
    heavy = "{'sklearn', 'scipy', 'pandas', 'pyarrow', 'rich', 'fst.criteria'}"
    assert python(f"{code}; import sys; print(*{heavy} & set(sys.modules))") == ["spam"]


@pytest.mark.parametrize(
    "use",
    [
        "isinstance(m, fst.Classifier) and m.k",
        "repr(m) == 'Classifier(k=20)'",
        "pickle.loads(pickle.dumps(m)).predict(['tea']) == ['tea']",
        "copy.deepcopy(m).k == copy.copy(m).k == 20",
        "__import__('sklearn').clone(m).k == 20",
        "fst.save(m, 'again') or fst.load('again').settings_ == m.settings_",
        "m.predict(('tea',)) == ['tea']",
        "setattr(m, 'n_jobs', 1) or m.get_params()['n_jobs'] == 1",
        "all(pool.map(lambda t: m.predict([t])[0] == m.explain([t])[0]['label'], ['tea'] * 9))",
    ],
)
def test_a_loaded_model_is_its_estimator_for_any_other_use(use):
    fst.save(fst.train(TEXTS, LABELS, k=20), "m")
    code = "import fst, copy, pickle, concurrent.futures as f; pool = f.ThreadPoolExecutor(4)\n"
    code += f"m = fst.load('m'); print(bool({use}), type(m) is fst.Classifier)"
    assert python(code) == ["True", "True"]


def conversation(line, questions, heading=0):
    """Each answer is awaited before the next question is sent."""
    with start(line, stdin=subprocess.PIPE) as server, ThreadPoolExecutor(1) as reader:
        try:
            for turn, question in enumerate(questions):
                for piece in (question[:3], question[3:] + "\n"):
                    server.stdin.write(piece)
                    server.stdin.flush()
                for _ in range(1 + heading * (turn == 0)):
                    answer = reader.submit(server.stdout.readline).result(timeout=120)
                yield answer.rstrip("\n")
        finally:
            server.stdin.close()
        assert (server.stdout.read(), server.wait()) == ("", 0)


@pytest.mark.parametrize(
    ("options", "spell"),
    [
        ("", str),
        ("--format lines", "{}\r".format),
        ("", lambda text: json.dumps({"text": text}) + "\n"),
        ("", "__label__ham {}".format),
    ],
)
def test_each_line_of_a_pipe_is_answered_as_it_arrives(options, spell):
    fst.save(model := fst.train(TEXTS, LABELS), "m")
    texts = ["@cheap pills, now", "", "lunch at noon", "雨天"]
    answers = conversation(f"predict m - {options}", map(spell, texts))
    assert list(answers) == model.predict(texts).tolist()


def test_rows_of_counts_and_tables_of_answers_are_live_too():
    ok("train -o m", write("a.svm", "1 1:5\n2 2:5\n" * 3))
    answers = conversation("predict m - --ids", ["0 2:3", "0 1:1 2:0"], heading=1)
    assert list(answers) == ["1,2", "2,1"]


def test_a_slow_pipe_of_sequences_is_not_taken_for_lines():
    fst.save(fst.train(["ACGTACGTACGTAA", "TTTTGGGGCCCCAA"] * 2, list("abab")), "m")
    with start("predict m -", stdin=subprocess.PIPE) as server:
        server.stdin.write(">first\n")
        server.stdin.flush()
        with pytest.raises(subprocess.TimeoutExpired):
            server.wait(2)
        assert server.communicate("ACGTACGTACGTAA\n>next\nTTTTGGGGCCCCAA\n")[0] == "a\nb\n"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
@pytest.mark.parametrize("use", ["model.coef_", "isinstance(model, int)"])
def test_a_child_answers_if_it_is_forked_while_another_thread_wakes_the_model(use):
    fst.save(fst.train(TEXTS, LABELS), "m")
    code = f"""
import os, signal, sys, threading, time, warnings, fst
warnings.simplefilter("ignore")
model = fst.load("m")
threading.Thread(target=lambda: {use}).start()
while "sklearn" not in sys.modules:
    time.sleep(0.001)
if os.fork() == 0:
    signal.alarm(60)
    print(*model.predict(("cheap pills",)), flush=True)
    os._exit(0)
os.wait()
"""
    assert python(code) == ["spam"]
