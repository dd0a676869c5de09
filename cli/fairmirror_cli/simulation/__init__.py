"""A simulated underwriter and drawn applications, for the demo, the tests and the benchmarks."""
