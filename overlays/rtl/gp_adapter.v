// From a Zynq-7000's general-purpose port, which is AXI3 with IDs and bursts, to AXI4-Lite. Each
// beat becomes one transfer, and one burst is in flight in each direction. Address bits above the
// window are ignored. Every output is a register or decodes one, so no path crosses the adapter.

module gp_adapter #(
    parameter integer ADDRESS_BITS = 13
) (
    input wire clock,
    input wire reset_n,

    input wire [11:0] gp_awid,
    input wire [ADDRESS_BITS-1:0] gp_awaddr,
    input wire [3:0] gp_awlen,
    input wire [1:0] gp_awsize,
    input wire [1:0] gp_awburst,
    input wire gp_awvalid,
    output wire gp_awready,
    input wire [31:0] gp_wdata,
    input wire [3:0] gp_wstrb,
    input wire gp_wvalid,
    output wire gp_wready,
    output reg [11:0] gp_bid,
    output reg [1:0] gp_bresp,
    output wire gp_bvalid,
    input wire gp_bready,
    input wire [11:0] gp_arid,
    input wire [ADDRESS_BITS-1:0] gp_araddr,
    input wire [3:0] gp_arlen,
    input wire [1:0] gp_arsize,
    input wire [1:0] gp_arburst,
    input wire gp_arvalid,
    output wire gp_arready,
    output reg [11:0] gp_rid,
    output reg [31:0] gp_rdata,
    output reg [1:0] gp_rresp,
    output wire gp_rlast,
    output wire gp_rvalid,
    input wire gp_rready,

    output reg [ADDRESS_BITS-1:0] lite_awaddr,
    output reg lite_awvalid,
    input wire lite_awready,
    output reg [31:0] lite_wdata,
    output reg [3:0] lite_wstrb,
    output reg lite_wvalid,
    input wire lite_wready,
    input wire [1:0] lite_bresp,
    input wire lite_bvalid,
    output wire lite_bready,
    output reg [ADDRESS_BITS-1:0] lite_araddr,
    output wire lite_arvalid,
    input wire lite_arready,
    input wire [31:0] lite_rdata,
    input wire [1:0] lite_rresp,
    input wire lite_rvalid,
    output wire lite_rready
);

  localparam [1:0] FIXED = 2'd0, WRAP = 2'd2;
  localparam [ADDRESS_BITS-1:0] ONE = 1;

  // The address bits that count from beat to beat.
  function [ADDRESS_BITS-1:0] counting(input [1:0] burst, input [3:0] length, input [1:0] size);
    case (burst)
      FIXED: counting = 0;
      WRAP: counting = {{ADDRESS_BITS - 4{1'b0}}, length} << size;
      default: counting = {ADDRESS_BITS{1'b1}} << size;
    endcase
  endfunction

  function [ADDRESS_BITS-1:0] next(input [ADDRESS_BITS-1:0] address, input [ADDRESS_BITS-1:0] mask,
                                   input [1:0] size);
    next = (address & ~mask) | ((address + (ONE << size)) & mask);
  endfunction

  // RESET keeps every channel closed, so that no request is taken and then forgotten.
  localparam [2:0] RESET = 3'd0, IDLE = 3'd1, BEAT = 3'd2, WAIT = 3'd3, RESPOND = 3'd4;

  // ---- Writes. The burst's response is the worst of its beats'.

  reg [2:0] write_state;
  reg [3:0] writes_left;
  reg [1:0] write_size;
  reg [ADDRESS_BITS-1:0] write_mask;
  initial {write_state, lite_awvalid, lite_wvalid} = {RESET, 2'b00};

  assign gp_awready = write_state == IDLE;
  assign gp_wready = write_state == BEAT;
  assign lite_bready = write_state == WAIT;
  assign gp_bvalid = write_state == RESPOND;

  always @(posedge clock) begin
    if (lite_awready) lite_awvalid <= 1'b0;
    if (lite_wready) lite_wvalid <= 1'b0;
    case (write_state)
      IDLE:
      if (gp_awvalid) begin
        {gp_bid, lite_awaddr, writes_left, write_size} <= {gp_awid, gp_awaddr, gp_awlen, gp_awsize};
        write_mask <= counting(gp_awburst, gp_awlen, gp_awsize);
        gp_bresp <= 2'b00;
        write_state <= BEAT;
      end
      BEAT:
      if (gp_wvalid) begin
        {lite_wdata, lite_wstrb} <= {gp_wdata, gp_wstrb};
        {lite_awvalid, lite_wvalid} <= 2'b11;
        write_state <= WAIT;
      end
      WAIT:
      if (lite_bvalid) begin
        gp_bresp <= gp_bresp | lite_bresp;
        lite_awaddr <= next(lite_awaddr, write_mask, write_size);
        writes_left <= writes_left - 4'd1;
        write_state <= writes_left == 4'd0 ? RESPOND : BEAT;
      end
      RESPOND: if (gp_bready) write_state <= IDLE;
      default: write_state <= IDLE;
    endcase
    if (!reset_n) {write_state, lite_awvalid, lite_wvalid} <= {RESET, 2'b00};
  end

  // ---- Reads.

  reg [2:0] read_state;
  reg [3:0] reads_left;
  reg [1:0] read_size;
  reg [ADDRESS_BITS-1:0] read_mask;
  initial read_state = RESET;

  assign gp_arready = read_state == IDLE;
  assign lite_arvalid = read_state == BEAT;
  assign lite_rready = read_state == WAIT;
  assign gp_rvalid = read_state == RESPOND;
  assign gp_rlast = reads_left == 4'd0;

  always @(posedge clock) begin
    case (read_state)
      IDLE:
      if (gp_arvalid) begin
        {gp_rid, lite_araddr, reads_left, read_size} <= {gp_arid, gp_araddr, gp_arlen, gp_arsize};
        read_mask <= counting(gp_arburst, gp_arlen, gp_arsize);
        read_state <= BEAT;
      end
      BEAT: if (lite_arready) read_state <= WAIT;
      WAIT:
      if (lite_rvalid) begin
        {gp_rdata, gp_rresp} <= {lite_rdata, lite_rresp};
        read_state <= RESPOND;
      end
      RESPOND:
      if (gp_rready) begin
        lite_araddr <= next(lite_araddr, read_mask, read_size);
        reads_left <= reads_left - 4'd1;
        read_state <= gp_rlast ? IDLE : BEAT;
      end
      default: read_state <= IDLE;
    endcase
    if (!reset_n) read_state <= RESET;
  end

endmodule
