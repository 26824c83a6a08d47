import functools
import hashlib
import http.server
import threading

import numpy as np
import pytest
import scipy.io
from typer.testing import CliRunner

from leakybayes.cli.main import app
from leakybayes.errors import FileFormatError
from leakybayes.tasks.datasets import download, download_sohn2021, read_sohn2021
from leakybayes.tasks.timing import payoffs

CONTENT = b"stand-in for the data"
HASH = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """The address of a file on a loopback server."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (served := tmp_path / "served").mkdir()
    (served / "file").write_bytes(CONTENT)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=served)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/file"
        server.shutdown()


def test_the_command_downloads_once(mirror, tmp_path, monkeypatch):
    monkeypatch.setattr(download, "SHA256", HASH)
    for url in (mirror, f"{mirror}-gone"):
        result = CliRunner().invoke(app, ["download", str(tmp_path / "data"), "--url", url])
        assert result.exit_code == 0
        assert (tmp_path / "data" / download.FILE_NAME).read_bytes() == CONTENT


def test_a_failed_download_leaves_nothing(mirror, tmp_path):
    folder = tmp_path / "data"
    with pytest.raises(FileFormatError, match="SHA256"):
        download_sohn2021(folder, url=mirror)
    with pytest.raises(OSError, match="404"):
        download_sohn2021(folder, url=f"{mirror}-gone")
    assert not list(folder.iterdir())


def test_another_file_of_that_name_is_kept(mirror, tmp_path):
    (mine := tmp_path / download.FILE_NAME).write_bytes(b"mine")
    with pytest.raises(FileFormatError, match="move it away"):
        download_sohn2021(tmp_path, url=mirror, sha256=HASH)
    assert mine.read_bytes() == b"mine"


def test_a_shift_stored_as_bytes_is_negated_safely(tmp_path):
    stimuli, shifts = np.array([-10.0, -12, -2, -4]), np.array([0, 0, 5, 5], dtype=np.uint8)
    session = {"xs": stimuli, "xp": stimuli + 1, "deltaX": shifts, "offset": [0.0, 1.0]}
    session |= {"reward": 99.99 - (1.0 + shifts) ** 2 / 9, "sigmaM": [7.0, 8], "sigmaP": [2.0, 3]}
    sessions, subjects = np.empty((2, 1), object), np.empty((1, 1), object)
    sessions[0, 0], sessions[1, 0], subjects[0, 0] = np.empty((0, 0)), session, sessions
    (tmp_path / "sohn2021").mkdir()
    scipy.io.savemat(file := tmp_path / "sohn2021" / download.FILE_NAME, {"data_VMR": subjects})
    for path in (file, file.parent, tmp_path):
        data = read_sohn2021(path, "vmr")
        assert data.trials.cost_shift.tolist() == [0, 0, -5, -5]
    assert data.trials.session.unique().tolist() == [2]
    assert data.schedules[1].metamer.cost.curvature == pytest.approx(1 / 9)
    with pytest.raises(FileFormatError, match="data_RSG"):
        read_sohn2021(file, "rsg")
    for broken in (b"", b"subject,ts\n1,2\n" * 20, file.read_bytes()[:300]):
        file.write_bytes(broken)
        with pytest.raises(FileFormatError, match="MATLAB"):
            read_sohn2021(file, "vmr")


def test_a_missing_file_points_to_the_download(tmp_path):
    with pytest.raises(FileNotFoundError, match="leakybayes download"):
        read_sohn2021(tmp_path)


@pytest.mark.parametrize(
    ("task", "count", "odd_rewards"), [("rsg", 38_134, 0), ("vmr", 24_700, 14)]
)
def test_the_authors_file(human_data, task, count, odd_rewards):
    data = read_sohn2021(human_data, task)
    trials = data.trials
    assert hashlib.sha256(data.path.read_bytes()).hexdigest() == download.SHA256
    assert len(trials) == count
    assert (
        abs(payoffs(trials).reward(trials.response) - trials.reward) > 1e-3
    ).sum() <= odd_rewards
    assert data.schedules.keys() == set(trials.subject)
