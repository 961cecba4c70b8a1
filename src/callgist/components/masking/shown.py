"""What may be shown of one call of a batch. Every output but `convert`'s takes its words from here."""

from collections import Counter
from functools import cached_property
from typing import Any

import msgspec

from callgist.annotated import Annotated
from callgist.components.masking.fields import THING, label_names
from callgist.components.masking.metadata import Surroundings, mask_prose
from callgist.components.masking.text import masked_text, masks_within
from callgist.schema.calls import Call, Marks, Span
from callgist.schema.names import ROLES, SECTIONS
from callgist.settings import Masking


class Shown:
    """With no `masks` layer, everything is shown as it is."""

    def __init__(self, annotated: Annotated, number: int, settings: Masking) -> None:
        self._annotated, self._settings, self._masked = annotated, settings, annotated.masks is not None
        self.call = annotated.batch.calls[number]
        self.first = int(annotated.batch.offsets[number])  # its first utterance in the batch

    @cached_property
    def starts(self) -> list[int]:
        """[utterance + 1] where each starts in the batch's text."""
        return self._annotated.batch.characters[self.first : self.first + len(self.call.utterances) + 1].tolist()

    def text(self, start: int, end: int) -> str:
        """Return part of the batch's text."""
        return masked_text(self._annotated, start, end) if self._masked else self._annotated.batch.text[start:end]

    def speaker(self, label: str | None) -> str | None:
        """Return a speaker's label, or "Agent 1" and the like if it may be a name."""
        return self._renamed[label] if self._masked and label_names(label) is not None else label

    @cached_property
    def _renamed(self) -> dict[str | None, str]:
        roles = self._annotated.batch.role[self.first : self.first + len(self.call.utterances)].tolist()
        first_roles: dict[str | None, int] = {}
        for utterance, role in zip(self.call.utterances, roles, strict=True):
            first_roles.setdefault(utterance.speaker, role)
        renamed, numbers = {}, Counter[str]()
        for label, role in first_roles.items():
            title = (*ROLES, "speaker")[role].title()
            while label not in renamed and label_names(label) is not None:
                numbers[title] += 1
                if f"{title} {numbers[title]}" not in first_roles:
                    renamed[label] = f"{title} {numbers[title]}"
        return renamed

    @cached_property
    def _surroundings(self) -> Surroundings:
        text, call = self._annotated.batch.text, self.call
        needed = call.metadata or call.domain or call.marks and (call.marks.category or call.marks.references)
        masks = masks_within(self._annotated, self.starts[0], self.starts[-1]) if needed else ()
        return Surroundings(call, ((kind, text[start:end]) for start, end, kind in masks), self._settings)

    def metadata(self) -> dict[str, Any]:
        """Return the call's metadata."""
        return self._surroundings.metadata() if self._masked and self.call.metadata else self.call.metadata

    def names(self) -> tuple[str | None, str | None]:
        """Return the call's id and source."""
        return self._surroundings.names() if self._masked else (self.call.id, self.call.source)

    def label(self, value: Any) -> Any:
        """Return a domain or a category."""
        return self._surroundings.value(value, THING) if self._masked and value else value

    def whole(self) -> Call:
        """Return the whole call, with no timed words, which would give the masked ones away."""
        utterances = [
            msgspec.structs.replace(
                said, text=self.text(start, stop - 1), speaker=self.speaker(said.speaker), words=None
            )
            for said, start, stop in zip(self.call.utterances, self.starts, self.starts[1:], strict=False)
        ]
        return msgspec.structs.replace(
            self.call, id=self.names()[0], source=None, domain=self.label(self.call.domain), utterances=utterances,
            marks=self.call.marks and self._marks(self.call.marks), metadata=self.metadata(),
        )  # fmt: skip

    def _marks(self, marks: Marks) -> Marks:
        def prose(text: str) -> str:
            return mask_prose(self._surroundings.value(text, None), self._settings)

        category = marks.category
        return Marks(
            **{name: self._moved(getattr(marks, name)) for name in (*SECTIONS, "summary")},
            references=marks.references and list(map(prose, marks.references)),
            category=self._surroundings.value(category, None) if category else category,
            status=marks.status,
            flags=marks.flags and {name: self._moved(shown) for name, shown in marks.flags.items()},
        )

    def _moved(self, mark: Any) -> Any:
        """Move the spans of marks to fit the masked text."""
        if isinstance(mark, list):
            return list(map(self._moved, mark))
        if not isinstance(mark, Span) or mark.span is None or not 0 <= mark.index < len(self.call.utterances):
            return mark
        base, stop = self.starts[mark.index], self.starts[mark.index + 1] - 1
        start, end = (len(self.text(base, min(base + offset, stop))) for offset in mark.span)
        return Span(mark.index, (start, end))
