"""Audit reports and the status page.

A `Reporter` (reporter.py) reads a `Period` of the ledger (period.py), `build_report` turns it into one message of
findings and sections (build.py), and `render` gives that message a format (formats/).
"""
