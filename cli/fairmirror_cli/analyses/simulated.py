"""What each method makes of Brown and Simpson's simulated lenders."""

from fairmirror.v1.report_pb2 import Block
from fairmirror_cli.analyses import observed
from fairmirror_cli.analyses.output import estimate_cells
from fairmirror_estimator.observation.simulations import MINORITY_CUTOFF, Simulation
from fairmirror_estimator.report.tables import Content, coefficient, number, share, table


def as_json(simulations: list[Simulation]) -> dict[str, object]:
    return {
        "simulated": True,
        "simulations": [
            {"reference_cutoff": each.reference_cutoff, "minority_cutoff": MINORITY_CUTOFF}
            | {"cutoff_gap": each.cutoff_gap, **observed.as_json(each.observation)}
            for each in simulations
        ],
    }


def as_blocks(simulations: list[Simulation]) -> list[Block]:
    def column(simulation: Simulation) -> dict[str, Content]:
        found = simulation.observation
        (reference, minority), (comparison,) = found.rates, found.comparisons
        return {
            "Cutoff, non-minority": simulation.reference_cutoff,
            "Cutoff, minority": MINORITY_CUTOFF,
            "Denied, non-minority": share(1 - reference.approval_rate),
            "Denied, minority": share(1 - minority.approval_rate),
            "Table 3: mean NSCORE of the approved, non-minority": share(reference.risk_of_approved),
            "Table 3: mean NSCORE of the approved, minority": share(minority.risk_of_approved),
            "Table 4: reverse regression, ACTION": coefficient(found.reverse_denial),
            "Table 4: reverse regression, RACE": coefficient(comparison.reverse),
            "Table 4: a*": number(comparison.a_star, ".3f"),
            "Table 4: logit, p of RACE": estimate_cells(comparison.log_odds)["p"],
            "Gap in cutoffs that the logit finds": number(simulation.cutoff_gap, "z.2f"),
        }

    columns = list(map(column, simulations))
    return [
        table(
            "SIMULATED: Brown and Simpson's three lenders, who approve a chance of default (NSCORE) up to a cutoff",
            ["", "No discrimination", "Slight", "Significant"],
            [(name, *(each[name] for each in columns)) for name in columns[0]],
            observed.FIRTH,
        ),
        *observed.warnings(),
    ]
