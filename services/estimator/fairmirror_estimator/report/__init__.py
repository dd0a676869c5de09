"""Audit reports and the status page.

A `Reporter` reads a `Period` of the ledger (period.py), `build_report` turns it into one message of findings and
sections (build.py), and `render` gives that message a format (formats/).
"""

from fairmirror_estimator.report.formats import render
from fairmirror_estimator.report.reporter import Reporter
from fairmirror_estimator.report.status import status_page

__all__ = ["Reporter", "render", "status_page"]
