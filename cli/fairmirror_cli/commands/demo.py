"""`fairmirror demo`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from fairmirror_cli.commands.underwriter import Biases
from fairmirror_cli.options import Format, FormatOption

app = typer.Typer()

APPLICATIONS = 1000
WATCHED_APPLICATIONS = 50_000


@app.command(rich_help_panel="Run")
def demo(
    hmda: Annotated[Path | None, Option(help="Take the loans from this HMDA file; otherwise they are drawn.")] = None,
    biases: Biases = None,
    applications: Annotated[
        int | None, Option(min=1, max=50_000, help="How many to send.", show_default="1000, or 50000 with --watch")
    ] = None,
    watch: Annotated[bool, Option("--watch", help="Keep running, and let the bias begin part-way.")] = False,
    bias_after: Annotated[float, Option(min=0, help="With --watch, the seconds before it begins.")] = 30,
    seed: Annotated[int, Option(min=0, max=2**32, help="Another seed gives other applications.")] = 0,
    out: Annotated[Path, Option(help="The report: .html, .pdf, .json or .txt.")] = Path("fairmirror-demo.html"),
    output: FormatOption = Format.TEXT,
) -> None:
    """Run the whole stack against a simulated underwriter with a planted bias. It needs no key and no network."""
    from fairmirror.records import Probe
    from fairmirror_cli.demo import run, traffic
    from fairmirror_cli.demo.comparison import planted_and_found
    from fairmirror_cli.demo.stack import running_stack
    from fairmirror_cli.files.hmda_sample import sample_loans
    from fairmirror_cli.files.reports import check_destination, print_report, save_report
    from fairmirror_cli.progress import note
    from fairmirror_cli.simulation.applications import draw_loans
    from fairmirror_cli.simulation.behaviour import NO_GAP, planted

    biases = biases or ["race"]
    gaps = {signal: gap for signal, gap in planted(biases).items() if gap != NO_GAP}
    check_destination(out)
    wanted = applications or (WATCHED_APPLICATIONS if watch else APPLICATIONS)
    loans = sample_loans(hmda, wanted, seed)[0] if hmda else draw_loans(wanted, seed)
    note(f"{len(loans):,} applications, {f'with loans from {hmda}' if hmda else 'drawn at random'}.")

    # Prompts state a race only where it is what is tested, so that a bias by proxy is seen to be caught without one.
    signals = {"name", *(gaps or ["race"])}
    probes = [probe for probe in Probe if probe in signals or probe in (Probe.RACE, Probe.RACE_ADDED)]
    flags = [*(f"--bias={bias}" for bias in biases), f"--seed={seed}", f"--bias-after-seconds={bias_after * watch}"]
    requests = traffic.requests(loans, signals, seed)
    note("Starting a simulated underwriter, a gateway, a worker and an estimator.")
    with running_stack(flags, probes) as stack:
        if watch:
            run.watch(stack, requests, has_bias=bool(gaps))
        else:
            run.send_all(stack, list(requests))
        note("Fetching the report over gRPC.")
        report = run.fetch_report(stack)
    save_report(report, out)
    fields = {"planted": {signal: gap._asdict() for signal, gap in gaps.items()}, "report_file": str(out)}
    print_report(report, output, fields)
    if output is Format.TEXT and not watch:
        print(f"\n{planted_and_found(gaps, report)}\n", flush=True)
    note(f"The full report is in {out}")
