"""What worker.c does, with the Python driver: `python_worker.py CASES CHILDREN THREADS`."""

import json
import os
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pynq_ecc


def answer(ecc, operation, curve, x, y, scalar):
    if operation == "ecdh":
        return int.from_bytes(ecc.ecdh(scalar, (x, y), curve=curve), "big")
    if operation == "multiply_base":
        return ecc.multiply(scalar, curve=curve).x
    if operation == "x25519":
        secret = ecc.x25519(scalar.to_bytes(32, "little"), x.to_bytes(32, "little"))
        return int.from_bytes(secret, "little")
    return getattr(ecc, operation)(x, y, curve=curve)


def run_cases(ecc, cases, seed):
    shuffled = random.Random(seed).sample(cases, len(cases))
    return sum(answer(ecc, *case) == expected for *case, expected in shuffled)


def main(cases, children, threads):
    def start(process):
        pool = ThreadPoolExecutor(threads)
        return [pool.submit(run_cases, ecc, cases, process * threads + i) for i in range(threads)]

    def report(futures):
        os.write(1, f"{sum(future.result() for future in futures)}\n".encode())

    with pynq_ecc.connect() as ecc:
        own = start(0)
        for child in range(children):
            if os.fork() == 0:
                try:
                    report(start(child + 1))
                finally:
                    os._exit(0)
        report(own)
        for _ in range(children):
            os.wait()


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_text()), int(sys.argv[2]), int(sys.argv[3]))
