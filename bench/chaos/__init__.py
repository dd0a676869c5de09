"""Drills: the real processes under steady load, while things go wrong around them."""
