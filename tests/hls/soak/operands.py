"""Seeded operands weighted toward carries and corrections, made fast enough for millions."""

from tests.hls.ecc.strategies import LIMB_BITS

POOL = 2000


def _limb_pattern(random, bits):
    width = random.choice(LIMB_BITS)
    ones = (1 << width) - 1
    value = 0
    for _ in range(-(-bits // width)):
        limbs = (0, 0, ones, ones, 1, ones - 1, 1 << width - 1, random.getrandbits(width))
        value = value << width | random.choice(limbs)
    return value % (1 << bits)


def edge(random, limit):
    """A number below `limit`. One in five is uniform."""
    bits = (limit - 1).bit_length()
    kind = random.randrange(10)
    if kind < 2:
        return random.randrange(limit)
    if kind < 7:
        value = _limb_pattern(random, bits)
    else:
        value = (1 << random.randrange(bits + 1) if kind < 9 else 0) + random.randint(-3, 3)
    return (value if random.getrandbits(1) else -1 - value) % limit


def pairs(random, limit, count, aim):
    """Pairs from a fresh pool. In half of them, `aim(a)` makes the b that gives an edge result."""
    pool = [edge(random, limit) for _ in range(min(POOL, count))]
    firsts = random.choices([(a, aim(a)) for a in pool], k=count)
    return [
        (a, partner(b) if index & 1 else b)
        for index, ((a, partner), b) in enumerate(
            zip(firsts, random.choices(pool, k=count), strict=True)
        )
    ]
