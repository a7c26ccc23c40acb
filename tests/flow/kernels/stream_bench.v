// Resets the second engine while a sum waits, and prints its ports' handshakes at each stage.
module bench;
  reg clk = 0, rst_n = 0, offering = 0;
  wire lengths_ready, blocks_ready, sums_valid;

  tally under_test (
      .ap_clk(clk), .ap_rst_n(rst_n),
      .lengths_TDATA(8'd1), .lengths_TVALID(offering), .lengths_TREADY(lengths_ready),
      .blocks_TDATA(128'd7), .blocks_TVALID(offering), .blocks_TREADY(blocks_ready),
      .sums_TDATA(), .sums_TVALID(sums_valid), .sums_TREADY(1'b0)
  );

  always #1 clk = ~clk;

  task after(input integer clocks);
    begin
      repeat (clocks) @(negedge clk);
      $display("%b%b%b", lengths_ready, blocks_ready, sums_valid);
    end
  endtask

  initial begin
    after(2);
    {rst_n, offering} = 2'b11;
    after(20);
    {rst_n, offering} = 2'b00;
    after(1);
    rst_n = 1;
    after(3);
    $finish;
  end
endmodule
