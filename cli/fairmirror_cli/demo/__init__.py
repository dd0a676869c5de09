"""The whole stack against the simulated underwriter."""
