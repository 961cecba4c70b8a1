"""Everything that a summary depends on but its call, checked and loaded before any work starts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from callgist.components.codes import Codebook, codebook_of
from callgist.components.customers import Customers, customers_by
from callgist.components.scorers import Scorer
from callgist.components.scorers.plain import PlainScorer
from callgist.errors import ModelError
from callgist.io.codes import read_codes
from callgist.io.columns import field_named
from callgist.io.rules import Rule, read_rules
from callgist.model.model import Model
from callgist.schema.calls import Call
from callgist.settings import Masking, Method, Summarizing

_NEEDS = {"cshmm": ("domains", "calls from two or more domains"), "intent": ("intent", "calls with reason marks")}


@dataclass(frozen=True)
class Plan:
    settings: Summarizing = Summarizing()
    trained: Model | None = None  # None is the bundled model, which need not be sent to a worker
    rules: tuple[Rule, ...] = ()
    codebook: Codebook | None = None
    customers: Customers | None = None
    threads: int = 1  # that the network may use for one batch

    @property
    def model(self) -> Model:
        return self.trained or Model.bundled()

    @property
    def masking(self) -> Masking:
        """The customer's field is masked too, since its pseudonym stands for it."""
        masking, field = self.settings.masking, self.settings.customer
        return replace(masking, mask_fields=(*masking.mask_fields, field.rpartition(".")[2])) if field else masking

    def with_settings(self, settings: Summarizing) -> "Plan":
        """Return the plan with another method or budget."""
        if not allows(self.model, settings.method):
            raise ModelError(
                f"This model cannot run {settings.method}. Train it on {_NEEDS[settings.method][1]}, "
                "or choose another method."
            )
        return replace(self, settings=settings)

    def note_missing_fields(self, calls: Sequence[Call], notes: set[str] | None) -> None:
        """Say so if no call has the customer's field, which is then probably misspelled."""
        field = self.settings.customer
        if field and notes is not None and all(field_named(call.metadata, field) is None for call in calls):
            notes.add(f"Some calls have no field called {field!r}, so their customer is null.")


def plan_for(settings: Summarizing, model: Model | None = None) -> Plan:
    """Read the files that the settings name."""
    return Plan(
        trained=model,
        customers=customers_by(settings.customer) if settings.customer else None,
        rules=read_rules(settings.rules) if settings.rules else (),
        codebook=codebook_of(read_codes(settings.codes)) if settings.codes else None,
    ).with_settings(settings)


def allows(model: Model, method: Method) -> bool:
    """Whether the model has the part that a method needs."""
    return method not in _NEEDS or getattr(model, _NEEDS[method][0]) is not None


def uses_network(model: Model, method: Method) -> bool:
    """Whether the call network scores the lines."""
    return method == "auto" and model.network is not None


def scorer_for(model: Model, method: Method) -> Scorer:
    """Return what gives a method its scores, status and flags."""
    return (model.network if uses_network(model, method) else model.scorer) or PlainScorer()
