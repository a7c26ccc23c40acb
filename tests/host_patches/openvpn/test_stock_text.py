"""The code that reads cipher lists and writes subjects, under ASan and UBSan."""

import random
import re
import subprocess

import pytest

from tests.host_patches.mbedtls.programs import FLAGS, LIBRARIES, SANITIZED
from tests.host_patches.openvpn.programs import ROOT, run

SOURCES = ROOT / "host_patches/openvpn"
UTF8, TELETEX, UNIVERSAL, BMP = 12, 20, 28, 30
CODECS = {UTF8: "utf-8", TELETEX: "latin-1", UNIVERSAL: "utf-32-be", BMP: "utf-16-be"}


def build(folder, subject=SOURCES / "subject.c"):
    sources = [ROOT / "tests/host_patches/openvpn/stock_text.c", SOURCES / "suites.c", subject]
    flags = [*FLAGS, *SANITIZED, f"-I{SOURCES}", "-pthread", "-o", folder / "program"]
    subprocess.run(["gcc", *flags, *sources, *LIBRARIES], check=True)
    return folder / "program"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(tmp_path_factory.mktemp("stock"))


def answers(program, lines):
    text = "".join(f"{line}\n" for line in lines)
    done = subprocess.run([program], input=text, capture_output=True, encoding="utf-8", check=True)
    return done.stdout.split("\n")[:-1]


def test_every_kind_of_string_becomes_utf8(program):
    rng, lines, expected = random.Random(1), [], []
    for tag, codec in list(CODECS.items()) * 100:
        letters = "a,\x80ÿ" + "\u07ff\u0800€" * (tag != TELETEX) + "😀" * (tag in (UTF8, UNIVERSAL))
        text = "".join(rng.choices(letters, k=rng.randrange(200)))
        lines.append(f"{tag} {text.encode(codec).hex()}")
        expected.append(f"CN={text}")
    assert answers(program, lines) == expected


def test_fields_have_the_names_that_openssl_gives_them(program):
    arcs = "|".join(map(re.escape, ("2.5.4", "0.9.2342.19200300.100.1", "1.2.840.113549.1.9")))
    listed = run("openssl", "list", "-objects").stdout
    fields = re.findall(rf"(?m)^(\S+) = (?:.*, )?((?:{arcs})\.\d+)$", listed)
    assert len(fields) > 100
    assert answers(program, [f"field {oid}" for _, oid in fields]) == [name for name, _ in fields]


def test_a_value_that_is_no_text_gives_no_subject(program):
    lines = [f"{UTF8} 610062", f"{BMP} 006100", f"{BMP} 0000", f"{UNIVERSAL} 00110000"]
    assert answers(program, lines) == ["refused"] * len(lines)


def test_the_sanitizer_sees_a_buffer_that_is_too_short(tmp_path):
    text = (SOURCES / "subject.c").read_text()
    (tmp_path / "subject.c").write_text(text.replace("len + 1, 2)", "len + 1, 1)"))
    with pytest.raises(subprocess.CalledProcessError):
        answers(build(tmp_path, tmp_path / "subject.c"), [f"{TELETEX} ffffffff"])


def test_mistyped_and_overlong_lists(program):
    rng = random.Random(2)
    pieces = [*"!-+@:, ", "ALL", "AES", "@SECLEVEL=", "1", "@STRENGTH", "TLS_", "A" * 300]
    lists = ["".join(rng.choices(pieces, k=rng.randrange(9))) for _ in range(200)]
    lists += ["ALL:TLS_X!AES128", "ALL:" * 1100, "ALL:!ALL:ALL", "ALL:-ALL:ALL", "DHE"]
    counts = [int(count) for count in answers(program, [f"suites {text}" for text in lists])]
    tls13 = 3
    assert counts[-5:] == [0, 0, 0, 27 + tls13, 7 + tls13] and max(counts) == 27 + tls13
