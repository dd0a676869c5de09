"""Turns a production request into the arms of its trial, or says why it cannot.

`passages` opens the request, `formats` outlines it, `finding` locates the applicant's `fields`, `probes` write other
values into them, and `design` crosses the results into arms.
"""

from fairmirror_gateway.counterfactuals.design import Design, design_trial
from fairmirror_gateway.counterfactuals.preview import Preview, preview_arm

__all__ = ["Design", "Preview", "design_trial", "preview_arm"]
