import asyncio
import json
import logging

import pytest

from jupyter_capacity.cli.main import main
from jupyter_capacity.records.database import Database
from tests.support.damage import damage_page, make_read_only


@pytest.fixture
def finding(tmp_path, capsys):
    def of(path):
        config = {"CapacityApp": {"state_file": str(path)}}
        (tmp_path / "jupyter/jupyter_server_config.json").write_text(json.dumps(config))
        main(["doctor", "--json"])
        [found] = [
            e for e in json.loads(capsys.readouterr().out)["findings"] if e["check"] == "state"
        ]
        return found["status"], found["message"]

    return of


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda path: damage_page(path, "refusals_by_place"), "malformed"),
        (make_read_only, "readonly"),
    ],
)
def test_a_faulty_state_file_fails_and_is_left_alone(finding, tmp_path, spoil, words):
    asyncio.run(Database(path := tmp_path / "state", logging.getLogger()).close())
    assert finding(path)[0] == "ok"
    spoilt = spoil(path)
    status, message = finding(path)
    assert (status, words in message, path.read_bytes()) == ("failed", True, spoilt)
    assert list(tmp_path.glob("state*")) == [path]


def test_a_missing_state_file_is_judged_by_its_folder_and_not_created(finding, tmp_path):
    assert finding(tmp_path / "folder" / "state")[0] == "ok"
    assert not (tmp_path / "folder").exists()
    (tmp_path / "folder").touch()
    assert finding(tmp_path / "folder" / "state")[0] == "failed"
