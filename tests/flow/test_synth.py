"""The size and delay check can fail."""

from flow.support.engine import Budget
from flow.synthesis.yosys import synthesise

ADDER = """
module adder (input clk, input [383:0] a, input [383:0] b, output reg [384:0] sum);
  reg [383:0] x, y;
  always @(posedge clk) {x, y, sum} <= {a, b, {1'b0, x} + y};
endmodule
"""


def test_an_unsplit_adder_is_too_slow_and_too_large_for_a_small_budget(tmp_path):
    (tmp_path / "adder.v").write_text(ADDER)
    estimate = synthesise([tmp_path / "adder.v"], "adder", tmp_path / "work")
    assert (estimate.lut, estimate.ff, estimate.dsp, estimate.bram36) == (384, 3 * 384 + 1, 0, 0)
    assert 11 < estimate.logic_ns < 13
    assert [line.split()[0] for line in estimate.over(Budget())] == ["logic_ns"]
    assert [line.split()[0] for line in estimate.over(Budget(lut=383, logic_ns=13))] == ["lut"]
