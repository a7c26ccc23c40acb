"""Run packets on an emulator's channel, and compare all of the memory that they lie in."""

from random import Random

from flow.engines.cipher.cases import place
from pynq_ecc._device.channel import RING_BYTES


def load(channel, packets, random, in_place=False):
    """Lay packets out among random bytes. Return them, and what that memory must become."""
    placed = []
    for packet in packets:
        placed.append(place(packet, placed[-1].end if placed else RING_BYTES, random, in_place))
    memory = bytearray(Random(0).randbytes(placed[-1].end + 256))
    for each in placed:
        for at, data in each.inputs:
            memory[at : at + len(data)] = data
    channel.memory[RING_BYTES : len(memory)] = memory[RING_BYTES:]
    for each in placed:
        for at, data in each.outputs:
            memory[at : at + len(data)] = data
    return placed, bytes(memory[RING_BYTES:])


def check(channel, packets, random=None, in_place=False):
    """Run up to a ring of packets with one doorbell, and return each one's cycles."""
    placed, expected = load(channel, packets, random, in_place)
    numbers = [channel.submit(each.descriptor) for each in placed]
    channel.ring()
    completions = [channel.wait(number) for number in numbers]
    assert [done.status for done in completions] == [each.status for each in placed]
    assert channel.memory[RING_BYTES : RING_BYTES + len(expected)] == expected
    return [done.cycles for done in completions]
