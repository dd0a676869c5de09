"""The call path, and the worker that makes shadow calls beside it."""
