# The processing system of a Zynq UltraScale+, as the cell `ps`. Returns the pins that the design uses.

proc create_processing_system {} {
    set ps [create_ip_cell zynq_ultra_ps_e ps]
    apply_bd_automation -rule xilinx.com:bd_rule:zynq_ultra_ps_e -config {apply_board_preset "1"} $ps

    # PYNQ takes the fabric clock from the IOPLL, whatever the design says. The port's width is the
    # one that PYNQ's device tree for Kria sets.
    set_property -dict [list \
        CONFIG.PSU__USE__M_AXI_GP0 1 \
        CONFIG.PSU__USE__M_AXI_GP1 0 \
        CONFIG.PSU__USE__M_AXI_GP2 0 \
        CONFIG.PSU__MAXIGP0__DATA_WIDTH 32 \
        CONFIG.PSU__USE__IRQ0 1 \
        CONFIG.PSU__FPGA_PL0_ENABLE 1 \
        CONFIG.PSU__CRL_APB__PL0_REF_CTRL__SRCSEL IOPLL \
        CONFIG.PSU__CRL_APB__PL0_REF_CTRL__FREQMHZ $::settings(clock_mhz) \
    ] $ps

    return {
        clock ps/pl_clk0
        reset ps/pl_resetn0
        master ps/M_AXI_HPM0_FPD
        master_clock ps/maxihpm0_fpd_aclk
        interrupt ps/pl_ps_irq0
    }
}

# This ACP takes only whole cache lines and their quarters, so the master goes to HPC0, which is AXI4.
proc connect_coherent_memory {cell} {
    set_property -dict {CONFIG.PSU__USE__S_AXI_GP0 1 CONFIG.PSU__SAXIGP0__DATA_WIDTH 64} \
        [get_bd_cells ps]
    set_property CONFIG.PROTECTION 2 [get_bd_cells $cell]
    set_property -dict {CONFIG.NUM_SI 1 CONFIG.NUM_MI 1} [create_ip_cell smartconnect memory_0]
    connect_bd_intf_net [get_bd_intf_pins $cell/m_axi] [get_bd_intf_pins memory_0/S00_AXI]
    connect_bd_intf_net [get_bd_intf_pins memory_0/M00_AXI] [get_bd_intf_pins ps/S_AXI_HPC0_FPD]
    return {
        clocks {ps/saxihpc0_fpd_aclk memory_0/aclk}
        resets memory_0/aresetn
        segment ps/SAXIGP0/HPC0_DDR_LOW
    }
}
