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
