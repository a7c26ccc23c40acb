"""Build mbedTLS with the shim and the C driver inside `libmbedcrypto.a`."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from flow.support.paths import BUILD
from flow.support.running import run
from flow.support.steps import Stamp, exclusive, say
from host_patches.headers import write_headers
from host_patches.sources import Tree
from host_patches.toolchains import Toolchain

DRIVER = Path(__file__).parent / "driver"
SHIM = Path(__file__).parent / "shim"
LIBRARIES = ("libmbedtls.a", "libmbedx509.a", "libmbedcrypto.a")  # in the order of linking

_TLS_FILES = ("ssl_", "mps_", "debug", "net_sockets")
_X509_FILES = ("x509", "pkcs7")


def prefix(target: str) -> Path:
    """Return the folder with a target's `include` and `lib`."""
    return BUILD / "mbedtls" / target


def shim_sources() -> list[Path]:
    return sorted([*DRIVER.glob("*.c"), *SHIM.glob("*.c")])


def shim_flags(target: str) -> list[str]:
    """Return the flags that the driver and the shim need, beyond the toolchain's."""
    includes = (DRIVER, SHIM, prefix(target) / "generated", prefix(target) / "include")
    return [
        *("-std=gnu11", "-Wall", "-Wextra", "-Werror"),
        *("-D_GNU_SOURCE", "-D_FILE_OFFSET_BITS=64", "-DMBEDTLS_ALLOW_PRIVATE_ACCESS"),
        *(f"-I{folder}" for folder in includes),
    ]


def _library_of(source: Path) -> str:
    tls, x509, crypto = LIBRARIES
    if source.name.startswith(_TLS_FILES):
        return tls
    return x509 if source.name.startswith(_X509_FILES) else crypto


def _archive(tools: Toolchain, library: Path, objects: Sequence[Path]) -> None:
    partial = library.with_suffix(".partial")
    partial.parent.mkdir(exist_ok=True)
    partial.unlink(missing_ok=True)
    run([tools.tool("ar"), "qcsD", partial, *objects])
    partial.replace(library)


def build_mbedtls(tools: Toolchain, tree: Tree) -> str:
    """Bring a target's headers and libraries up to date. Return a key for the headers."""
    folder = prefix(tools.name)
    sources = sorted((tree.folder / "library").glob("*.c"))
    with exclusive(folder):
        hooks = SHIM / "pynq_ecc_hooks.h"
        upstream = Stamp(folder / "upstream.stamp", tree.key, tools.fingerprint(), hooks)
        if upstream.is_stale():
            say(f"Building mbedTLS {tree.version} ({tools.name})")
            shutil.rmtree(folder / "include", ignore_errors=True)
            for headers in ("include/mbedtls", "include/psa"):
                shutil.copytree(tree.folder / headers, folder / headers)
            flags = ["-std=c99", "-D_FILE_OFFSET_BITS=64", f"-I{folder / 'include'}", f"-I{SHIM}"]
            tools.compile(sources, flags, folder / "objects", "mbedTLS")
            upstream.save()

        write_headers(folder / "generated")
        own_files = [
            path for place in (DRIVER, SHIM, folder / "generated") for path in place.glob("*.[ch]")
        ]
        shim = Stamp(
            folder / "shim.stamp", upstream.key, *shim_flags(tools.name), *sorted(own_files)
        )
        if shim.is_stale() or not all((folder / "lib" / name).exists() for name in LIBRARIES):
            say(f"Building the shim ({tools.name})")
            shutil.copy(SHIM / "pynq_ecc.h", folder / "include")
            members: dict[str, list[Path]] = {name: [] for name in LIBRARIES}
            for source in sources:
                members[_library_of(source)].append(folder / "objects" / f"{source.stem}.o")
            members["libmbedcrypto.a"] += tools.compile(
                shim_sources(), shim_flags(tools.name), folder / "shim-objects"
            )
            for name, objects in members.items():
                _archive(tools, folder / "lib" / name, objects)
            shim.save()
    return upstream.key
