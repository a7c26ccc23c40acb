// Empty stand-ins, whose registers cocotb drives: the processor, and an engine's shell.

module BUFG (input wire I, output wire O);
  assign O = I;
endmodule

// The gp_ and acp_ signals have AXI4's widths, which the bus model expects.
module PS7 (
    input wire SAXIACPACLK,
    input wire [2:0] SAXIACPAWID,
    input wire [31:0] SAXIACPAWADDR,
    input wire [3:0] SAXIACPAWLEN,
    input wire [1:0] SAXIACPAWSIZE,
    input wire [1:0] SAXIACPAWBURST,
    input wire [1:0] SAXIACPAWLOCK,
    input wire [3:0] SAXIACPAWCACHE,
    input wire [2:0] SAXIACPAWPROT,
    input wire [4:0] SAXIACPAWUSER,
    input wire SAXIACPAWVALID,
    input wire [2:0] SAXIACPARID,
    input wire [31:0] SAXIACPARADDR,
    input wire [3:0] SAXIACPARLEN,
    input wire [1:0] SAXIACPARSIZE,
    input wire [1:0] SAXIACPARBURST,
    input wire [1:0] SAXIACPARLOCK,
    input wire [3:0] SAXIACPARCACHE,
    input wire [2:0] SAXIACPARPROT,
    input wire [4:0] SAXIACPARUSER,
    input wire SAXIACPARVALID,
    input wire [2:0] SAXIACPWID,
    input wire [63:0] SAXIACPWDATA,
    input wire [7:0] SAXIACPWSTRB,
    input wire SAXIACPWLAST,
    input wire SAXIACPWVALID,
    input wire SAXIACPBREADY,
    input wire SAXIACPRREADY,
    output wire SAXIACPAWREADY,
    output wire SAXIACPWREADY,
    output wire [2:0] SAXIACPBID,
    output wire [1:0] SAXIACPBRESP,
    output wire SAXIACPBVALID,
    output wire SAXIACPARREADY,
    output wire [2:0] SAXIACPRID,
    output wire [63:0] SAXIACPRDATA,
    output wire [1:0] SAXIACPRRESP,
    output wire SAXIACPRLAST,
    output wire SAXIACPRVALID,
    input wire [3:0] DDRARB,
    input wire EMIOUART0RX,
    input wire EMIOUART1RX,
    output wire [3:0] FCLKCLK,
    output wire [3:0] FCLKRESETN,
    input wire [19:0] IRQF2P,
    input wire MAXIGP0ACLK,
    output wire [11:0] MAXIGP0AWID,
    output wire [31:0] MAXIGP0AWADDR,
    output wire [3:0] MAXIGP0AWLEN,
    output wire [1:0] MAXIGP0AWSIZE,
    output wire [1:0] MAXIGP0AWBURST,
    output wire MAXIGP0AWVALID,
    output wire [31:0] MAXIGP0WDATA,
    output wire [3:0] MAXIGP0WSTRB,
    output wire MAXIGP0WVALID,
    output wire MAXIGP0BREADY,
    output wire [11:0] MAXIGP0ARID,
    output wire [31:0] MAXIGP0ARADDR,
    output wire [3:0] MAXIGP0ARLEN,
    output wire [1:0] MAXIGP0ARSIZE,
    output wire [1:0] MAXIGP0ARBURST,
    output wire MAXIGP0ARVALID,
    output wire MAXIGP0RREADY,
    input wire MAXIGP0AWREADY,
    input wire MAXIGP0WREADY,
    input wire [11:0] MAXIGP0BID,
    input wire [1:0] MAXIGP0BRESP,
    input wire MAXIGP0BVALID,
    input wire MAXIGP0ARREADY,
    input wire [11:0] MAXIGP0RID,
    input wire [31:0] MAXIGP0RDATA,
    input wire [1:0] MAXIGP0RRESP,
    input wire MAXIGP0RLAST,
    input wire MAXIGP0RVALID
);
  reg clock = 0, reset_n = 1, gp_wlast = 0;
  assign FCLKCLK = {3'bx, clock};
  assign FCLKRESETN = {3'bx, reset_n};
  reg [11:0] gp_awid = 0;
  assign MAXIGP0AWID = gp_awid;
  reg [31:0] gp_awaddr = 0;
  assign MAXIGP0AWADDR = gp_awaddr;
  reg [7:0] gp_awlen = 0;
  assign MAXIGP0AWLEN = gp_awlen;
  reg [2:0] gp_awsize = 0;
  assign MAXIGP0AWSIZE = gp_awsize;
  reg [1:0] gp_awburst = 0;
  assign MAXIGP0AWBURST = gp_awburst;
  reg gp_awvalid = 0;
  assign MAXIGP0AWVALID = gp_awvalid;
  reg [31:0] gp_wdata = 0;
  assign MAXIGP0WDATA = gp_wdata;
  reg [3:0] gp_wstrb = 0;
  assign MAXIGP0WSTRB = gp_wstrb;
  reg gp_wvalid = 0;
  assign MAXIGP0WVALID = gp_wvalid;
  reg gp_bready = 0;
  assign MAXIGP0BREADY = gp_bready;
  reg [11:0] gp_arid = 0;
  assign MAXIGP0ARID = gp_arid;
  reg [31:0] gp_araddr = 0;
  assign MAXIGP0ARADDR = gp_araddr;
  reg [7:0] gp_arlen = 0;
  assign MAXIGP0ARLEN = gp_arlen;
  reg [2:0] gp_arsize = 0;
  assign MAXIGP0ARSIZE = gp_arsize;
  reg [1:0] gp_arburst = 0;
  assign MAXIGP0ARBURST = gp_arburst;
  reg gp_arvalid = 0;
  assign MAXIGP0ARVALID = gp_arvalid;
  reg gp_rready = 0;
  assign MAXIGP0RREADY = gp_rready;
  wire gp_awready = MAXIGP0AWREADY;
  wire gp_wready = MAXIGP0WREADY;
  wire [11:0] gp_bid = MAXIGP0BID;
  wire [1:0] gp_bresp = MAXIGP0BRESP;
  wire gp_bvalid = MAXIGP0BVALID;
  wire gp_arready = MAXIGP0ARREADY;
  wire [11:0] gp_rid = MAXIGP0RID;
  wire [31:0] gp_rdata = MAXIGP0RDATA;
  wire [1:0] gp_rresp = MAXIGP0RRESP;
  wire gp_rlast = MAXIGP0RLAST;
  wire gp_rvalid = MAXIGP0RVALID;
  wire [2:0] acp_awid = SAXIACPAWID;
  wire [31:0] acp_awaddr = SAXIACPAWADDR;
  wire [7:0] acp_awlen = SAXIACPAWLEN;
  wire [2:0] acp_awsize = SAXIACPAWSIZE;
  wire [1:0] acp_awburst = SAXIACPAWBURST;
  wire acp_awlock = SAXIACPAWLOCK;
  wire [3:0] acp_awcache = SAXIACPAWCACHE;
  wire [2:0] acp_awprot = SAXIACPAWPROT;
  wire [4:0] acp_awuser = SAXIACPAWUSER;
  wire acp_awvalid = SAXIACPAWVALID;
  wire [2:0] acp_arid = SAXIACPARID;
  wire [31:0] acp_araddr = SAXIACPARADDR;
  wire [7:0] acp_arlen = SAXIACPARLEN;
  wire [2:0] acp_arsize = SAXIACPARSIZE;
  wire [1:0] acp_arburst = SAXIACPARBURST;
  wire acp_arlock = SAXIACPARLOCK;
  wire [3:0] acp_arcache = SAXIACPARCACHE;
  wire [2:0] acp_arprot = SAXIACPARPROT;
  wire [4:0] acp_aruser = SAXIACPARUSER;
  wire acp_arvalid = SAXIACPARVALID;
  wire [2:0] acp_wid = SAXIACPWID;
  wire [63:0] acp_wdata = SAXIACPWDATA;
  wire [7:0] acp_wstrb = SAXIACPWSTRB;
  wire acp_wlast = SAXIACPWLAST;
  wire acp_wvalid = SAXIACPWVALID;
  wire acp_bready = SAXIACPBREADY;
  wire acp_rready = SAXIACPRREADY;
  reg acp_awready = 0;
  assign SAXIACPAWREADY = acp_awready;
  reg acp_wready = 0;
  assign SAXIACPWREADY = acp_wready;
  reg [2:0] acp_bid = 0;
  assign SAXIACPBID = acp_bid;
  reg [1:0] acp_bresp = 0;
  assign SAXIACPBRESP = acp_bresp;
  reg acp_bvalid = 0;
  assign SAXIACPBVALID = acp_bvalid;
  reg acp_arready = 0;
  assign SAXIACPARREADY = acp_arready;
  reg [2:0] acp_rid = 0;
  assign SAXIACPRID = acp_rid;
  reg [63:0] acp_rdata = 0;
  assign SAXIACPRDATA = acp_rdata;
  reg [1:0] acp_rresp = 0;
  assign SAXIACPRRESP = acp_rresp;
  reg acp_rlast = 0;
  assign SAXIACPRLAST = acp_rlast;
  reg acp_rvalid = 0;
  assign SAXIACPRVALID = acp_rvalid;
endmodule

module any_engine (
    input wire ap_clk,
    input wire ap_rst_n,
    output reg interrupt,
    input wire [12:0] s_axi_control_AWADDR,
    input wire s_axi_control_AWVALID,
    input wire [31:0] s_axi_control_WDATA,
    input wire [3:0] s_axi_control_WSTRB,
    input wire s_axi_control_WVALID,
    input wire s_axi_control_BREADY,
    input wire [12:0] s_axi_control_ARADDR,
    input wire s_axi_control_ARVALID,
    input wire s_axi_control_RREADY,
    output reg s_axi_control_AWREADY,
    output reg s_axi_control_WREADY,
    output reg [1:0] s_axi_control_BRESP,
    output reg s_axi_control_BVALID,
    output reg s_axi_control_ARREADY,
    output reg [31:0] s_axi_control_RDATA,
    output reg [1:0] s_axi_control_RRESP,
    output reg s_axi_control_RVALID
);
  initial interrupt = 0;
endmodule
