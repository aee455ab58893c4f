import os
import subprocess
import sys

import pytest

from judgemeter.cli import main, process


@pytest.fixture
def failing(monkeypatch, capsys):
    def run(name, error):
        def command():
            raise error

        monkeypatch.setattr(f"judgemeter.cli.{name}.command", command)
        monkeypatch.setattr(process.gc, "set_threshold", lambda *_: None)
        monkeypatch.setattr(sys, "argv", ["judgemeter", name])
        with pytest.raises(SystemExit) as ended:
            main.main()
        return ended.value.code, capsys.readouterr().err

    return run


@pytest.mark.parametrize("name", main.COMMANDS)
def test_an_unexpected_error_exits_with_70_in_every_command(name, failing):
    code, said = failing(name, KeyError("lost"))
    assert code == 70
    assert "KeyError" in said and "JUDGEMETER_TRACEBACK=1" in said and "Traceback" not in said


@pytest.mark.parametrize("error", [EOFError(), MemoryError(), ExceptionGroup("", [ValueError()])])
def test_no_kind_of_error_exits_with_1(error, failing):
    assert failing("gate", error)[0] == 70


def test_a_traceback_is_shown_on_request_without_keys(failing, monkeypatch):
    monkeypatch.setenv("JUDGEMETER_TRACEBACK", "1")
    monkeypatch.setenv("MY_API_KEY", "made-up-1234567890")
    code, said = failing("gate", ValueError("sent made-up-1234567890"))
    assert code == 70 and "Traceback" in said and "1234567890" not in said


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX pipes")
def test_output_that_nobody_reads_is_not_a_failed_gate(tmp_path):
    (tmp_path / "labels.csv").write_text("item_id,a,b\n1,x,x\n2,y,x\n3,y,y\n")
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "judgemeter", "report", tmp_path / "labels.csv"]
    ended = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (141, b"")
