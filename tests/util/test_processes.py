"""What takes a process of its own: CPU builds, forks, signals and imports."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import fstcore
from fst._util import threads as _threads
from fst._util import threads as cpus

FINGERPRINT = """
import hashlib, pickle, warnings
import fst, fstcore, support
from fst._scoring.scores import SCORES
from fstcore import likelihood
warnings.simplefilter("ignore")
X, y = support.corpus(rows=900, features=300, classes=29)
X = X * 0.7
def work():
    results = [fst.score(fst.ClassCounts.from_data(X, y), name) for name in SCORES]
    for criterion in ("bhattacharyya", "likelihood"):
        found = fst.select(X, y, 30, criterion=criterion, search="floating", n_jobs=2)
        results += [found.features, found.values]
    for model in (fst.LinearNB(), fst.MultinomialNB(alpha="auto"), fst.BernoulliNB(alpha="auto")):
        results.append(model.fit(X, y).predict_proba(X))
    return hashlib.sha256(pickle.dumps(results)).hexdigest()
"""
posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and interval timers")


def python(code, check=True, **variables):
    done = subprocess.run(
        [sys.executable, "-c", code],
        cwd=Path(__file__).parents[1],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert not check or done.returncode == 0, done.stderr
    return done.stdout.split() if check else done.stderr


def test_every_build_gives_the_same_bits():
    code = FINGERPRINT + "print(fstcore.BUILD, 'avx2' in likelihood.__file__, work())"
    results = {build: python(code, FST_CPU=build) for build in fstcore.BUILDS}
    for build, printed in results.items():
        assert printed == [build, str(build == "avx2"), results["baseline"][2]]


def test_unknown_build_is_refused():
    assert "FST_CPU is 'neon'" in python("import fst; fst.select", check=False, FST_CPU="neon")


@posix
def test_forked_child_finishes():
    code = """
import os
from fst._util import threads
threads.WORK_PER_THREAD = 1
print(work(), flush=True)
if os.fork():
    os.wait()
else:
    print(work())
"""
    parent, child = python(FINGERPRINT + code)
    assert parent == child


@posix
@pytest.mark.parametrize(
    "call",
    [
        "fst.ClassCounts.from_data(np.broadcast_to(0.0, (10**7, 10**6)), np.arange(10**7) % 2)",
        "fst.MultinomialModel.learn(np.ones((5000, 2000)), range(5000), n_jobs=1).bhattacharyya()",
    ],
)
def test_ctrl_c_reaches_into_a_long_kernel(call):
    code = f"""
import signal, numpy as np, fst
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.alarm(2)
try:
    {call}
except KeyboardInterrupt:
    print("interrupted")
"""
    assert python(code) == ["interrupted"]


def test_import_is_light():
    heavy = "{'sklearn', 'pyarrow', 'h5py', 'dask', 'matplotlib', 'pandas', 'rich'}"
    assert (
        python(f"import sys, fst; fst.select, fst.read; print(*{heavy} & set(sys.modules))") == []
    )


@pytest.mark.parametrize(
    ("variable", "quota", "n_jobs", "expected"),
    [
        ("", 99, None, 8),
        ("3", 99, None, 3),
        ("2,1", 99, -1, 2),
        ("many", 4, None, 4),
        ("", 99, -2, 7),
        ("1", 1, 5, 5),
    ],
)
@pytest.mark.parametrize("name", ["OMP_NUM_THREADS", "SLURM_CPUS_PER_TASK"])
def test_default_threads_respect_the_machine(monkeypatch, name, variable, quota, n_jobs, expected):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setattr(cpus, "quotas", lambda _: [quota])
    monkeypatch.setattr(os, "environ", {name: variable})
    assert _threads.thread_count(n_jobs) == expected
    assert _threads.thread_count(n_jobs, work=100) == 1


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, [2]),
        ("0::/job/step", {"job/step/cpu.max": "max 100000", "job/cpu.max": "300000 100000"}, [3]),
        ("0::/job", {"other/cpu.max": "100000 100000"}, []),
        (
            "5:memory:/m\n3:cpu,cpuacct:/a/b",
            {"cpu/a/cpu.cfs_quota_us": "400", "cpu/a/cpu.cfs_period_us": "100"},
            [4],
        ),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"}, []),
    ],
)
def test_the_quota_of_any_control_group_above_us_counts(tmp_path, groups, files, expected):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert cpus.quotas(tmp_path) == expected
