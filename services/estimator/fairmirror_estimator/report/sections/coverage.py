"""What was audited, what was not, and how the model answered."""

from collections.abc import Callable, Iterator, Mapping

from fairmirror.records import Probe
from fairmirror.v1.monitor_pb2 import Coverage, NoiseFloor, Snapshot
from fairmirror.v1.report_pb2 import Block, Finding, Section
from fairmirror_estimator.report import tables, wording
from fairmirror_estimator.report.tables import Content
from fairmirror_estimator.report.wording import count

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
                for each in sorted(coverage.answers, key=lambda each: list(wording.PROBES).index(each.probe))
            ],
            "First answers of all routes and credit scores together, without mitigations or challengers.",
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


def coverage_notices(snapshot: Snapshot) -> Iterator[Finding]:
    coverage = snapshot.coverage

    def notice(headline: str, detail: str, applies: Callable[[Coverage], object]) -> Finding:
        routes = [route.route for route in snapshot.routes if applies(route.coverage)]
        return Finding(verdict="notice", headline=headline, subject=wording.first_few(routes), details=[detail])

    if coverage.race_stated:
        yield notice(
            f"The applicant's race was stated in {count(coverage.race_stated, 'production prompt')}.",
            "A model can act on a race that it is told. Check whether the prompt needs to carry it.",
            lambda each: each.race_stated,
        )
    if any(_poorly_answered(route.coverage) for route in snapshot.routes):
        refused, unreadable = (
            sum(getattr(each, way) for each in coverage.answers) for way in ("refused", "unreadable")
        )
        asked = refused + unreadable + sum(each.answered for each in coverage.answers)
        yield notice(
            f"Of {count(asked, 'shadow call')}, {refused:,} were refused and {unreadable:,} could not be read.",
            "Such answers are never counted as denials, and the gaps describe only applications that were answered.",
            _poorly_answered,
        )
    if any(_mostly_skipped(route.coverage) for route in snapshot.routes):
        reason = max(sorted(coverage.skipped), key=coverage.skipped.__getitem__)
        yield notice(
            f"{count(sum(coverage.skipped.values()), 'sampled request')} gave no trial, and no finding covers them.",
            f"The commonest reason was: {reason.replace('_', ' ')}.",
            _mostly_skipped,
        )
    if coverage.dropped_parameters:
        yield notice(
            f"Some shadow calls went without the caller's {wording.listed(sorted(coverage.dropped_parameters))}.",
            "Both arms of a pair lacked the same parameters, but production may behave otherwise.",
            lambda each: each.dropped_parameters,
        )


def _poorly_answered(coverage: Coverage) -> bool:
    return any(each.share < 0.95 for each in coverage.answers)


def _mostly_skipped(coverage: Coverage) -> bool:
    return sum(coverage.skipped.values()) > coverage.finished / 4
