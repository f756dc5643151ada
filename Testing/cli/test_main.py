import io
import os
import subprocess
import sys

import pytest

from brainrad.cli import evaluate
from brainrad.cli.main import CLOSED_PIPE, COMMANDS, main
from Testing.real_data import ROOT

COLUMNS = b"Columns: patient = patient; 1 imaging feature." + os.linesep.encode()


@pytest.fixture
def predict(tmp_path):
    (tmp_path / "t.csv").write_text("patient,ADC_Ratio\n患者,0.9\n", encoding="utf-8")
    command = [sys.executable, "-m", "brainrad", "predict", "posterior-fossa", "--table", tmp_path / "t.csv"]
    environment = os.environ | {"PYTHONPATH": str(ROOT / "Lib"), "PYTHONIOENCODING": "cp1252"}
    return lambda stdout: subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, env=environment)


def test_a_name_that_the_console_cannot_show_is_escaped(predict):
    assert rb"\u60a3\u8005" in predict(subprocess.PIPE).stdout


@pytest.mark.parametrize("encoding", ["ascii", "cp437", "cp1252", "cp932", "utf-8"])
def test_help_results_and_errors_reach_a_console_of_any_encoding(encoding, tmp_path, monkeypatch):
    out, errors = (io.TextIOWrapper(io.BytesIO(), encoding, rule) for rule in ("strict", "backslashreplace"))
    monkeypatch.setattr(sys, "stdout", out)
    monkeypatch.setattr(sys, "stderr", errors)
    for command in COMMANDS:
        with pytest.raises(SystemExit, match="0"):
            main([command, "--help"])
    name = "患者 é Ж"
    (tmp_path / "t.csv").write_text(f"patient,ADC_Ratio\n{name},0.9\n", encoding="utf-8")
    assert main(["predict", "posterior-fossa", "--table", str(tmp_path / "t.csv")]) == 0
    assert main(["predict", "posterior-fossa", "--table", f"{name}.csv"]) == 2
    for stream in (out, errors):
        stream.flush()
        assert name.encode(encoding, "backslashreplace") in stream.buffer.getvalue()


def test_a_closed_pipe_ends_the_command_quietly(predict):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        done = predict(pipe)
    assert (done.returncode, done.stderr) == (CLOSED_PIPE, COLUMNS)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a device that is always full")
def test_output_to_a_full_disk_ends_in_one_message(predict):
    with open("/dev/full", "wb") as full:
        done = predict(full)
    assert (done.returncode, done.stderr) == (
        2,
        COLUMNS + b"brainrad: The output is incomplete: No space left on device.\n",
    )


def test_a_package_that_does_not_load_ends_in_one_message(tmp_path):
    (tmp_path / "pandas.py").write_text("raise ValueError('numpy.dtype size changed')")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT / "Lib")])}
    command = [sys.executable, "-m", "brainrad", "train", "custom", "t.csv", "--out", "run"]
    done = subprocess.run(command, capture_output=True, text=True, env=environment, cwd=tmp_path)
    assert done.returncode == 2
    assert done.stderr.startswith("brainrad: This needs pandas, which is installed but does not load (numpy.dtype")


def test_a_lack_of_memory_ends_in_one_message(monkeypatch, capsys):
    def exhausted(args):
        raise MemoryError

    monkeypatch.setattr(evaluate, "run", exhausted)
    assert main(["evaluate", "t.csv", "--label", "y", "--score", "s"]) == 2
    assert capsys.readouterr().err.startswith("brainrad: There is not enough memory.")
