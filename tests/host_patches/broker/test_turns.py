"""The order in which the core gets commands, as a relay in front of it sees them."""

import os
import signal
import socket
from contextlib import ExitStack, contextmanager, suppress

import pytest

from flow.engines.ecc.config import COMPACT, FULL
from flow.engines.ecc.formulas import commands
from flow.engines.ecc.program import compile_program
from pynq_ecc._device.waiting import wait_until
from pynq_ecc._spec import layout
from pynq_ecc._spec.isa import INSTRUCTION, STEP, Port
from tests.conformance.relay import CONTROL, get, is_wiped, put
from tests.host_patches.broker import raw
from tests.host_patches.broker.raw import Client, product, result_of
from tests.pynq_driver.processes import PATIENCE, fork


@contextmanager
def held(relay, client, first):
    """Have the core stand still in a client's first product, until the block ends."""
    relay.hung = True
    client.send(product(first))
    assert wait_until(lambda: relay.words[CONTROL] == layout.Control.START, PATIENCE)
    yield
    relay.hung = False


@contextmanager
def stopped_process(device, *sessions):
    """Another process queues each list of products in a session of its own, and is then stopped."""

    def queue():
        clients = [Client(device) for _ in sessions]
        for client, factors in zip(clients, sessions, strict=True):
            for x in factors:
                client.send(product(x))
        signal.raise_signal(signal.SIGSTOP)

    child = fork(queue)
    assert os.WIFSTOPPED(os.waitpid(child, os.WUNTRACED)[1])
    try:
        yield
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)


def order(relay, count):
    assert wait_until(lambda: len(relay.requests) >= count, PATIENCE)
    return [get(request, "x") for request in relay.requests]


@pytest.mark.parametrize("planted", [False, True], ids=["as it is", "keeping its turn"])
def test_a_call_waits_for_one_command_of_each_other_process(relay, rebuild, planted):
    if planted:
        rebuild(("calls.c", " && !others_wait(served)", ""))
    device = relay.device
    with Client(device) as flood, ExitStack() as others:
        with held(relay, flood, 10):
            for x in (11, 12, 13):
                flood.send(product(x))
            others.enter_context(stopped_process(device, [20, 21], [22], [23]))
            others.enter_context(stopped_process(device, [30]))
        found = order(relay, 9)
    assert (found == [10, 20, 30, 11, 22, 12, 23, 13, 21]) != planted, found


def test_one_that_arrives_after_the_next_was_read_ahead_still_goes_first(relay):
    device = relay.device
    with Client(device) as first, Client(device) as flood, ExitStack() as others:
        with held(relay, first, 1):
            for x in (10, 11, 12):
                flood.send(product(x))
            relay.spoil = lambda _: setattr(relay, "hung", True)  # and stand still in the next
        assert wait_until(lambda: get(relay.words, "x") == 10, PATIENCE)
        others.enter_context(stopped_process(device, [20]))
        relay.hung = False
        assert order(relay, 5) == [1, 10, 20, 11, 12]


def queue_up(relay, factors):
    """Return a client's answers to products that are all queued before the first one starts."""
    with Client(relay.device) as first, Client(relay.device) as client:
        with held(relay, first, 1):
            for x in factors:
                client.send(product(x))
        return [client.receive() for _ in factors]


def test_a_queued_request_starts_before_the_last_answer_is_read(relay):
    answers = queue_up(relay, [10, 11, 12])
    assert [result_of(answer) for _, answer in answers] == [30, 33, 36]
    # What the window still held as each command began. Only one session's is ever left there.
    left = [get(request, "result_x") for request in relay.requests]
    assert left == [0, 0, 30, 33] and is_wiped(relay.words)


HELD_UP = ("core.c", "  start_command(next);\n", "  start_command(next);\n  usleep(300000);\n")


def test_an_answer_that_was_overwritten_meanwhile_is_asked_for_again(relay, rebuild):
    rebuild(HELD_UP)
    answers = queue_up(relay, [10, 11])
    assert [result_of(answer) for _, answer in answers] == [30, 33]
    assert order(relay, 5) == [1, 10, 11, 10, 11] and is_wiped(relay.words)


def test_nothing_follows_a_command_that_failed_until_all_is_wiped(relay):
    def spoil_the_next(_):
        relay.spoil = lambda words: (put(words, "status", 5), put(words, "rsa_p", 7))

    relay.spoil = spoil_the_next
    answers = queue_up(relay, [10, 11])
    assert answers[0][1][:4] == b"\5\0\0\0" and result_of(answers[1][1]) == 33
    assert get(relay.requests[-1], "rsa_p") == get(relay.requests[-1], "result_x") == 0


def test_a_client_that_reads_no_reply_is_dropped_and_holds_nobody_up(emulator):
    with Client(emulator.device) as deaf, Client(emulator.device) as other:
        with pytest.raises((BrokenPipeError, ConnectionResetError)):
            for _ in range(10_000):
                deaf.send(product(1))
        assert other.works()


def test_a_flood_of_hellos_holds_no_call_up(emulator):
    def flood():
        with suppress(OSError):
            for _ in range(200_000):
                ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
                with ours, theirs:
                    raw.send_hello(emulator.device, b"\1\0\0\0\1\0\0\0", [theirs.fileno()])

    with Client(emulator.device) as client:
        child = fork(flood)
        assert all(client.works() for _ in range(50))
        assert os.waitpid(child, os.WNOHANG) == (0, 0)  # it was still at it
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)


def test_calls_wait_while_the_loader_has_paused_the_broker(relay):
    device = relay.device
    with Client(device) as client:
        with Client(device, raw.PAUSE) as loader, Client(device) as newcomer:
            assert loader.outcome == newcomer.outcome == raw.DONE
            client.send(product(14))
            with Client(device):  # so the broker has been round its loop
                assert relay.requests == []
            put(relay.words, "scalar", 9)  # as a loader that was killed may leave it
        assert result_of(client.receive()[1]) == 42 and get(relay.requests[0], "scalar") == 0


def port_writes(microcode, command):
    """Return the clock in which a command writes each word of its results, and its tag's echo."""
    clock, clocks = 0, {}
    for step in map(STEP.unpack, microcode.steps[microcode.routines[command].first_step :]):
        for word in microcode.instructions[step["first"] : step["last"] + 1]:
            fields, clock = INSTRUCTION.unpack(word), clock + 1
            if fields["port_op"] in (Port.WRITE_RESULT, Port.ECHO):
                clocks[fields["address"]] = clock
            if fields["port_op"] == Port.WRITE_STATUS:
                return clocks
        clock += step["repeats"] * (step["last"] + 1 - step["first"])
    raise AssertionError("the command never ends")


@pytest.mark.parametrize(
    "config", [pytest.param(FULL, marks=pytest.mark.slow), COMPACT], ids=["full", "compact"]
)
def test_the_tag_is_echoed_before_a_reader_of_a_new_result_can_look(config):
    """A read takes three clocks at least, and the rest of the response is read in between."""
    microcode, end = compile_program(config), layout.RESPONSE[-1].end
    for operation, curve, hardened in commands.supported(config.features):
        if operation in (layout.MULTIPLY, layout.MULTIPLY_BASE, layout.SIGN, layout.VERIFY):
            clocks = port_writes(microcode, operation.command(curve, hardened))
            echo = clocks[layout.FIELDS["tag_echo"].offset]
            results = range(layout.FIELDS["result_x"].offset, layout.FIELDS["result_y"].end)
            slack = min(3 * (end - at) - (echo - clocks[at]) for at in results)
            assert 0 < slack < 3 * (end - results[-1])  # and the echo does come last
