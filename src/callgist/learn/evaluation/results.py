"""What `evaluate` returns, and how it prints."""

from typing import Any

import msgspec

from callgist.errors import require
from callgist.learn.evaluation.statistics import Score
from callgist.schema.names import FLAGS
from callgist.schema.summaries import Summary, printable

METRICS = {
    "reason": "Reason right",
    "reason_mrr": "Reason MRR",
    "reason_top1": "Reason top-1",
    "no_reason": "No reason, found so",
    "content_precision": "Content precision",
    "content_recall": "Content recall",
    "content_f": "Content F",
    "rouge1": "ROUGE-1",
    "rouge2": "ROUGE-2",
    "rougeL": "ROUGE-L",
    "outcome_precision": "Outcome precision",
    "outcome_recall": "Outcome recall",
    "outcome_found": "Outcome found",
    "follow_up_precision": "Follow-up precision",
    "follow_up_recall": "Follow-up recall",
    "follow_up_found": "Follow-up found",
    "status": "Status right",
    "status_when_sure": "Status, if 90% sure",
    "flags_f": "Flags F",
    **{f"{name}_f": f"  {name}" for name in FLAGS},
    "code": "Code right",
    "span_f": "Marked characters F",
    "domain_accuracy": "Domain accuracy",
    "compression": "Compression rate",
}
COMPARED = ("reason_mrr", "reason_top1", "content_f", "rouge1", "rouge2", "rougeL", "span_f")
BEFORE = "before"  # `auto`, with the model that a trained one is compared with
_COLUMNS = ("auto", BEFORE, "fast", "cshmm", "intent", "lead", "tf", "dd")


class Miss(msgspec.Struct):
    """A call on which `auto` did badly, beside what was marked."""

    score: float
    summary: Summary
    marked: dict[str, list[str]]


class Evaluation(msgspec.Struct):
    """Scores by method and metric. "tf@cshmm" is `tf` at the length of `cshmm`; plain "tf" is at `auto`'s."""

    calls: int
    trained_on: int  # how many of them the model had seen
    methods: dict[str, dict[str, Score]]
    worst: list[Miss]
    notes: list[str]

    def to_frame(self) -> Any:
        """Return a pandas data frame with one row for each method and metric."""
        rows = [
            {"method": method, "metric": metric, **msgspec.structs.asdict(score)}
            for method, scores in self.methods.items()
            for metric, score in scores.items()
        ]
        return require("pandas", "tables").DataFrame(rows)

    def __repr__(self) -> str:
        columns = [name for name in _COLUMNS if name in self.methods]
        rows = [f"{self.calls:,} calls".ljust(21) + "".join(f"{name:<13}" for name in columns)]
        tests = []
        for metric, title in METRICS.items():
            scores = [self.methods[name].get(metric) for name in columns]
            if any(scores):
                cells = (f"{score.value:.3f} ±{(score.high - score.low) / 2:.2f}" if score else "-" for score in scores)
                rows.append(f"{title:<21}" + "".join(f"{cell:<13}" for cell in cells))
            tests += [
                f"  {title:<21}{name:<7}{score.value:.3f} against {score.baseline_value:.3f} for {score.baseline}, "
                f"p = {score.p:.2g}"
                for name, score in zip(columns, scores, strict=True)
                if score and score.baseline
            ]
        rows += ["", "± is half the width of a 95% bootstrap interval. tf and dd are as long as auto."]
        rows += ["before is auto with the model given as --against, or else the bundled one."] * (BEFORE in columns)
        rows += ["", "Against the best baseline (Wilcoxon signed-rank test):", *tests] if tests else []
        for miss in self.worst:
            rows += ["", f"Score {miss.score:.2f}: {miss.summary!r}"]
            rows += [printable(f"  Marked {name}: {text}") for name, texts in miss.marked.items() for text in texts]
        return "\n".join(row.rstrip() for row in [*rows, *([""] if self.notes else []), *self.notes])
