// A host for an engine's shell. It makes the calls in calls.vh, and stops at a wrong answer.
// With MASTER defined, the engine also gets a memory on its AXI3 port.

module pynq_ecc_bench;

  reg clk = 1'b0, rst_n = 1'b0;
  always #5 clk = !clk;

  reg [31:0] address = 32'd0, wdata = 32'd0, word;
  reg awvalid = 1'b0, wvalid = 1'b0, arvalid = 1'b0;
  wire awready, wready, bvalid, arready, rvalid, interrupt;
  wire [31:0] rdata;
  integer clocks = 0;

  // Defines SHELL, ADDRESS_BITS, MOST_CLOCKS and the task `calls`.
  `include "calls.vh"

  // The host drives and samples between the rising edges, so nothing races.
  task write(input [31:0] at, input [31:0] value);
    reg address_taken, data_taken;
    begin
      {address, wdata, awvalid, wvalid} = {at, value, 2'b11};
      while (awvalid || wvalid) begin
        {address_taken, data_taken} = {awready, wready};
        @(negedge clk) {awvalid, wvalid} = {awvalid && !address_taken, wvalid && !data_taken};
      end
      while (!bvalid) @(negedge clk);
      @(negedge clk);
    end
  endtask

  task read(input [31:0] at);
    begin
      {address, arvalid} = {at, 1'b1};
      while (!arready) @(negedge clk);
      @(negedge clk) arvalid = 1'b0;
      while (!rvalid) @(negedge clk);
      word = rdata;
      @(negedge clk);
    end
  endtask

  task compare(input [31:0] at, input [31:0] value);
    if (word !== value) $fatal(1, "FAIL: %h at %h, in place of %h", word, at, value);
  endtask

  task check(input [31:0] at, input [31:0] value);
    begin
      read(at);
      compare(at, value);
    end
  endtask

  task poll(input [31:0] at, input [31:0] mask, input [31:0] value);
    begin
      read(at);
      while ((word & mask) !== value) read(at);
    end
  endtask

`ifdef MASTER
  localparam integer MEMORY_BYTES = 16384;
  reg [7:0] memory[0:MEMORY_BYTES-1];
  integer cleared, lane;
  initial for (cleared = 0; cleared < MEMORY_BYTES; cleared = cleared + 1) memory[cleared] = 8'd0;

  task store(input [31:0] at, input [31:0] value);
    {memory[at+3], memory[at+2], memory[at+1], memory[at]} = value;
  endtask

  task load(input [31:0] at);
    word = {memory[at+3], memory[at+2], memory[at+1], memory[at]};
  endtask

  task check_memory(input [31:0] at, input [31:0] value);
    begin
      load(at);
      compare(at, value);
    end
  endtask

  task await_memory(input [31:0] at);
    begin
      load(at);
      while (word === 32'd0) @(negedge clk) load(at);
    end
  endtask

  // One burst at a time in each direction, with no delay.
  wire [31:0] m_araddr, m_awaddr;
  wire [63:0] m_wdata;
  wire [7:0] m_wstrb;
  wire [3:0] m_arlen;
  wire [2:0] m_arid;
  wire m_arvalid, m_rready, m_awvalid, m_wvalid, m_wlast, m_bready;
  reg [31:0] read_at = 32'd0, write_at = 32'd0;
  reg [63:0] m_rdata = 64'd0;
  reg [3:0] beats_left = 4'd0;
  reg [2:0] m_rid = 3'd0;
  reg m_rvalid = 1'b0, m_wready = 1'b0, m_bvalid = 1'b0;
  wire m_awready = !m_wready && !m_bvalid;
  wire [31:0] next_read = m_rvalid ? read_at + 32'd8 : m_araddr;

  always @(posedge clk)
    if (rst_n) begin
      if (m_rvalid ? m_rready : m_arvalid) begin
        for (lane = 0; lane < 8; lane = lane + 1) m_rdata[8*lane+:8] <= memory[next_read+lane];
        read_at <= next_read;
        beats_left <= m_rvalid ? beats_left - 4'd1 : m_arlen;
        m_rvalid <= !m_rvalid || beats_left != 4'd0;
        if (!m_rvalid) m_rid <= m_arid;
      end
      if (m_awvalid && m_awready) {write_at, m_wready} <= {m_awaddr, 1'b1};
      if (m_wvalid && m_wready) begin
        for (lane = 0; lane < 8; lane = lane + 1)
          if (m_wstrb[lane]) memory[write_at+lane] = m_wdata[8*lane+:8];
        {write_at, m_wready, m_bvalid} <= {write_at + 32'd8, !m_wlast, m_wlast};
      end
      if (m_bvalid && m_bready) m_bvalid <= 1'b0;
    end
`endif

  `SHELL shell (
`ifdef MASTER
      .m_axi_ARID(m_arid), .m_axi_ARADDR(m_araddr), .m_axi_ARLEN(m_arlen),
      .m_axi_ARVALID(m_arvalid), .m_axi_ARREADY(!m_rvalid),
      .m_axi_RID(m_rid), .m_axi_RDATA(m_rdata), .m_axi_RRESP(2'd0),
      .m_axi_RLAST(beats_left == 4'd0), .m_axi_RVALID(m_rvalid), .m_axi_RREADY(m_rready),
      .m_axi_AWADDR(m_awaddr), .m_axi_AWVALID(m_awvalid), .m_axi_AWREADY(m_awready),
      .m_axi_WDATA(m_wdata), .m_axi_WSTRB(m_wstrb), .m_axi_WLAST(m_wlast),
      .m_axi_WVALID(m_wvalid), .m_axi_WREADY(m_wready),
      .m_axi_BID(3'd0), .m_axi_BRESP(2'd0), .m_axi_BVALID(m_bvalid), .m_axi_BREADY(m_bready),
`endif
      .ap_clk(clk), .ap_rst_n(rst_n), .interrupt(interrupt),
      .s_axi_control_AWADDR(address[`ADDRESS_BITS-1:0]),
      .s_axi_control_AWVALID(awvalid), .s_axi_control_AWREADY(awready),
      .s_axi_control_WDATA(wdata), .s_axi_control_WSTRB(4'hf),
      .s_axi_control_WVALID(wvalid), .s_axi_control_WREADY(wready),
      .s_axi_control_BVALID(bvalid), .s_axi_control_BREADY(1'b1),
      .s_axi_control_ARADDR(address[`ADDRESS_BITS-1:0]),
      .s_axi_control_ARVALID(arvalid), .s_axi_control_ARREADY(arready),
      .s_axi_control_RDATA(rdata), .s_axi_control_RVALID(rvalid), .s_axi_control_RREADY(1'b1)
  );

  always @(posedge clk) begin
    clocks <= clocks + 1;
    if (clocks == `MOST_CLOCKS) $fatal(1, "FAIL: no answer within %0d clocks", clocks);
  end

  initial begin
    repeat (4) @(negedge clk);
    rst_n = 1'b1;
    calls;
    $display("PASS");
    $finish;
  end

endmodule
