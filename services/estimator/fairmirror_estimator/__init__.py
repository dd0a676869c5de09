"""From finished trials to verdicts, metrics, alerts and reports."""
