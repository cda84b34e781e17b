"""What only a real process shows: signals, pipes, terminals, a full disk and imports."""

import os
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from cli_support import COMMAND, in_sample_folder, ok, report, start, strict_json
from fst._store import load

sample = pytest.fixture(in_sample_folder, autouse=True, name="sample")
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals, pipes or terminals")
LONG = "train.svm -k 5 --criterion bhattacharyya --search exhaustive"  # 5 million subsets


def signalled(line, number, **settings):
    """The exit status, output and further log of a run that gets a signal in its search."""
    with start(line, **settings) as process:
        assert any(": size 5" in line for line in process.stderr)
        process.send_signal(number)
        out, err = process.communicate()
    return process.returncode, out, err


@posix
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_the_best_so_far_to_start_from(number):
    status, out, err = signalled(f"select {LONG} --json -o part", number)
    assert status == (-number if number == signal.SIGINT else 128 + number)
    assert err.splitlines()[-1] == f"Stopped by {number.name}."
    part, saved = strict_json(out), load("part")
    assert part["finished"] is saved.finished is False
    assert (part["features"], part["value"]) == (saved.features.tolist(), saved.value)
    later = report("select train.svm -k 8 --criterion bhattacharyya --start part")
    assert later["finished"]
    assert set(later["features"]) > set(part["features"])


@posix
def test_a_stopped_train_prints_the_subset_and_saves_no_model():
    status, out, _ = signalled(f"train {LONG} -o model", signal.SIGTERM)
    assert status == 143
    assert "Unfinished: the best so far is 5 of 60" in out
    assert not Path("model").exists()


@posix
def test_a_signal_before_the_search_leaves_the_earlier_file():
    Path("part").write_text("earlier")
    os.mkfifo("pipe.svm")
    with start("select pipe.svm -k 5 -o part") as process, open("pipe.svm", "w"):
        process.terminate()
        out, err = process.communicate()
    assert (process.returncode, out, err.strip()) == (143, "", "Stopped by SIGTERM.")
    assert Path("part").read_text() == "earlier"


@posix
def test_a_closed_pipe_is_one_line_and_does_not_cost_the_file():
    reader, writer = os.pipe()
    os.close(reader)
    with start("select train.svm -k 3 -q -o out", stdout=writer) as process:
        os.close(writer)
        assert process.stderr.read() == "Error: cannot write to standard output: Broken pipe\n"
    assert process.returncode == 1
    assert load("out").finished


@posix
def test_a_full_disk_is_one_line_and_costs_neither_the_result_nor_the_earlier_file():
    Path("out").write_text("earlier")
    program = (
        "import resource; from fst._cli import main; "
        "resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)); main()"
    )
    line = "select train.svm -k 3 -q --json -o out"
    result = subprocess.run(
        [sys.executable, "-c", program, *line.split()], capture_output=True, text=True
    )
    assert (result.returncode, result.stderr) == (1, "Error: cannot write to out: File too large\n")
    assert strict_json(result.stdout)["finished"]
    assert Path("out").read_text() == "earlier"


@posix
def test_a_terminal_gets_a_bar_and_the_output_stays_clean():
    ours, theirs = os.openpty()
    line, shown = "select train.svm -k 5 --json", b""
    with start(line, stderr=theirs, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(theirs)
        with suppress(OSError):  # how Linux ends a terminal
            while more := os.read(ours, 4096):
                shown += more
        assert process.stdout.read() == ok(line).out
    os.close(ours)
    assert b"Selecting" in shown
    assert b"\x1b[" in shown


def test_selecting_from_numbers_imports_no_heavy_library():
    program = (
        "import atexit, sys; from fst._cli import main; "
        "atexit.register(lambda: print(*sys.modules)); main()"
    )
    line = "select train.svm --test test.svm -k 3 -o out"
    out = subprocess.check_output([sys.executable, "-c", program, *line.split()], text=True)
    assert "accuracy" in out
    assert not {"sklearn", "pyarrow", "h5py", "dask", "matplotlib", "pandas"} & set(out.split())


@posix
def test_ctrl_c_ends_a_shell_s_loop():
    loop = f"for n in 1 2; do {shlex.join(COMMAND)} select {LONG}; echo went on; done"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A job in the background would otherwise pass on that it ignores the signal.
    pipes["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(["bash", "-c", loop], start_new_session=True, **pipes) as shell:
        assert any(": size 5" in line for line in shell.stderr)
        os.killpg(shell.pid, signal.SIGINT)
        out, _ = shell.communicate(timeout=60)
    assert "Unfinished" in out
    assert "went on" not in out


@posix
@pytest.mark.parametrize("module", ["click", "numpy", "scipy.sparse._base"])
def test_ctrl_c_during_start_up_is_one_line(module):
    program = f"""
import signal, sys
sys.addaudithook(
    lambda event, what: event == "import" and what[0] == {module!r}
    and signal.raise_signal(signal.SIGINT)
)
from fst._cli import main
main(["demo"])
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (result.returncode, result.stderr.strip()) == (-signal.SIGINT, "Stopped by SIGINT.")
