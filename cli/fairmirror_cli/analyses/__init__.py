"""Statistics on a user's own table: from its text to the estimator, and from the results to the terminal."""
