"""Web pages that need no other file and run no script."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from fairmirror.v1.report_pb2 import Report
from fairmirror_estimator.report import wording
from fairmirror_estimator.report.formats.charts import chart_uri
from fairmirror_estimator.report.tables import numeric_columns

pages = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: wording.visible(value) if type(value) is str else value,
)
pages.globals |= {"wording": wording, "chart_uri": chart_uri, "numeric_columns": numeric_columns}


def as_html(report: Report) -> str:
    return pages.get_template("report.html").render(report=report)
