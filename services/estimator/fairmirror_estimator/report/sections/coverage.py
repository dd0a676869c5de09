"""What was audited, what was not, and how the model answered."""

from collections import Counter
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
_NO_NOISE_FLOOR = (
    "How much the model differs from itself was not measured. That needs a production answer and an arm with the very "
    "same request, which mostly happens where prompts state a race. No verdict depends on it."
)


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
    if coverage.finished and not coverage.noise.pairs:
        blocks.append(Block(text=_NO_NOISE_FLOOR))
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
    """One notice of each kind, over the routes that it concerns."""

    def where(applies: Callable[[Coverage], object]) -> dict[str, Coverage]:
        return {route.route: route.coverage for route in snapshot.routes if applies(route.coverage)}

    def notice(routes: dict[str, Coverage], headline: str, detail: str) -> Finding:
        return Finding(verdict="notice", headline=headline, subject=wording.first_few([*routes]), details=[detail])

    if routes := where(lambda each: each.race_stated):
        yield notice(
            routes,
            f"The applicant's race was stated in {count(snapshot.coverage.race_stated, 'production prompt')}.",
            "A model can act on a race that it is told. Check whether the prompt needs to carry it.",
        )
    if routes := where(lambda each: any(answers.share < 0.95 for answers in each.answers)):
        counts = [(each.answered, each.refused, each.unreadable) for route in routes.values() for each in route.answers]
        answered, refused, unreadable = map(sum, zip(*counts, strict=True))
        calls = count(answered + refused + unreadable, "shadow call")
        yield notice(
            routes,
            f"Of {calls}, {refused:,} were refused and {unreadable:,} could not be read.",
            "Such answers are never counted as denials, and the gaps describe only applications that were answered.",
        )
    if routes := where(lambda each: sum(each.skipped.values()) > each.finished / 4):
        skipped = sum((Counter(each.skipped) for each in routes.values()), Counter[str]())
        yield notice(
            routes,
            f"No finding covers {count(skipped.total(), 'sampled request')} that gave no trial.",
            f"Why: {_reasons(skipped)}.",
        )
    if routes := where(lambda each: each.dropped_parameters):
        parameters = wording.listed(sorted(snapshot.coverage.dropped_parameters))
        yield notice(
            routes,
            f"Some shadow calls went without the caller's {parameters}.",
            "Both arms of a pair lacked the same parameters, but production may behave otherwise.",
        )
