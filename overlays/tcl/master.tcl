# Adds the engine that has a bus master to the block design. block_design.tcl sources this.

# Its registers are on the bus's second port, and its interrupt on the processor's second line.
proc create_master {pins_name} {
    upvar $pins_name pins
    set cell $::settings(master_cell)
    add_files -norecurse [lsort [glob -directory $::settings(master_folder) *]]
    update_compile_order -fileset sources_1
    create_bd_cell -type module -reference $::settings(master_module) $cell
    connect_bd_intf_net [get_bd_intf_pins bus_0/M01_AXI] [get_bd_intf_pins $cell/s_axi_control]

    array set memory [connect_coherent_memory $cell]
    connect_pins $pins(clock) [concat $cell/ap_clk $memory(clocks)]
    connect_pins reset_0/peripheral_aresetn [concat $cell/ap_rst_n $memory(resets)]

    set_property CONFIG.NUM_PORTS 2 [create_ip_cell xlconcat interrupts_0]
    connect_pins $::settings(cell)/interrupt interrupts_0/In0
    connect_pins $cell/interrupt interrupts_0/In1
    connect_pins interrupts_0/dout $pins(interrupt)

    assign_bd_address -offset $::settings(master_address) -range $::settings(master_bytes) \
        -target_address_space [get_bd_addr_spaces ps/Data] \
        [get_bd_addr_segs $cell/s_axi_control/*] -force
    assign_bd_address -target_address_space [get_bd_addr_spaces $cell/m_axi] \
        [get_bd_addr_segs $memory(segment)] -force
}
