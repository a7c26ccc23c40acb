"""The JSON file that both benchmarks write."""

import json
import os
import stat

import pytest

from pynq_ecc import InvalidInput
from pynq_ecc._bench.results import MODELLED, SIMULATED, Figure, Results, load, save

# As the first release wrote it. It must load for ever, so never change it.
VERSION_1 = """{
 "format": "pynq-ecc-bench",
 "version": 1,
 "about": {
  "host": "\\u00b5C"
 },
 "figures": [
  {"quantity": "cycles", "value": 7, "unit": "cycles", "label": "simulated", "of": {"curve": "A"}},
  {"quantity": "cycles", "value": 9, "unit": "cycles", "label": "simulated", "of": {"curve": "B"}},
  {"quantity": "core_time", "value": 7e-08, "unit": "s", "label": "modelled", "of": {}}
 ]
}
"""
RESULTS = Results(
    {"host": "µC"},
    (
        Figure("cycles", 7, "cycles", SIMULATED, {"curve": "A"}),
        Figure("cycles", 9, "cycles", SIMULATED, {"curve": "B"}),
        Figure("core_time", 7e-8, "s", MODELLED, {}),
    ),
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a $run [1].json"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_version_1_loads_however_an_editor_saved_it(path, encoding, newline):
    path.write_text(VERSION_1.replace("\\u00b5", "µ"), encoding=encoding, newline=newline)
    assert load(path) == RESULTS


def test_saving_writes_version_1_and_makes_the_folder(tmp_path):
    save(RESULTS, tmp_path / "new" / "run.json")
    assert [each.read_text() for each in (tmp_path / "new").iterdir()] == [VERSION_1]


def test_keys_of_a_later_release_are_ignored(path):
    path.write_text(VERSION_1.replace('"unit"', '"note": [], "unit"').replace("1,", '1, "x": 0,'))
    assert load(path) == RESULTS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is not JSON"),
        (VERSION_1[:200], "is not JSON"),
        ("[" * 100_000, "is not JSON"),
        ("[]", "was not saved by"),
        (json.dumps({"format": "pynq-ecc-storm", "version": 1}), "was not saved by"),
        (VERSION_1.replace(": 1,", ": 2,"), "version 2, .* upgrade"),
        (VERSION_1.replace(": 1,", ": true,"), "`version`"),
        (VERSION_1.replace('"figures"', '"rows"'), "`figures`"),
        (VERSION_1.replace('"about"', '"other"'), "`about`"),
        (VERSION_1.replace("[\n", "[3,"), "figure 1 must be an object"),
        (VERSION_1.replace('"s"', "null"), "`unit` of figure 3"),
        (VERSION_1.replace(": 9,", ': "9",'), "`value` of figure 2"),
        (VERSION_1.replace(": 9,", ": NaN,"), "`value` of figure 2"),
        (VERSION_1.replace("modelled", "guessed"), "`label` of figure 3"),
        (VERSION_1.replace('"B"', "5"), "`of` of figure 2"),
    ],
    ids=lambda text: text[-20:],
)
def test_a_bad_file_is_named_with_its_fault(path, text, message):
    path.write_text(text)
    with pytest.raises(InvalidInput, match=message) as refusal:
        load(path)
    assert str(path) in str(refusal.value)


def test_a_missing_file_and_a_folder(path):
    with pytest.raises(InvalidInput, match=r"cannot read .*No such file"):
        load(path)
    with pytest.raises(InvalidInput, match=r"cannot write .*Is a directory"):
        save(RESULTS, path.parent)


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(OSError(28, "No space left"), InvalidInput), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_save_that_stops_halfway_leaves_the_earlier_file(path, monkeypatch, failure, raised):
    def fail(descriptor):
        raise failure

    path.write_text("earlier")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(raised):
        save(RESULTS, path)
    assert [each.read_text() for each in path.parent.iterdir()] == ["earlier"]


def test_what_could_not_be_loaded_is_not_saved(path):
    with pytest.raises(InvalidInput, match="`label`"):
        save(Results({}, (Figure("cycles", 1, "cycles", "", {}),)), path)
    assert not path.exists()


def test_a_link_and_a_pipe_stay_what_they_are(tmp_path, path):
    link, pipe = tmp_path / "link", tmp_path / "pipe"
    link.symlink_to(path)
    save(RESULTS, link)
    assert link.is_symlink() and load(path) == RESULTS
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        save(RESULTS, pipe)
        assert reader.read() == VERSION_1
    assert stat.S_ISFIFO(pipe.stat().st_mode)


def test_a_value_must_be_the_only_one():
    assert RESULTS.value("cycles", curve="B") == 9
    with pytest.raises(InvalidInput, match="2 figures of cycles"):
        RESULTS.value("cycles")
    with pytest.raises(InvalidInput, match="0 figures of cycles"):
        RESULTS.value("cycles", curve="C")
