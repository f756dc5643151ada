import os
import subprocess
import sys

import pytest

from brainrad.cli import evaluate
from brainrad.cli.main import CLOSED_PIPE, main
from Testing.real_data import ROOT

COLUMNS = b"Columns: patient = patient; 1 imaging feature.\n"


@pytest.fixture
def predict(tmp_path):
    (tmp_path / "t.csv").write_text("patient,ADC_Ratio\n患者,0.9\n", encoding="utf-8")
    command = [sys.executable, "-m", "brainrad", "predict", "posterior-fossa", "--table", tmp_path / "t.csv"]
    environment = os.environ | {"PYTHONPATH": str(ROOT / "Lib"), "PYTHONIOENCODING": "cp1252"}
    return lambda stdout: subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, env=environment)


def test_a_name_that_the_console_cannot_show_is_escaped(predict):
    assert rb"\u60a3\u8005" in predict(subprocess.PIPE).stdout


@pytest.mark.skipif(os.name == "nt", reason="Windows reports a closed pipe as another error")
def test_a_closed_pipe_ends_the_command_quietly(predict):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        done = predict(pipe)
    assert (done.returncode, done.stderr) == (CLOSED_PIPE, COLUMNS)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_output_to_a_full_disk_ends_in_one_message(predict):
    with open("/dev/full", "wb") as full:
        done = predict(full)
    assert (done.returncode, done.stderr) == (
        2,
        COLUMNS + b"brainrad: The output is incomplete: No space left on device.\n",
    )


def test_a_lack_of_memory_ends_in_one_message(monkeypatch, capsys):
    def exhausted(args):
        raise MemoryError

    monkeypatch.setattr(evaluate, "run", exhausted)
    assert main(["evaluate", "t.csv", "--label", "y", "--score", "s"]) == 2
    assert capsys.readouterr().err.startswith("brainrad: There is not enough memory.")
