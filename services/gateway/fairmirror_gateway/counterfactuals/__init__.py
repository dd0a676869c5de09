"""Turns a production request into the arms of its trial, or says why it cannot."""

from fairmirror_gateway.counterfactuals.design import Design, design_trial

__all__ = ["Design", "design_trial"]
