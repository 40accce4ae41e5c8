import array
import fcntl
import os
import subprocess
import sys
import termios
import time

import pytest

from api_contract_validator.server.web import log_output

PRELUDE = """
import pathlib, resource, sys, time
from api_contract_validator.server.web.log_output import LogOutput
output = LogOutput(pathlib.Path(sys.argv[1]))
"""


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def worker(tmp_path):
    started = []

    def start(code, stdout):
        command = [sys.executable, "-B", "-c", f"{PRELUDE}{code}\noutput.close()", tmp_path]
        started.append(subprocess.Popen(command, stdout=stdout, stderr=subprocess.PIPE, text=True))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
        process.stderr.close()


@pytest.fixture
def pipe():
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as reader, os.fdopen(writing, "wb") as writer:
        yield reader, writer


def unread_bytes(reader):
    count = array.array("i", [0])
    fcntl.ioctl(reader, termios.FIONREAD, count)
    return count[0]


def test_a_write_cut_short_does_not_spoil_the_next_workers_line(worker, tmp_path):
    limit = "resource.setrlimit(resource.RLIMIT_FSIZE, (9, 9))"
    with (tmp_path / "stdout").open("ab") as stdout:
        cut = worker(f"{limit}\noutput.write(b'whole\\nunfinished\\n')", stdout)
        assert cut.communicate()[1].count("not reaching") == 2
        assert worker("output.write(b'next\\n')", stdout).wait() == 0
    for name in ("stdout", "episodes.jsonl"):
        assert (tmp_path / name).read_text() == "whole\nunf\nnext\n"


def test_a_worker_recovers_from_its_own_failed_write(worker, tmp_path):
    code = """
resource.setrlimit(resource.RLIMIT_FSIZE, (3, -1))
output.write(b'unfinished\\n')
while not pathlib.Path(sys.argv[1], 'go').exists(): time.sleep(0.01)
resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))
output.write(b'next\\n')
"""
    with (tmp_path / "stdout").open("wb") as stdout:
        process = worker(code, stdout)
    assert all("not reaching" in process.stderr.readline() for _ in range(2))
    (tmp_path / "go").touch()
    assert process.wait() == 0
    for name in ("stdout", "episodes.jsonl"):
        assert (tmp_path / name).read_text() == "unf\nnext\n"


def test_a_worker_killed_while_writing_to_a_pipe(worker, pipe, tmp_path):
    reader, writer = pipe
    killed = worker("output.write(b'x' * 2_000_000 + b'\\n'); time.sleep(60)", writer)
    wait_for(lambda: unread_bytes(reader))
    killed.kill()
    killed.wait()
    worker("output.write(b'next\\n')", writer)
    writer.close()
    assert reader.read().lstrip(b"x") == b"\nnext\n"
    assert not list(tmp_path.glob(".unfinished*"))


def test_long_lines_of_two_workers_do_not_mix_in_a_pipe(worker, pipe):
    reader, writer = pipe
    for letter in "ab":
        worker(f"for _ in range(20): output.write(b'{letter}' * 99_999 + b'\\n')", writer)
    writer.close()
    wait_for(lambda: unread_bytes(reader))
    time.sleep(0.3)
    assert sorted(reader.read().splitlines()) == [b"a" * 99_999] * 20 + [b"b" * 99_999] * 20


def test_a_stuck_stdout_stops_neither_the_file_nor_the_exit(worker, pipe, tmp_path):
    code = "for _ in range(3): output.write((b'x' * 999 + b'\\n') * 500); time.sleep(0.15)"
    assert worker(code, pipe[1]).wait(timeout=30) == 0
    assert len((tmp_path / "episodes.jsonl").read_text().splitlines()) == 1500


def test_a_backlog_drops_the_oldest_with_one_warning(tmp_path, monkeypatch, capfd, caplog):
    monkeypatch.setattr(log_output, "MAX_WAITING_RECORDS", 3)
    monkeypatch.setattr(log_output, "_BATCH_SECONDS", 60)
    output = log_output.LogOutput(tmp_path)
    for number in range(10):
        output.write(b"%d\n" % number)
    output.close()
    assert capfd.readouterr().out == (tmp_path / "episodes.jsonl").read_text() == "7\n8\n9\n"
    assert caplog.text.count("stdout: it is too slow") == 1


def test_rotation_ends_an_unfinished_line(tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(log_output, "MAX_FILE_BYTES", 5)
    (tmp_path / "episodes.jsonl").write_text("unfinished")
    output = log_output.LogOutput(tmp_path)
    output.write(b"next\n")
    output.close()
    assert (tmp_path / "episodes.jsonl.1").read_text() == "unfinished\n"
    assert (tmp_path / "episodes.jsonl").read_text() == "next\n"
