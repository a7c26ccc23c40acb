#!/usr/bin/env bash
# Make build/image/venv, with the Python and the packages of PYNQ 3.0.1's image, for this machine.
set -euo pipefail
cd "$(dirname "$0")/../../.."
image=$PWD/build/image
install=(-m pip install --quiet --disable-pip-version-check --no-compile)

python=python3.10
if ! $python -c 'import ensurepip' 2>/dev/null; then
  echo "==> Fetching Python 3.10 from conda-forge into build/image"
  rm -rf "$image"
  .venv/bin/python "${install[@]}" --target "$image/fetcher" py-rattler==0.30.0
  PYTHONPATH=$image/fetcher .venv/bin/python flow/support/fetch_python.py \
    "$image/python" "$image/fetcher/cache" python=3.10
  rm -rf "$image/fetcher"
  python=$image/python/bin/python3
fi

echo "==> Installing the packages of PYNQ 3.0.1's image into build/image"
"$python" -m venv --clear "$image/venv"
"$image/venv/bin/python" "${install[@]}" --no-deps --requirement tests/pynq_driver/image/requirements.txt
printf '%s\n' "$PWD" "$PWD/pynq_driver" >"$image/venv/lib/python3.10/site-packages/checkout.pth"
