"""The one error that is meant for people."""


class UserError(Exception):
    """A fault that the user can mend. The message names the cause and the fix, and holds no applicant's text."""
