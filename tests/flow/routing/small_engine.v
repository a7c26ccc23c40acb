// One of each thing that routing treats specially, behind the ports of a shell. It computes nothing
// of use. With SLOW, a path passes through three DSP slices that have no registers.

module small_engine (
    input wire ap_clk,
    input wire ap_rst_n,
    output reg interrupt,
    input wire [12:0] s_axi_control_AWADDR,
    input wire s_axi_control_AWVALID,
    output wire s_axi_control_AWREADY,
    input wire [31:0] s_axi_control_WDATA,
    input wire [3:0] s_axi_control_WSTRB,
    input wire s_axi_control_WVALID,
    output wire s_axi_control_WREADY,
    output wire [1:0] s_axi_control_BRESP,
    output reg s_axi_control_BVALID,
    input wire s_axi_control_BREADY,
    input wire [12:0] s_axi_control_ARADDR,
    input wire s_axi_control_ARVALID,
    output wire s_axi_control_ARREADY,
    output reg [31:0] s_axi_control_RDATA,
    output wire [1:0] s_axi_control_RRESP,
    output reg s_axi_control_RVALID,
    input wire s_axi_control_RREADY
);
  assign {s_axi_control_AWREADY, s_axi_control_WREADY, s_axi_control_ARREADY} = 3'b111;
  assign {s_axi_control_BRESP, s_axi_control_RRESP} = 4'd0;

  reg [15:0] a, b, product;
  reg [31:0] pipelined;
  reg [8:0] odd[0:4095], odd_word;
  (* ram_style = "block" *) reg [31:0] wide[0:511];
  reg [31:0] wide_word;
  (* ram_style = "distributed" *) reg [5:0] few[0:31];
  (* ram_style = "distributed" *) reg thin[0:63];
  integer at;
  initial for (at = 0; at < 64; at = at + 1) odd[at] = 9'd7 * at + 9'd256;

`ifdef SLOW
  wire [15:0] first = a * b, second = first * a, chained = second * b;
`else
  wire [15:0] chained = a + b;
`endif

  always @(posedge ap_clk) begin
    s_axi_control_BVALID <= ap_rst_n && s_axi_control_WVALID;
    s_axi_control_RVALID <= ap_rst_n && s_axi_control_ARVALID;
    if (s_axi_control_WVALID) begin
      {a, b} <= s_axi_control_WDATA;
      wide[s_axi_control_AWADDR[10:2]] <= s_axi_control_WDATA;
      few[s_axi_control_AWADDR[6:2]] <= s_axi_control_WDATA[5:0];
      thin[s_axi_control_AWADDR[7:2]] <= s_axi_control_WDATA[0];
    end
    product <= chained ^ b;
    pipelined <= a * b;
    odd_word <= odd[s_axi_control_ARADDR[11:0]];
    wide_word <= wide[s_axi_control_ARADDR[10:2]];
    s_axi_control_RDATA <= pipelined ^ wide_word ^ {odd_word, few[a[4:0]], product};
    interrupt <= thin[a[5:0]] ^ thin[s_axi_control_AWADDR[7:2]];
  end
endmodule
