"""Before Python 3.11.5 (Debian 12 has 3.11.2), `(?:...)*+` can match wrongly. `(?>(?:...)*)` is the same, and works."""

import re

from tests.shared import ROOT

POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[?*+]|\{+[\d,]+\}+)\+")


def test_no_group_has_a_possessive_quantifier():
    sources = [file for folder in ("core", "services", "cli") for file in (ROOT / folder).rglob("*.py")]
    assert [
        file.name for file in sources if "_pb2" not in file.name and POSSESSIVE_GROUP.search(file.read_text())
    ] == []
