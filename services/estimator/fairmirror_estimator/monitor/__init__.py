"""Verdicts that hold however often they are read: a pure fold over the ledger. docs/monitoring.md has the method."""

from fairmirror_estimator.monitor.fold import Monitor

__all__ = ["Monitor"]
