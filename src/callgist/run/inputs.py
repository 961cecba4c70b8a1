"""The files that one command or one call of the library reads, and the ledger of what becomes of them."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from callgist.cores import usable_cores
from callgist.errors import UsageError
from callgist.io.joins import Joins
from callgist.io.pieces import Piece, pieces_of
from callgist.io.reader import read_piece
from callgist.io.sources import Source, find_sources, is_remote, location_of, stem_of
from callgist.io.summaries import read_summaries, summary_format
from callgist.run.intake import Account, Ledger, take_calls
from callgist.run.store import is_record
from callgist.schema.calls import Call
from callgist.schema.summaries import Summary
from callgist.settings import RECOGNIZER, Reading

Place = str | os.PathLike[str]
_TRANSCRIPTS = (".txt", ".json", ".jsonl", ".vtt", ".srt", ".csv", ".tsv", ".docx", ".xlsx", ".parquet", ".gz")


class Inputs:
    """`side` are the other files that the run reads, which are not calls though they may lie among them.

    With `for_audio`, the last of the outputs is a folder for masked recordings.
    """

    def __init__(
        self, paths: Iterable[Place], reading: Reading, ledger: Ledger, side: Iterable[Place | None] = (),
        outputs: Iterable[Place | None] = (), for_audio: bool = False,
    ) -> None:  # fmt: skip
        self.reading, self.ledger = reading, ledger
        self.advance: Callable[[], None] = lambda: None  # is called as each piece is done
        named = (*side, reading.metadata, reading.marks, reading.vocabulary)
        others = {location_of(os.fspath(path)) for path in named if path}
        targets = [os.fspath(path) for path in outputs if path and path != "-"]
        sources, errors = find_sources(paths)
        _check_outputs(targets, others | {source.location for source in sources})
        folders = tuple(location_of(path) + ("/" if is_remote(path) else os.sep) for path in targets)
        found = [source for source in sources if source.named or not _is_ours(source, others, folders)]
        found = _outside(folders[-1], found) if for_audio else found
        self.joins, account = Joins(reading), Account(refusals=errors)
        self.sources, self.threads = _with_wanted_recordings(found, reading, account, for_audio), usable_cores()
        account.notes.update(self.joins.notices)
        ledger.many_files = len(self.sources) > 1
        ledger.enter(account)

    def calls(self) -> Iterator[Call]:
        """Yield every call, entering each piece in the ledger as it is read."""
        yield from self._calls(self.sources)
        self.close()

    def calls_or_summaries(self) -> Iterator[Call | Summary]:
        """Yield the calls in transcripts, and the summaries in files that `summarize` wrote."""
        for source in self.sources:
            if (format := None if source.is_recording else summary_format(source)) is None:
                yield from self._calls([source])
                continue
            for summary in read_summaries(source, format):
                if isinstance(summary, Summary):
                    self.ledger.calls += 1
                    yield summary
                else:
                    self.ledger.enter(Account(refusals=[summary]))
            self.ledger.bytes += source.size
            self.advance()
        self.close()

    def _calls(self, sources: list[Source]) -> Iterator[Call]:
        for piece in pieces_of(sources):
            account = Account()
            yield from (taken.call for taken in take_calls([piece], self.reading, self.joins, account, self.threads))
            self.ledger.enter(account)
            self.advance()

    def close(self) -> None:
        """Say what is known only at the end."""
        self.ledger.close()
        if self.reading.marks:
            self.ledger.many_files = False
            self.ledger.enter(Account(notes={marks_note(self.joins, self.ledger.matched, self.reading.marks)}))


def marks_note(joins: Joins, matched: set[object], path: str) -> str:
    """Say how many of a file's marks found their call, and refuse if none did."""
    if not matched:
        raise UsageError(f"None of the marks in {path} belongs to any of these calls. Give the calls that were marked.")
    return f"The marks of {len(matched):,} of the {joins.marked_calls:,} call(s) in {path} matched."


def _is_ours(source: Source, side: set[str], output_folders: tuple[str, ...]) -> bool:
    """Whether a file is a side file, a results folder's record, or something that this run writes."""
    name = os.path.basename(source.location)
    written = source.location.startswith(output_folders) and name.startswith("part-")
    return source.location in side or is_record(name) or written


def _check_outputs(outputs: list[str], inputs: set[str]) -> None:
    """Refuse to write over an input, a model or another output."""
    written: set[str] = set()
    for output in outputs:
        target = location_of(output)
        linked = os.path.isfile(output) and os.stat(output).st_nlink > 1
        if (
            target in inputs
            or linked
            and any(os.path.exists(path) and os.path.samefile(path, output) for path in inputs)
        ):
            raise UsageError(f"{output} is one of the inputs, and would be overwritten. Write somewhere else.")
        if target in written:
            raise UsageError(f"{output} is given for two outputs, and one would overwrite the other.")
        written.add(target)


def _with_wanted_recordings(sources: list[Source], reading: Reading, account: Account, for_audio: bool) -> list[Source]:
    """Leave out recordings that have a transcript beside them, and unless asked, strays among transcripts.

    Where the recordings themselves are to be masked, it is the transcripts beside them that are left out.
    """
    if not any(source.is_recording for source in sources):
        return sources

    texts = [source for source in sources if source.name.lower().endswith(_TRANSCRIPTS)]
    recorded = {_call_name(source) for source in sources if source.is_recording}
    beside = [source for source in texts if _call_name(source) in recorded]
    if for_audio:
        sources, beside = [s for s in sources if s.is_recording or _call_name(s) not in recorded], []
    written = {_call_name(s) for s in beside if any(isinstance(item, Call) for item in read_piece(Piece(s), reading))}
    unwritten = [source for source in sources if source.is_recording and _call_name(source) not in written]
    wanted, transcripts = set(unwritten), len(texts) - len(beside) + len(written)
    strays = [source for source in unwritten if not source.named]
    if strays and transcripts >= len(strays) and not (reading.recognizer or for_audio):
        wanted -= set(strays)
        account.notes.add(
            f"Passed over {len(strays):,} recording(s) among the transcripts, such as {strays[0].name}. "
            f"To recognise them too, give --recognizer {RECOGNIZER}."
        )
    if wanted:
        account.notes.add(f"Recognising {len(wanted):,} recording(s). On a CPU, an hour of calls takes some minutes.")
    kept = [source for source in sources if not source.is_recording or source in wanted]
    return _sharing_names(kept, recorded)


def _call_name(source: Source) -> tuple[str, str]:
    return os.path.dirname(source.location), stem_of(source.name)


def _sharing_names(sources: list[Source], recorded: set[tuple[str, str]]) -> list[Source]:
    """A recording and the file beside it are one call, which keeps the name that they share if no other has it."""
    folders = Counter(name for _, name in set(map(_call_name, sources)))
    recordings = Counter(_call_name(source) for source in sources if source.is_recording)
    shared = {name for name in recorded if folders[name[1]] == 1 and recordings[name] < 2}
    return [s._replace(stem=_call_name(s)[1]) if _call_name(s) in shared else s for s in sources]


def _outside(folder: str, sources: list[Source]) -> list[Source]:
    """Leave out the masked recordings of an earlier run, but refuse to write among the originals."""
    inside = [source for source in sources if source.is_recording and source.location.startswith(folder)]
    if inside and (any(source.named for source in inside) or len(inside) == sum(s.is_recording for s in sources)):
        raise UsageError(f"{folder} holds the recordings, and they would be overwritten. Write somewhere else.")
    return [source for source in sources if not (source.is_recording and source.location.startswith(folder))]
