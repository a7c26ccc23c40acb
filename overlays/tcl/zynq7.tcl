# The processing system of a Zynq-7000, as the cell `ps`. Returns the pins that the design uses.

proc create_processing_system {} {
    set ps [create_ip_cell processing_system7 ps]
    apply_bd_automation -rule xilinx.com:bd_rule:processing_system7 \
        -config {make_external "FIXED_IO, DDR" Master "Disable" Slave "Disable"} $ps

    # The boot image sets up the processor, and PYNQ copies only the fabric clock's divisors from
    # here. So Vivado has to choose the IO PLL that the board boots with. It chooses by the
    # peripherals' needs: gigabit Ethernet, the SD card and the UART are here for that alone.
    set_property -dict [list \
        CONFIG.PCW_CRYSTAL_PERIPHERAL_FREQMHZ $::settings(crystal_mhz) \
        CONFIG.PCW_APU_PERIPHERAL_FREQMHZ 650 \
        CONFIG.PCW_UIPARAM_DDR_FREQ_MHZ 525 \
        CONFIG.PCW_PRESET_BANK1_VOLTAGE {LVCMOS 1.8V} \
        CONFIG.PCW_ENET0_PERIPHERAL_ENABLE 1 \
        CONFIG.PCW_ENET0_ENET0_IO {MIO 16 .. 27} \
        CONFIG.PCW_ENET0_PERIPHERAL_CLKSRC {IO PLL} \
        CONFIG.PCW_ENET0_PERIPHERAL_FREQMHZ {1000 Mbps} \
        CONFIG.PCW_SD0_PERIPHERAL_ENABLE 1 \
        CONFIG.PCW_SD0_SD0_IO {MIO 40 .. 45} \
        CONFIG.PCW_SDIO_PERIPHERAL_FREQMHZ 50 \
        CONFIG.PCW_UART0_PERIPHERAL_ENABLE 1 \
        CONFIG.PCW_UART0_UART0_IO {MIO 14 .. 15} \
        CONFIG.PCW_FCLK0_PERIPHERAL_CLKSRC {IO PLL} \
        CONFIG.PCW_FPGA0_PERIPHERAL_FREQMHZ $::settings(clock_mhz) \
        CONFIG.PCW_EN_CLK0_PORT 1 \
        CONFIG.PCW_EN_RST0_PORT 1 \
        CONFIG.PCW_USE_M_AXI_GP0 1 \
        CONFIG.PCW_USE_FABRIC_INTERRUPT 1 \
        CONFIG.PCW_IRQ_F2P_INTR 1 \
        CONFIG.PCW_IRQ_F2P_MODE DIRECT \
    ] $ps

    return {
        clock ps/FCLK_CLK0
        reset ps/FCLK_RESET0_N
        master ps/M_AXI_GP0
        master_clock ps/M_AXI_GP0_ACLK
        interrupt ps/IRQ_F2P
    }
}

# The ACP is 64-bit AXI3, as the master is. Nothing may come between them: an interconnect could cut
# a write into bursts of four beats, which the ACP mistakes for whole cache lines.
proc connect_coherent_memory {cell} {
    set_property CONFIG.PCW_USE_S_AXI_ACP 1 [get_bd_cells ps]
    connect_bd_intf_net [get_bd_intf_pins $cell/m_axi] [get_bd_intf_pins ps/S_AXI_ACP]
    return {clocks ps/S_AXI_ACP_ACLK resets {} segment ps/S_AXI_ACP/ACP_DDR_LOWOCM}
}
