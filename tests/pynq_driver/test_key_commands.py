"""`keygen`, `sign` and `verify`, beside `openssl`."""

import codecs
import getpass
import io
import os
import subprocess
import sys
from pathlib import Path

import pytest

from flow.support.paths import BUILD, ROOT
from pynq_ecc.__main__ import main
from pynq_ecc._device.core import Core
from pynq_ecc._device.emulator import DEVICE_VARIABLE
from pynq_ecc._ecc import asn1
from tests.pynq_driver.processes import python
from tests.pynq_driver.test_limits import capped

KINDS = {
    "P-384": "-algorithm EC -pkeyopt ec_paramgen_curve:P-384",
    "P-256": "-algorithm EC -pkeyopt ec_paramgen_curve:P-256",
    "RSA": "-algorithm RSA",
}


def openssl(line):
    return subprocess.run(["openssl", *line.split()], check=True, capture_output=True).stdout


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, shared_emulator, no_named_device):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(DEVICE_VARIABLE, shared_emulator.device)
    Path("text").write_bytes(bytes(range(256)) * 9000)
    Path("words").write_text("open sesame\n")


def ours(line):
    assert main(line.split()) == 0


@pytest.fixture
def refused(capsys):
    def run(line, cause):
        before = files()
        capsys.readouterr()
        assert main(line.split()) == 1
        output, error = capsys.readouterr()
        assert cause in error and not output and "sesame" not in error
        assert files() == before

    return run


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("function", ["", "sha384", "sha3-512"])
def test_both_ways_with_openssl(kind, function, refused, monkeypatch):
    our_flag, their_flag = (f"--hash {function}", f"-{function}") if function else ("", "")
    openssl(f"genpkey {KINDS[kind]} -out key")
    openssl("pkey -in key -pubout -out public")
    run, commands = Core.run, []
    monkeypatch.setattr(Core, "run", lambda *a, **k: commands.append(a[1]) or run(*a, **k))
    for _ in range(2):  # the second replaces the first
        ours(f"sign text --key key {our_flag}")
    openssl(f"dgst {their_flag} -verify public -signature text.sig text")
    openssl(f"dgst {their_flag} -sign key -out theirs text")
    ours(f"verify text --key public --signature theirs {our_flag}")
    assert len(commands) == 3 * 2  # each is a known-answer test, then its own
    refused("verify text --key public --hash sha512", "the signature is wrong")
    refused(f"verify words --key public --signature theirs {our_flag}", "the signature is wrong")
    Path("theirs").write_bytes(Path("theirs").read_bytes()[:-1])
    refused("verify text --key public --signature theirs", "bytes")


def test_keygen(curve, refused):
    mask = os.umask(0)
    try:
        ours(f"keygen key --curve {curve}")
    finally:
        os.umask(mask)
    assert Path("key").stat().st_mode & 0o777 == 0o600
    assert f"NIST CURVE: {curve}".encode() in openssl("pkey -in key -check -text")
    assert openssl("pkey -in key -pubout") == Path("key.pub").read_bytes()
    ours("sign text --key key")
    openssl("dgst -verify key.pub -signature text.sig text")


def test_no_key_is_ever_overwritten(refused):
    ours("keygen key")
    openssl("genrsa -out rsa")
    openssl("pkey -in key -outform DER -out der")
    openssl("rsa -in rsa -RSAPublicKey_out -outform DER -out two-integers")
    Path("dangling").symlink_to("elsewhere")
    Path("link").symlink_to("key")
    for line in ("key", "key --public new", "new --public key", "dangling"):
        refused(f"keygen {line}", "never overwritten")
    refused("keygen new --public ./new", "a file each")
    refused("keygen missing/new --public new", "cannot write missing/new")
    refused("keygen new --curve P-521", "choose from P-384, P-256")
    for output in ("key", "key.pub", "link", "der", "rsa", "two-integers", "words"):
        for key in ("key", "rsa"):
            refused(f"sign text --key {key} -o {output}", "is not a signature")
    ours("sign text --key key")
    refused("sign text.sig --key key -o text.sig", "cannot take its place")


def test_encrypted_keys(refused, monkeypatch):
    ours("keygen key --passphrase-file words")
    assert b"ENCRYPTED" in Path("key").read_bytes()
    openssl("dgst -sign key -passin file:words -out text.sig text")
    ours("verify text --key key --passphrase-file words")
    openssl("ec -in key -passin file:words -aes128 -passout pass:other -out legacy")
    Path("windows").write_bytes(codecs.BOM_UTF8 + b"other\r\nsecond line")
    ours("sign text --key legacy --passphrase-file windows")
    refused("sign text --key legacy --passphrase-file words", "the passphrase is wrong")
    refused("sign text --key key --passphrase-file /dev/null", "must have 1 to")
    refused("sign text --key key --passphrase-file sesame", "No such file")
    refused("sign text --key key", "needs a passphrase")
    typed = ["one", "two", "same", "same", "same"]
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(getpass, "getpass", lambda prompt: typed.pop(0))
    refused("keygen typed --encrypt", "differ")
    ours("keygen typed --encrypt")
    ours("sign text --key typed")
    openssl("dgst -prverify typed -passin pass:same -signature text.sig text")


