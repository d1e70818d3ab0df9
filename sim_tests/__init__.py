"""cocotb benches, their runner, and pin-level models of the parts around the chip."""
