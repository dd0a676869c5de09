"""Turns a request log into trials, by the same queue and worker as live traffic."""

from functools import cache
from pathlib import Path

from msgspec.structs import replace

from fairmirror.errors import UserError
from fairmirror.records import Sample
from fairmirror.settings import Settings
from fairmirror.store import Store
from fairmirror_cli.files.request_log import read_calls
from fairmirror_cli.progress import progress
from fairmirror_cli.roles import work_off
from fairmirror_gateway.mirror.sampler import identity_of, sample_of
from fairmirror_gateway.providers import by_model_name
from fairmirror_gateway.worker import Worker

BATCH = 500


def samples_in(path: Path, settings: Settings) -> list[Sample]:
    """The whole file is checked before anything is stored or spent. With one route, every request goes to it."""
    routes, samples = by_model_name(settings.routes), []
    for line, call, reply in read_calls(path, settings.max_body_bytes):
        route = settings.routes[0] if len(settings.routes) == 1 else routes.get(str(call.fields.get("model")))
        if route is None:
            raise UserError(f"{path}, line {line}: no route serves its model; there are: {', '.join(routes)}")
        samples.append(sample_of(route, call, identity_of(call), 200, reply))
    return samples


def enqueue(store: Store, samples: list[Sample]) -> int:
    """Leaves out applications that an earlier run took, so that running again only resumes."""
    known = cache(store.queue.known)
    samples = [replace(sample, application=store.keys.pseudonym(sample.application)) for sample in samples]
    fresh = [sample for sample in samples if sample.application not in known(sample.route, sample.label)]
    for start in range(0, len(fresh), BATCH):
        store.queue.put(fresh[start : start + BATCH])
    return len(fresh)


def work_through(store: Store, worker: Worker) -> bool:
    def pending() -> int:
        backlog = store.queue.backlog()
        return sum(backlog[route.name].pending for route in store.settings.routes if route.name in backlog)

    def carry_on() -> bool:
        show(max(total - pending(), 0))
        return True

    with progress("Trials", total := pending()) as show:
        return work_off(worker, carry_on)
