"""The probes. Each gives, for every group, the edits that signal it, or abstains."""
