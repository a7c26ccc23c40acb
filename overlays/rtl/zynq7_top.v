// The whole overlay of a Zynq-7000, for the build with no AMD tool: what Vivado's block design is
// to the other routes. flow/routing defines ENGINE, the shell's module, and its ADDRESS_BITS. The
// shell's ports meet the wires of the same names here. nextpnr ties the PS7's other inputs low.

module zynq7_top;

  wire [3:0] clocks, resets_n;
  wire ap_clk;
  BUFG clock_buffer (
      .I(clocks[0]),
      .O(ap_clk)
  );

  // The processor's reset is asynchronous. It is also held for these clocks after loading.
  reg [7:0] released;
  initial released = 8'd0;
  always @(posedge ap_clk) released <= {released[6:0], resets_n[0]};
  wire ap_rst_n = released[7];

  wire interrupt;

  wire [11:0] gp_awid, gp_bid, gp_arid, gp_rid;
  wire [31:0] gp_awaddr, gp_wdata, gp_araddr, gp_rdata;
  wire [3:0] gp_awlen, gp_wstrb, gp_arlen;
  wire [1:0] gp_awsize, gp_awburst, gp_bresp, gp_arsize, gp_arburst, gp_rresp;
  wire gp_awvalid, gp_awready, gp_wvalid, gp_wready, gp_bvalid, gp_bready;
  wire gp_arvalid, gp_arready, gp_rlast, gp_rvalid, gp_rready;

  wire [`ADDRESS_BITS-1:0] s_axi_control_AWADDR, s_axi_control_ARADDR;
  wire [31:0] s_axi_control_WDATA, s_axi_control_RDATA;
  wire [3:0] s_axi_control_WSTRB;
  wire [1:0] s_axi_control_BRESP, s_axi_control_RRESP;
  wire s_axi_control_AWVALID, s_axi_control_AWREADY, s_axi_control_WVALID, s_axi_control_WREADY;
  wire s_axi_control_BVALID, s_axi_control_BREADY, s_axi_control_ARVALID, s_axi_control_ARREADY;
  wire s_axi_control_RVALID, s_axi_control_RREADY;

  (* keep *)
  PS7 ps (
      .FCLKCLK(clocks),
      .FCLKRESETN(resets_n),
      .IRQF2P({19'd0, interrupt}),
      .MAXIGP0ACLK(ap_clk),
      .MAXIGP0AWID(gp_awid),
      .MAXIGP0AWADDR(gp_awaddr),
      .MAXIGP0AWLEN(gp_awlen),
      .MAXIGP0AWSIZE(gp_awsize),
      .MAXIGP0AWBURST(gp_awburst),
      .MAXIGP0AWVALID(gp_awvalid),
      .MAXIGP0AWREADY(gp_awready),
      .MAXIGP0WDATA(gp_wdata),
      .MAXIGP0WSTRB(gp_wstrb),
      .MAXIGP0WVALID(gp_wvalid),
      .MAXIGP0WREADY(gp_wready),
      .MAXIGP0BID(gp_bid),
      .MAXIGP0BRESP(gp_bresp),
      .MAXIGP0BVALID(gp_bvalid),
      .MAXIGP0BREADY(gp_bready),
      .MAXIGP0ARID(gp_arid),
      .MAXIGP0ARADDR(gp_araddr),
      .MAXIGP0ARLEN(gp_arlen),
      .MAXIGP0ARSIZE(gp_arsize),
      .MAXIGP0ARBURST(gp_arburst),
      .MAXIGP0ARVALID(gp_arvalid),
      .MAXIGP0ARREADY(gp_arready),
      .MAXIGP0RID(gp_rid),
      .MAXIGP0RDATA(gp_rdata),
      .MAXIGP0RRESP(gp_rresp),
      .MAXIGP0RLAST(gp_rlast),
      .MAXIGP0RVALID(gp_rvalid),
      .MAXIGP0RREADY(gp_rready)
  );

  gp_adapter #(
      .ADDRESS_BITS(`ADDRESS_BITS)
  ) adapter (
      .clock(ap_clk),
      .reset_n(ap_rst_n),
      .gp_awid(gp_awid),
      .gp_awaddr(gp_awaddr[`ADDRESS_BITS-1:0]),
      .gp_awlen(gp_awlen),
      .gp_awsize(gp_awsize),
      .gp_awburst(gp_awburst),
      .gp_awvalid(gp_awvalid),
      .gp_awready(gp_awready),
      .gp_wdata(gp_wdata),
      .gp_wstrb(gp_wstrb),
      .gp_wvalid(gp_wvalid),
      .gp_wready(gp_wready),
      .gp_bid(gp_bid),
      .gp_bresp(gp_bresp),
      .gp_bvalid(gp_bvalid),
      .gp_bready(gp_bready),
      .gp_arid(gp_arid),
      .gp_araddr(gp_araddr[`ADDRESS_BITS-1:0]),
      .gp_arlen(gp_arlen),
      .gp_arsize(gp_arsize),
      .gp_arburst(gp_arburst),
      .gp_arvalid(gp_arvalid),
      .gp_arready(gp_arready),
      .gp_rid(gp_rid),
      .gp_rdata(gp_rdata),
      .gp_rresp(gp_rresp),
      .gp_rlast(gp_rlast),
      .gp_rvalid(gp_rvalid),
      .gp_rready(gp_rready),
      .lite_awaddr(s_axi_control_AWADDR),
      .lite_awvalid(s_axi_control_AWVALID),
      .lite_awready(s_axi_control_AWREADY),
      .lite_wdata(s_axi_control_WDATA),
      .lite_wstrb(s_axi_control_WSTRB),
      .lite_wvalid(s_axi_control_WVALID),
      .lite_wready(s_axi_control_WREADY),
      .lite_bresp(s_axi_control_BRESP),
      .lite_bvalid(s_axi_control_BVALID),
      .lite_bready(s_axi_control_BREADY),
      .lite_araddr(s_axi_control_ARADDR),
      .lite_arvalid(s_axi_control_ARVALID),
      .lite_arready(s_axi_control_ARREADY),
      .lite_rdata(s_axi_control_RDATA),
      .lite_rresp(s_axi_control_RRESP),
      .lite_rvalid(s_axi_control_RVALID),
      .lite_rready(s_axi_control_RREADY)
  );

  `ENGINE engine (.*);

endmodule
