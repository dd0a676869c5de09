"""Finding things in a report."""


def section(report, name):
    return next((each for each in report.sections if each.name == name), None)


def table(report, title):
    """The first table whose title holds these words, as a dictionary of cells for each row."""
    found = next(block.table for each in report.sections for block in each.blocks if title in block.table.title)
    return [dict(zip(found.columns, row.cells, strict=True)) for row in found.rows]


def gap(report, outcome, probe="race"):
    (found,) = (each for each in report.gaps if (each.outcome, each.probe) == (outcome, probe))
    return found


def finding(report, words):
    """The first finding whose headline holds these words, as its verdict and all of its text."""
    found = next(each for each in report.findings if words in each.headline)
    return found.verdict, " ".join([found.headline, *found.details])
