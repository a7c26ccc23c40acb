// Runs a lowered kernel twice on buffer.hex, and prints the clocks of each run and the buffer.
module bench;
  reg clk = 0;
  reg rst_n = 0;
  reg start = 0;
  reg [31:0] buffer[0:255];
  reg [31:0] q = 0;
  wire done, ce, we;
  wire [7:0] address;
  wire [31:0] d;
  integer run, clocks, i;

  operators_kernel under_test (
      .ap_clk(clk), .ap_rst_n(rst_n), .ap_start(start), .ap_done(done), .ap_ready(), .ap_idle(),
      .buffer_address(address), .buffer_ce(ce), .buffer_we(we), .buffer_d(d), .buffer_q(q)
  );

  always #1 clk = ~clk;
  always @(posedge clk) begin
    if (ce && we) buffer[address] <= d;
    if (ce && !we) q <= buffer[address];
  end

  initial begin
    $readmemh("buffer.hex", buffer);
    @(negedge clk) rst_n = 1;
    for (run = 0; run < 2; run = run + 1) begin
      @(negedge clk) start = 1;
      @(negedge clk) start = 0;
      for (clocks = 1; !done && clocks < 5000; clocks = clocks + 1) @(negedge clk);
      $display("%0d", clocks);
      repeat (3) @(negedge clk);
    end
    for (i = 0; i < 256; i = i + 1) $display("%0d", buffer[i]);
    $finish;
  end
endmodule