def test_forms_of_a_key():
    openssl("ecparam -genkey -name prime256v1 -out key")  # with its parameters first
    openssl("pkey -in key -outform DER -out der")
    openssl("pkey -in key -pubout -outform DER -out public")
    openssl("req -new -x509 -key key -subj /CN=example -out certificate")
    openssl("x509 -in certificate -outform DER -out der-certificate")
    Path("windows").write_bytes(codecs.BOM_UTF8 + Path("key").read_bytes().replace(b"\n", b"\r\n"))
    Path("both").write_bytes(Path("certificate").read_bytes() + Path("key").read_bytes())
    for key in ("key", "der", "windows", "both"):
        ours(f"sign text --key {key}")
    for key in ("key", "public", "certificate", "der-certificate", "both"):
        ours(f"verify text --key {key}")


def test_what_cannot_be_used(refused):
    ours("keygen key")
    openssl("genpkey -algorithm ed25519 -out edwards")
    openssl("ecparam -genkey -name secp521r1 -out large")
    Path("wide").write_text(Path("key").read_text(), encoding="utf-16")
    for line, cause in {
        "sign text --key key.pub": "only a public key",
        "sign text --key edwards": "a key of Ed25519",
        "sign text --key large": "secp521r1",
        "sign text --key wide": "saved as ASCII or UTF-8",
        "sign text --key /dev/zero": "limit of 1 MiB",
        "sign text --key /dev/null": "is empty",
        "sign missing --key key": "cannot read missing",
        "sign . --key key -o new": "Is a directory",
        "sign - --key key": "name the signature's file",
        "verify text --key key": "cannot read text.sig",
        "verify text --key key --signature /dev/zero": "limit of 1 MiB",
        "verify text --key words --signature words": "holds no key",
    }.items():
        refused(line, cause)


def test_the_standard_input_and_an_empty_file(monkeypatch):
    ours("keygen key")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO()))
    ours("sign - --key key -o empty.sig")
    openssl("dgst -verify key.pub -signature empty.sig /dev/null")


def test_a_file_larger_than_the_memory():
    ours("keygen key")
    os.truncate("text", 450 << 20)
    command = [*python("from pynq_ecc.__main__ import main; exit(main())"), "sign", "text"]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    subprocess.run([*command, "--key", "key"], env=environment, preexec_fn=capped, check=True)
    openssl("dgst -verify key.pub -signature text.sig text")


def test_the_manuals_commands():
    page = (Path(__file__).resolve().parents[2] / "docs/keys.md").read_text()
    Path("text").rename("firmware.bin")
    for line in page.split("```sh\n")[1].partition("```")[0].splitlines():
        program, _, arguments = line.partition(" ")
        {"pynq-ecc": ours, "openssl": openssl}[program](arguments)


PSS_KEYS = {
    "unrestricted": "",
    "1,025 bits": "rsa_keygen_bits:1025",
    "a hash": "rsa_pss_keygen_md:sha384",
    "the defaults": "rsa_pss_keygen_md:sha1",
    "no salt": "rsa_pss_keygen_md:sha512-256 rsa_pss_keygen_saltlen:0",
    "all three": "rsa_pss_keygen_md:sha256 rsa_pss_keygen_mgf1_md:sha512 rsa_pss_keygen_saltlen:40",
}


def pss_key(options):
    settings = "".join(f" -pkeyopt {each}" for each in f"rsa_keygen_bits:1024 {options}".split())
    openssl(f"genpkey -algorithm RSA-PSS {settings} -out key")
    openssl("pkey -in key -pubout -out public")


@pytest.mark.parametrize("kind", PSS_KEYS)
def test_rsa_pss_both_ways_with_openssl(kind, refused):
    pss_key(PSS_KEYS[kind])
    openssl("req -new -x509 -key key -subj /CN=example -out certificate")
    ours("sign words --key key")
    openssl("dgst -verify public -signature words.sig words")
    openssl("dgst -sign key -out words.sig words")
    for key in ("public", "certificate", "key"):
        ours(f"verify words --key {key}")
    refused("verify text --key public --signature words.sig", "the signature is wrong")
    if "_md" in PSS_KEYS[kind]:
        refused("sign words --key key --hash sha512", "is restricted to")
    else:
        ours("sign words --key key --hash sha512")
        openssl("dgst -sha512 -verify public -signature words.sig words")


