"""How a command ends when its output fails, or when it is told to stop."""

import io
import os
import signal
import subprocess
import sys
import time
from functools import partial

import pandas as pd
import pytest

resource = pytest.importorskip("resource")

RECSURE = [sys.executable, "-m", "recsure_tui"]
USERS = ["inspect", "sample:paper", "--view", "users"]
NEVER_DONE = """
import time, pandas, recsure
from recsure_tui.cli import main, request

def parts():
    yield pandas.DataFrame({"a": [1]})
    time.sleep(120)

@request.command()
def slow(request):
    request.stream(parts())

main.cli.add_command(slow)
main.main()
"""


def run(*arguments, **options):
    done = subprocess.run([*RECSURE, *arguments], stderr=subprocess.PIPE, text=True, timeout=120, **options)
    return done.returncode, done.stderr


def with_room_for(size):
    """A limit on every file's size, which fails a write as a full disk does."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize("arguments", [USERS, [*USERS, "--format", "parquet"], ["--help"]], ids=" ".join)
def test_a_full_standard_output_is_one_message(arguments, tmp_path):
    with (tmp_path / "out").open("w") as out:
        status, message = run(*arguments, stdout=out, preexec_fn=with_room_for(10))
    assert (status, message.count("\n"), "File too large" in message) == (2, 1, True), message


def test_a_closed_standard_output_matters_only_if_it_is_needed(tmp_path):
    status, message = run(*USERS, preexec_fn=lambda: os.close(1))
    assert (status, message) == (2, "recsure: cannot write the standard output: Bad file descriptor\n")
    assert run(*USERS, "-o", tmp_path / "x.csv", preexec_fn=lambda: os.closerange(0, 3)) == (0, "")
    assert len(pd.read_csv(tmp_path / "x.csv"))


@pytest.mark.parametrize("name", ["x.csv", "x.parquet", "x.xlsx"])
def test_a_full_disk_leaves_the_old_file(name, tmp_path):
    (tmp_path / name).write_text("old")
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    result = run(*USERS, "-o", name, cwd=tmp_path, env=environment, preexec_fn=with_room_for(100))
    assert result == (2, f"recsure: cannot write {name}: File too large\n")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_full_disk_leaves_no_part_of_a_split(tmp_path):
    line = ["split", "sample:films", "--holdout", "0.9", "--into", tmp_path / "new/split"]
    status, message = run(*line, preexec_fn=with_room_for(400_000))
    assert (status, "test.csv: File too large" in message) == (2, True), message
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "signals, ignored",
    [([signal.SIGTERM], None), ([signal.SIGHUP], None), ([signal.SIGHUP, signal.SIGTERM], signal.SIGHUP)],
    ids=["terminated", "hung up", "nohup"],
)
def test_a_signal_leaves_the_old_file_and_nothing_else(signals, ignored, tmp_path):
    def set_signals():
        signal.signal(signal.SIGHUP, signal.SIG_IGN if ignored else signal.SIG_DFL)

    (tmp_path / "x.csv").write_text("old")
    line = [sys.executable, "-c", NEVER_DONE, "slow", "sample:paper", "-o", tmp_path / "x.csv"]
    with subprocess.Popen(line, stderr=subprocess.PIPE, preexec_fn=set_signals) as process:
        while not list(tmp_path.glob(".*.part")) and process.poll() is None:
            time.sleep(0.02)
        for each in signals:
            process.send_signal(each)
        assert (process.stderr.read(), process.wait()) == (b"", -signals[-1])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_binary_formats_go_down_a_pipe_but_not_to_a_terminal(cli, monkeypatch):
    for format, read in (("parquet", pd.read_parquet), ("xlsx", partial(pd.read_excel, engine="openpyxl"))):
        piped = subprocess.check_output([*RECSURE, *USERS, "--format", format])
        assert len(read(io.BytesIO(piped))) == len(cli("inspect sample:paper --view users --format csv").rows)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "garble the terminal" in cli("inspect no-such-file --format xlsx").err


@pytest.mark.parametrize("name, message", [("x.pdf", "writes no .pdf files"), ("no/x.csv", "folder does not exist")])
def test_a_bad_name_is_refused_before_the_data_is_read(name, message, cli, tmp_path):
    result = cli("compare no-such-file -o", tmp_path / name)
    assert (result.status, message in result.err) == (2, True)


def test_a_full_standard_error_costs_no_result(tmp_path):
    with (tmp_path / "err").open("w") as err:
        line = [*RECSURE, "compare", "sample:paper", "-r", "pop", "--show", "recommender"]
        done = subprocess.run(line, stdout=subprocess.PIPE, stderr=err, preexec_fn=with_room_for(5))
    assert (done.returncode, done.stdout) == (0, b"recommender\npop\n")


@pytest.mark.parametrize("option", ["--show nothing", "-o train.csv"])
def test_a_split_that_cannot_be_listed_is_not_written(option, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli(f"split sample:paper --into . {option}").status == 2
    assert not list(tmp_path.iterdir())
