"""Write the .hwh of an overlay that no AMD tool built: just what PYNQ and our loader read."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

_AXI = "xilinx.com:interface:aximm:1.0"
_MASTER, _SLAVE = "M_AXI_GP0", "s_axi_control"


def _clocks(pll_mhz: float, divisor: int) -> dict[str, object]:
    mhz = f"{pll_mhz / divisor:.6f}"
    values: dict[str, object] = {
        "PCW_FPGA0_PERIPHERAL_FREQMHZ": mhz,
        "PCW_ACT_FPGA0_PERIPHERAL_FREQMHZ": mhz,
    }
    for clock in range(4):
        values[f"PCW_FPGA_FCLK{clock}_ENABLE"] = int(clock == 0)
        values[f"PCW_FCLK{clock}_PERIPHERAL_CLKSRC"] = "IO PLL"
        values[f"PCW_FCLK{clock}_PERIPHERAL_DIVISOR0"] = divisor if clock == 0 else 1
        values[f"PCW_FCLK{clock}_PERIPHERAL_DIVISOR1"] = 1
    return values


def render(cells: Sequence[tuple[str, str, range]], pll_mhz: float, divisor: int) -> str:
    """Describe engines, by instance, type and window, on a Zynq-7000's first port and clock."""
    root = Element("EDKSYSTEM")
    SubElement(root, "SYSTEMINFO", NAME="built_with_nextpnr", ARCH="zynq")
    SubElement(root, "EXTERNALPORTS")
    modules = SubElement(root, "MODULES")

    def module(name: str, kind: str, bus: str, role: str, **more: str) -> Element:
        each = SubElement(modules, "MODULE", more, INSTANCE=name, FULLNAME=f"/{name}", VLNV=kind)
        buses = SubElement(each, "BUSINTERFACES")
        SubElement(buses, "BUSINTERFACE", NAME=bus, TYPE=role, VLNV=_AXI)
        return each

    kind = "processing_system7"
    ps = module("ps", f"xilinx.com:ip:{kind}:5.5", _MASTER, "MASTER", MODTYPE=kind, IS_PL="FALSE")
    parameters = SubElement(ps, "PARAMETERS")
    for name, value in _clocks(pll_mhz, divisor).items():
        SubElement(parameters, "PARAMETER", NAME=name, VALUE=str(value))
    memory_map = SubElement(ps, "MEMORYMAP")
    for instance, ip_type, window in cells:
        SubElement(
            memory_map,
            "MEMRANGE",
            INSTANCE=instance,
            ADDRESSBLOCK="reg0",
            BASEVALUE=f"{window[0]:#x}",
            HIGHVALUE=f"{window[-1]:#x}",
            MEMTYPE="REGISTER",
            MASTERBUSINTERFACE=_MASTER,
            SLAVEBUSINTERFACE=_SLAVE,
        )
        module(instance, ip_type, _SLAVE, "SLAVE")
    indent(root)
    return tostring(root, encoding="unicode", xml_declaration=True) + "\n"