@pytest.mark.parametrize("kind", ["unrestricted", "all three"])
def test_rsa_pss_gives_openssls_verdict_on_any_padding(kind):
    pss_key(PSS_KEYS[kind])
    der = openssl("pkey -in key -outform DER")
    Path("plain").write_bytes(asn1.parse(der).fields()[2].contents)  # the same numbers, as RSA
    pss, verdicts = "-sigopt rsa_padding_mode:pss -sigopt rsa_pss_saltlen:", []
    masks = ("", "-sigopt rsa_mgf1_md:sha512")
    for options in ("", *(f"{pss}{salt} {mask}" for salt in (0, 39, 40, 41) for mask in masks)):
        openssl(f"dgst -sign plain -keyform DER {options} -out words.sig words")
        check = "openssl dgst -verify public -signature words.sig words"
        verdicts.append(subprocess.run(check.split(), capture_output=True).returncode)
        assert main(["verify", "words", "--key", "public"]) == verdicts[-1], options
    assert set(verdicts) == {0, 1}


CIPHERS = [f"{name}{bits}" for name in ("aes", "camellia") for bits in (128, 192, 256)] + ["des3"]


@pytest.mark.parametrize(
    "command",
    [
        *(f"{tool} -{cipher}" for tool in ("pkey", "ec") for cipher in CIPHERS),
        "pkcs8 -topk8 -scrypt",
        "pkcs8 -topk8 -v2prf hmacWithSHA1 -outform DER",
        "pkcs8 -topk8 -v2prf hmacWithSHA512",
        "pkcs8 -topk8 -v1 PBE-SHA1-3DES",
    ],
)
def test_each_encryption_of_openssl(command, refused):
    Path("words").write_text("open sesame, s\N{LATIN SMALL LETTER E WITH ACUTE}same" * 2, "utf-8")
    openssl("ecparam -genkey -name prime256v1 -noout -out plain")
    openssl(f"{command} -in plain -passout file:words -out key")
    ours("sign words --key key --passphrase-file words")
    openssl("dgst -prverify plain -signature words.sig words")
    refused("sign words --key key --passphrase-file plain", "the passphrase is wrong")


@pytest.mark.parametrize("command", ["pkey -aria128", "ec -aes-128-ofb"])
def test_another_cipher_is_not_blamed_on_the_passphrase(command, refused):
    openssl("ecparam -genkey -name prime256v1 -noout -out plain")
    openssl(f"{command} -in plain -passout file:words -out key")
    refused("sign words --key key --passphrase-file words", "a cipher other than AES")


def test_a_signature_replaces_one_of_any_other_key(refused):
    openssl("genrsa -out small 1024")
    openssl("genrsa -out large 1536")
    openssl("ecparam -genkey -name secp384r1 -out curve")
    for key in ("large", "curve", "small", "large", "small", "curve"):
        ours(f"sign words --key {key}")
        openssl(f"dgst -prverify {key} -signature words.sig words")
    openssl("rand -out disk.key 256")
    openssl("pkey -in small -pubout -outform DER -out der.sig")
    Path("mail.sig").write_text("\N{EM DASH} Yours\n" * 20, "utf-8")
    for output in ("disk.key", "der.sig", "mail.sig"):
        refused(f"sign words --key curve -o {output}", "is not a signature")


def test_rarer_forms_of_a_key(refused):
    openssl("ecparam -genkey -name secp384r1 -param_enc explicit -noout -out explicit")
    openssl("ec -in explicit -conv_form compressed -pubout -out compressed")
    openssl("ec -in explicit -no_public -out bare")
    openssl("req -new -x509 -key explicit -subj /CN=example -out certificate")
    openssl("x509 -in certificate -addtrust serverAuth -out trusted")
    ours("sign words --key explicit")
    for key in ("compressed", "bare", "trusted"):
        ours(f"verify words --key {key}")
    openssl("genrsa -traditional -out rsa 1024")
    openssl("rsa -in rsa -RSAPublicKey_out -out public")
    ours("sign words --key rsa")
    ours("verify words --key public")
    openssl("genrsa -primes 3 -out three 1024")
    refused("sign words --key three", "more than two primes")
    openssl("ecparam -genkey -name brainpoolP384r1 -param_enc explicit -out other")
    refused("sign words --key other", "a curve without a name")
    der = bytearray(openssl("ec -in explicit -param_enc named_curve -outform DER"))
    der[20] ^= 1
    Path("damaged").write_bytes(der)
    refused("sign words --key damaged", "do not belong together")


def test_encrypted_and_rsa_pss_keys_on_the_boards_cryptography():
    kit = BUILD / "old-cryptography"
    assert (kit / "cryptography-3.4.8.dist-info").is_dir(), "run `make test-setup`"
    chosen = "each_encryption or (pss_both_ways and three) or rarer_forms"
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__]
    environment = os.environ | {"PYTHONPATH": str(kit)}
    subprocess.run([*command, "-k", chosen], cwd=ROOT, env=environment, check=True)
