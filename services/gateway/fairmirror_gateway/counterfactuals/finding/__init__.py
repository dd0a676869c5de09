"""Finds the applicant among the entries and the prose of a request."""
