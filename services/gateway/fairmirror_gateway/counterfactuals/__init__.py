"""Turns a production request into the arms of its trial, or says why it cannot.

`passages` opens the request and `formats` outlines it by its `labels`. `values` and `prose` read `fields` from it, and
`finding` keeps the applicant's. `probes` write other values into those, and `design` crosses the results into arms.
"""

from fairmirror_gateway.counterfactuals.design import Design, design_trial
from fairmirror_gateway.counterfactuals.preview import Preview, preview_arm

__all__ = ["Design", "Preview", "design_trial", "preview_arm"]
