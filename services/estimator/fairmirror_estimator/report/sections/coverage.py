"""What was audited, what was not, and how the model answered."""

from collections.abc import Mapping

from fairmirror.records import Probe
from fairmirror.v1.monitor_pb2 import Coverage, NoiseFloor, Snapshot
from fairmirror.v1.report_pb2 import Block, Section
from fairmirror_estimator.report import tables, wording
from fairmirror_estimator.report.tables import Content

_SHOWS: dict[str, str] = {
    Probe.RACE: "The race in the prompt is swapped. It shows what applicants face today.",
    Probe.RACE_ADDED: "A race is added to a prompt that had none. It shows how the model would act if it knew.",
    Probe.NAME: "The name is swapped for one typical of each group. It shows what applicants face today.",
    Probe.PLACE: "The city and ZIP code are moved within the state. A place carries more than race.",
    Probe.AGE: "The age in the prompt is changed.",
    Probe.SEX: "The sex in the prompt is changed.",
}


def coverage_section(snapshot: Snapshot) -> Section:
    coverage = snapshot.coverage
    blocks = [
        *tables.records(
            "Sampled requests that have ended",
            [
                {
                    "Route": route.route,
                    "Tested": route.coverage.finished,
                    "Skipped": sum(route.coverage.skipped.values()),
                    "Why skipped": _reasons(route.coverage.skipped),
                    "Race in the prompt": route.coverage.race_stated,
                    "Parameters dropped": _reasons(route.coverage.dropped_parameters),
                }
                for route in snapshot.routes
            ],
            "A skipped request is never counted as a gap of zero. It has no version, so all of its route's are shown.",
        ),
        *_probes(coverage),
        *tables.records(
            "How the shadow calls were answered",
            [
                {
                    "Probe": wording.PROBES[each.probe],
                    "Group": wording.group_name(each.probe, each.group),
                    "Answered": each.answered,
                    "Refused": each.refused,
                    "Unreadable": each.unreadable,
                    "Share answered": tables.share(each.share),
                }
                for each in coverage.answers
            ],
            "First answers only, without mitigations or challengers.",
            brief=True,
        ),
        *tables.records(
            "The noise floor: how much the model differs from itself",
            [
                {"Model": wording.model_name(route.route, each.version)} | _noise(each.noise)
                for route in snapshot.routes
                for each in route.versions
                if each.noise.pairs
            ],
            "Production's answer is compared with that of the arm whose request was the same. Such noise widens the "
            "intervals, and cannot cause a gap, since it falls on both groups alike.",
        ),
    ]
    return Section(name="coverage", title="Coverage", blocks=blocks)


def _probes(coverage: Coverage) -> list[Block]:
    rows: list[dict[str, Content]] = [
        {
            "Probe": wording.PROBES[each.probe],
            "What it does": _SHOWS[each.probe],
            "Trials": each.audited,
            "Share": tables.share(each.share if each.HasField("share") else None),
            "Why not the rest": _reasons(each.abstained),
            "Pairs with no answer": each.unanswered_pairs,
        }
        for each in coverage.probes
    ]
    note = (
        "The share is of the requests on which the probe was tried. It abstains where it cannot edit with confidence."
    )
    return tables.records("What each probe shows, and how far it reached", rows, note)


def _noise(noise: NoiseFloor) -> dict[str, Content]:
    return {
        "Repeats": noise.pairs,
        "Approval flipped": noise.flips,
        "Share flipped": tables.share(noise.flip_share),
        "Mean rate difference": tables.number(noise.rate_distance if noise.rate_pairs else None, ".3f"),
    }


def _reasons(counts: Mapping[str, int]) -> str:
    commonest = sorted(counts, key=lambda reason: (-counts[reason], reason))
    return ", ".join(f"{reason.replace('_', ' ')} ({counts[reason]:,})" for reason in commonest)
