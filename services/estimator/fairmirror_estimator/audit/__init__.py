"""What auditors ask for: the `Desk` does it, and rpc.py puts that behind AuditService."""
