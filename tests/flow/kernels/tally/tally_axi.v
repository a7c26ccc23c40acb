// Words 0 to 3 are a block to write and the sum to read. A write to word 4 sends the block, and
// one to word 5 a length. A read of word 4 says whether a sum waits, and drops it.
module tally_axi (
    input wire ap_clk,
    input wire ap_rst_n,
    /* verilator lint_off SYMRSVDWORD */
    output wire interrupt,
    /* verilator lint_on SYMRSVDWORD */
    input wire [4:0] s_axi_control_AWADDR,
    input wire s_axi_control_AWVALID,
    output wire s_axi_control_AWREADY,
    input wire [31:0] s_axi_control_WDATA,
    input wire s_axi_control_WVALID,
    output wire s_axi_control_WREADY,
    output reg s_axi_control_BVALID,
    input wire s_axi_control_BREADY,
    input wire [4:0] s_axi_control_ARADDR,
    input wire s_axi_control_ARVALID,
    output wire s_axi_control_ARREADY,
    output reg [31:0] s_axi_control_RDATA,
    output reg s_axi_control_RVALID,
    input wire s_axi_control_RREADY
);
  reg [127:0] block;
  wire [127:0] sum;
  wire block_taken, length_taken;

  wire offered = s_axi_control_AWVALID && s_axi_control_WVALID && !s_axi_control_BVALID;
  wire to_block = s_axi_control_AWADDR == 5'h10, to_length = s_axi_control_AWADDR == 5'h14;
  wire writing = offered && (to_block ? block_taken : !to_length || length_taken);
  wire reading = s_axi_control_ARVALID && s_axi_control_ARREADY;
  wire of_status = s_axi_control_ARADDR == 5'h10;
  assign {s_axi_control_AWREADY, s_axi_control_WREADY} = {2{writing}};
  assign s_axi_control_ARREADY = !s_axi_control_RVALID;

  always @(posedge ap_clk) begin
    s_axi_control_BVALID <= ap_rst_n && (writing || s_axi_control_BVALID && !s_axi_control_BREADY);
    s_axi_control_RVALID <= ap_rst_n && (reading || s_axi_control_RVALID && !s_axi_control_RREADY);
    if (writing && !s_axi_control_AWADDR[4])
      block[32*s_axi_control_AWADDR[3:2]+:32] <= s_axi_control_WDATA;
    if (reading)
      s_axi_control_RDATA <= of_status ? {31'd0, interrupt} : sum[32*s_axi_control_ARADDR[3:2]+:32];
  end

  tally kernel (
      .ap_clk(ap_clk),
      .ap_rst_n(ap_rst_n),
      .lengths_TDATA(s_axi_control_WDATA[7:0]),
      .lengths_TVALID(offered && to_length),
      .lengths_TREADY(length_taken),
      .blocks_TDATA(block),
      .blocks_TVALID(offered && to_block),
      .blocks_TREADY(block_taken),
      .sums_TDATA(sum),
      .sums_TVALID(interrupt),
      .sums_TREADY(reading && of_status)
  );
endmodule
