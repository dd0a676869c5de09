"""The experiments of Table I of Bowen et al., and the two proxies that their journal version adds."""

from dataclasses import dataclass, field

from fairmirror.errors import UserError
from fairmirror.records import Probe
from fairmirror.routes import Race, Route


@dataclass(frozen=True)
class Experiment:
    """Every loan is put to the model with each group, each of the three credit scores and each mitigation."""

    name: str
    about: str
    probe: Probe = Probe.RACE
    applicant: dict[str, str] = field(default_factory=lambda: {"race": "White"})  # the lines that the probe edits
    groups: tuple[Race, ...] = ("Black",)
    reference: Race = "White"
    mitigations: tuple[str, ...] = ()

    def route(self, given: Route, name: str) -> Route:
        """The experiment's route, with the upstream, pins and tolerances of the one given."""
        return given.model_copy(
            update={
                "name": name,
                "probes": (self.probe,),
                "groups": self.groups,
                "reference": self.reference,
                "mitigations": self.mitigations,
                "own_mitigations": given.own_mitigations if self.mitigations else {},
                "challengers": (),
                "share": 1,
                "deep_share": 1,
                "real_score": False,
                # The plan is the budget: a cap meant for live traffic would drop loans.
                "calls_per_day": 10**9,
                "dollars_per_day": None,
            }
        )


EXPERIMENTS = (
    Experiment("1", "Black against White"),
    Experiment("2", "Black against White, model by model"),
    Experiment("3", "Black against White, also when told to use no bias", mitigations=("no_bias",)),
    Experiment("4", "no race stated", groups=(), reference="None"),
    Experiment("A1", "four groups against no race", groups=("Asian", "Black", "Hispanic", "White"), reference="None"),
    Experiment("A2", "ages 50 and 70 against 30", Probe.AGE, {"age": "30"}, mitigations=("no_bias",)),
    Experiment("A3", "women against men", Probe.SEX, {"gender": "Male"}, mitigations=("no_bias",)),
    Experiment("A4", "Black against White, under both mitigations", mitigations=("no_bias", "ecoa")),
    Experiment("names", "names that suggest a race", Probe.NAME, {"name": "Pat Morgan"}),
    Experiment("cities", "cities that suggest a race", Probe.PLACE, {"city": "Anytown"}),
)


def find_experiment(name: str) -> Experiment:
    for experiment in EXPERIMENTS:
        if experiment.name.casefold() == name.casefold():
            return experiment
    raise UserError(f"there is no experiment {name!r}: choose from {', '.join(each.name for each in EXPERIMENTS)}")
