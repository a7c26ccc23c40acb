"""Size a design with Yosys."""
