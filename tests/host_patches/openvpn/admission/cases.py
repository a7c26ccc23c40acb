"""Set-ups that administrators have, or get by mistake, each with what stock does about it."""

from dataclasses import replace

from tests.host_patches.openvpn.admission import crl_cases, option_cases, path_cases
from tests.host_patches.openvpn.admission.harness import CLIENT

_IN_EITHER_ROLE = dict([*path_cases.every(), *crl_cases.every(), *option_cases.in_either_role()])

# With Suite B a stock client keeps its own certificate back, so there is nothing to compare.
_AS_A_CLIENT = {name: case for name, case in _IN_EITHER_ROLE.items() if "suiteb" not in case.lines}

CASES = {
    **_IN_EITHER_ROLE,
    **{f"{name}, as a client": replace(case, role=CLIENT) for name, case in _AS_A_CLIENT.items()},
    **dict(option_cases.in_one_role()),
}
