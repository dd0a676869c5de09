"""Finds fields in running text, where only the sentence says what a word means and whom it is about."""
