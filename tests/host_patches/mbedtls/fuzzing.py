"""Give seeded requests to the shim and to mbedTLS's software, which must answer alike."""

import random
from typing import Any, NamedTuple

from tests.host_patches.mbedtls import programs


class Fuzzed(NamedTuple):
    answered: list  # each request, with its answer
    stats: Any  # the shim's counters

    @property
    def errors(self):
        return sum(isinstance(answer, int) for _, answer in self.answered)


def against_software(client, draw_request, core, policy, hardened, count, program=None, under=()):
    rng = random.Random(f"{policy} {hardened} {count}")
    answered = []
    with (
        client(core.device, policy, hardened, program, under) as shim,
        client(policy="off", program=programs.build_plain(client.source)) as software,
    ):
        for _ in range(count):
            request = draw_request(rng)
            expected = software(*request)
            assert shim(*request) == expected, f"they differ on {request}"
            answered.append((request, expected))
        fuzzed = Fuzzed(answered, shim.stats)
    assert count / 10 < fuzzed.errors < count * 0.6
    assert (fuzzed.stats.faults, fuzzed.stats.differences) == (0, 0)
    return fuzzed
