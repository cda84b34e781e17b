import errno
import os
import stat
import subprocess
import sys

import pytest

from fst._util.files import atomic_write

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


@pytest.fixture
def earlier(tmp_path):
    path = tmp_path / "out"
    path.write_text("earlier")
    return path


def test_text_replaces_the_earlier_file(earlier):
    with atomic_write(earlier, "w") as file:
        file.write("é\n")
    assert earlier.read_bytes() == b"\xc3\xa9\n"
    assert os.listdir(earlier.parent) == ["out"]


def test_a_full_disk_leaves_the_earlier_file_and_no_other(earlier, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"), atomic_write(earlier) as file:
        file.write(b"later")
    assert earlier.read_text() == "earlier"
    assert os.listdir(earlier.parent) == ["out"]


def test_a_kill_leaves_the_earlier_file(earlier):
    script = (
        "import os, sys; from fst._util.files import atomic_write\n"
        "with atomic_write(sys.argv[1]) as file: file.write(b'later'); file.flush(); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", script, earlier]).returncode == 9
    assert earlier.read_text() == "earlier"


def test_an_error_names_the_path_given(tmp_path):
    path = tmp_path / "missing" / "out"
    with pytest.raises(FileNotFoundError) as caught, atomic_write(path):
        pass
    assert caught.value.filename == str(path)


@posix
def test_permissions_and_links_are_as_for_a_plain_write(earlier):
    usual, link, new = earlier.stat().st_mode, earlier.with_name("link"), earlier.with_name("new")
    earlier.chmod(0o640)
    link.symlink_to(earlier)
    for path in (link, new):
        with atomic_write(path) as file:
            file.write(b"later")
    assert link.is_symlink()
    assert (earlier.read_text(), stat.S_IMODE(earlier.stat().st_mode)) == ("later", 0o640)
    assert new.stat().st_mode == usual


@posix
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        with atomic_write(tmp_path / "pipe") as file:
            file.write(b"through")
        assert reader.read() == b"through"
