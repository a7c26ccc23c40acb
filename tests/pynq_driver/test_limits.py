"""Past each stated limit comes a refusal, within a cap on memory and processor time."""

import json
import os
import resource
import subprocess

import pytest

from pynq_ecc import InvalidInput, reference
from pynq_ecc._device.bitstreams import designed_clock_mhz
from pynq_ecc._ecc.plain_inputs import MOST_ITEMS, items
from pynq_ecc._files import read_file, replace_file
from pynq_ecc._vpn.storm_results import Round, Storm, read_storm, write_storm
from tests.pynq_driver.processes import PATIENCE, python

REFUSALS = {
    "ecc.multiply_many([1, 2, 3], repeat(G))": "3 scalars but more points",
    "ecc.multiply_many(repeat(1))": "more than 1,000,000 items",
    "ecc.multiply_many(range(10**30))": "more than 1,000,000 items",
    "ecc.multiply_many(endless)": "more than 1,000,000 items",
    "ecc.multiply_many([1] * 100_000 + [-1], [G] * 100_001)": "scalars[100000] is out of range",
    "ecc.sign_many(1, repeat(bytes(32)))": "more than 1,000,000 items",
    "ecc.sign_many(1, [bytes(32)] * 999_999 + [None])": "item 999999: digest must be bytes",
    "ecc.sign_many(1, [endless] * 1000)": "longer than any hash",
    "ecc.verify_many(repeat(G), repeat(bytes(32)), repeat((1, 1)))": "more than 1,000,000 items",
    "ecc.verify_many([G] * 3, repeat(bytes(32)), [(1, 1)] * 3)": "3 points but more digests",
    "ecc.verify_many([G] * 3, [bytes(32)] * 3, repeat((1, 1)))": "3 points but more signatures",
    "ecc.verify_many([G], [bytes(32)], [endless])": "item 0: signature is longer than the limit",
    "ecc.multiply(1, endless)": "limit of 65,536 bytes",
    "ecc.multiply(1, np.broadcast_to(1, (2, 10**12)))": "must be a pair",
    "ecc.verify(G, bytes(32), endless)": "limit of 65,536 bytes",
    "ecc.x25519(bytes(32), endless)": "limit of 65,536 bytes",
    "ecc.sign(1, endless)": "longer than any hash",
    "aead.encrypt(bytes(12), endless)": "65,536 bytes",
    "aead.encrypt_many(repeat((bytes(12), b'', None)))": "more than 1,000,000 items",
    "aead.decrypt_many(repeat((bytes(12), bytes(60_000), None)))": "more than 128 MiB",
    "Config('/dev/zero')": "limit of 1 MiB",
    "Config('endless.conf')": "is a folder, a device or a pipe",
    "measure(ecc, 'P-384', 'multiply', 10**12)": "from 1 to 1,000,000",
    "load('/dev/zero')": "limit of 8 MiB",
    "load('huge.bit')": "limit of 8 MiB",
    "load('crowded.json')": "was not saved by",
    "load('deep.json')": "nests too deeply",
    "load('nested.json')": "limit of 200,000 lists",
    "load('digits.json')": "must be a finite number",
    "load('label.json')": "limit of 500 characters",
    "plot_benchmark('operations.json')": "limit of 100 operations",
    "read_storm('rounds.json')": "limit of 20 rounds",
    "read_storm('name.json')": "limit of 500 characters",
    "read_storm('/dev/zero')": "limit of 8 MiB",
    "read_storm('deep.json')": "nests too deeply",
    "designed_clock_mhz(Path('huge.bit'))": "limit of 128 MiB",
    "designed_clock_mhz(Path('endless.bit'))": "limit of 16 MiB",
    "designed_clock_mhz(Path('entities.bit'))": "cannot read entities.hwh",
    "designed_clock_mhz(Path('nested.bit'))": "limit of 750,000 tags",
    "designed_clock_mhz(Path('repeated.bit'))": "a document type",
    "read_handoff(Path('endless.hwh'))": "limit of 64 MiB",
    "read_synthesis(Path('/dev/zero'))": "limit of 64 MiB",
    "read_header(Path('/dev/zero'), 'top')": "limit of 64 MiB",
    "read_slack(Path('/dev/zero'))": "limit of 64 MiB",
}
TRY_EACH = """
    import sys
    from itertools import repeat
    from pathlib import Path
    import numpy as np
    from flow.support.errors import BuildError
    from flow.vendor.handoff import read_handoff
    from flow.vendor.register_map import read_header
    from flow.vendor.synthesis_report import read_synthesis
    from flow.vendor.timing import read_slack
    from pynq_ecc import InvalidInput, connect, reference
    from pynq_ecc._bench.measuring import measure
    from pynq_ecc._bench.results import load
    from pynq_ecc._check.config import Config
    from pynq_ecc._device.bitstreams import designed_clock_mhz
    from pynq_ecc._vpn.storm_results import read_storm
    from pynq_ecc.notebooks import plot_benchmark

    sys.set_int_max_str_digits(0)  # as on the boards, whose Python is older than that limit
    ecc, G, endless = connect(), reference.generator(), np.broadcast_to(np.uint8(1), 10**12)
    aead = ecc.cipher("AES-GCM", bytes(32))
    for call in sys.argv[1:]:
        try:
            print("accepted", eval(call))
        except (InvalidInput, BuildError) as refusal:
            print(repr(refusal))
"""


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (400 << 20, 400 << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


def capped_answers(script, calls, folder, **variables):
    """Return the line that the script prints for each call."""
    done = subprocess.run(
        [*python(script), *calls],
        cwd=folder,
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1", **variables},
        preexec_fn=capped,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return dict(zip(calls, done.stdout.splitlines(), strict=True))


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    for name in ("huge", "endless", "entities", "nested", "repeated"):
        (folder / f"{name}.bit").touch()
    os.truncate(folder / "huge.bit", 1 << 32)
    (folder / "endless.hwh").symlink_to("/dev/zero")
    (folder / "endless.conf").write_text("config /dev/zero\n")
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    (folder / "entities.hwh").write_text(f'<!DOCTYPE a [<!ENTITY e0 "x">{levels}]><a>&e12;</a>')
    (folder / "nested.hwh").write_text("<a>" * 5_000_000)
    entity = f'<!DOCTYPE a [<!ENTITY e "{"x" * 280}">]>'
    (folder / "repeated.hwh").write_text(f"{entity}<a>{'&e;' * 2_000_000}</a>", "utf-16")
    (folder / "deep.json").write_text("[" * 10**5 + "]" * 10**5)
    (folder / "crowded.json").write_text("[" + "{}," * (8 * 2**20 // 3 - 2) + "{}]")
    (folder / "nested.json").write_text("[" + ("[" * 99 + "]" * 99 + ",") * 42_000 + "0]")
    bench = {"format": "pynq-ecc-bench", "version": 1, "about": {}}
    figure = {"quantity": "core_time", "value": 7, "unit": "s", "label": "modelled"}
    storm = {"format": "pynq-ecc-storm", "version": 1, "server": "", "simulated": True}
    subjects = [{"system": "core", "curve": str(number)} for number in range(40_000)]
    for name, document in {
        "label": bench | {"figures": [figure | {"of": {"curve": "x" * 10**6}}]},
        "operations": bench | {"figures": [figure | {"of": each} for each in subjects]},
        "rounds": storm | {"rounds": [{"name": "", "seconds": [1]}] * 90_000},
        "name": storm | {"rounds": [{"name": "x" * 10**6, "seconds": [1]}]},
    }.items():
        (folder / f"{name}.json").write_text(json.dumps(document))
    one = json.dumps(bench | {"figures": [figure]})
    (folder / "digits.json").write_text(one.replace("7", "7" * 8_000_000))
    return capped_answers(TRY_EACH, REFUSALS, folder)


@pytest.mark.parametrize("call", REFUSALS)
def test_refused_under_the_cap(answers, call):
    assert REFUSALS[call] in answers[call]


def test_what_is_just_within_a_limit_is_taken(tmp_path):
    assert len(items(range(MOST_ITEMS), "scalars")) == MOST_ITEMS
    (tmp_path / "file").write_bytes(b"four")
    assert read_file(tmp_path / "file", 4) == b"four"
    with pytest.raises(InvalidInput, match="larger than the limit"):
        read_file(tmp_path / "file", 3)


@pytest.mark.slow
def test_a_batch_of_a_hundred_thousand(ecc):
    products = ecc.multiply_many(range(1, 100_001), curve="P-256")
    G = reference.generator("P-256")
    assert products == [G] + [reference.add(each, G, "P-256") for each in products[:99_999]]


@pytest.mark.slow
def test_a_hundred_thousand_signatures(ecc):
    digests = [index.to_bytes(32, "big") for index in range(100_000)]
    signatures = ecc.sign_many(1, digests, "P-256")
    assert len(set(signatures)) == len(digests)
    keys = [reference.generator("P-256")] * 1000
    assert all(ecc.verify_many(keys, digests[::100], signatures[::100], "P-256"))


@pytest.mark.parametrize("clock", ["0", "-100", "nan", "inf", "fast"])
def test_a_handoff_with_no_real_clock(tmp_path, clock):
    (tmp_path / "a.bit").touch()
    parameter = f'<PARAMETER NAME="PCW_ACT_FPGA0_PERIPHERAL_FREQMHZ" VALUE="{clock}"/>'
    (tmp_path / "a.hwh").write_text(f"<EDKSYSTEM>{parameter}</EDKSYSTEM>")
    with pytest.raises(InvalidInput, match=r"cannot read .*a\.hwh"):
        designed_clock_mhz(tmp_path / "a.bit")


@pytest.mark.parametrize(
    "save",
    [
        "write_storm(Storm('new', True, [Round('connect', [1.0] * 350)]), path)",
        "write_whole(path, bytes(2000))",
    ],
)
def test_a_save_that_runs_out_of_room_leaves_the_earlier_file(tmp_path, save):
    earlier = Storm("earlier", True, [Round("connect", [1.0])])
    write_storm(earlier, tmp_path / "storm.json")
    script = f"""
        import pathlib, resource
        from flow.support.files import write_whole
        from pynq_ecc._vpn.storm_results import Round, Storm, write_storm
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        path = pathlib.Path("storm.json")
        {save}
    """
    done = subprocess.run(python(script), cwd=tmp_path, capture_output=True, text=True)
    assert "File too large" in done.stderr
    assert list(map(read_storm, tmp_path.iterdir())) == [earlier]


def test_a_replaced_file_stays_private(tmp_path):
    path = tmp_path / "file"
    path.touch(mode=0o600)
    replace_file(path, b"new")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o600)
