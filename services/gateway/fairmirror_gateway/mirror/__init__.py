"""Choosing the calls to audit, and getting them into the store without holding up production."""
