"""The call network: an encoder that reads windows of words, and a reader that runs over the call's lines."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from callgist.network.inputs import LINE_FACTS, Hint
from callgist.schema.names import FLAGS, FOLLOW_UP, KINDS, OUTCOME, REASON, ROLES, SECTIONS, STATUSES
from training.network.layers import WIDTH, Stack

LAYERS = 4  # of MiniLM's six: the most that the speed of the default allows
CATEGORIES = ("book", "problem", "ask", "billing", "status", "change", "cancel", "none", "selling", "other", "person")
_STATE, _WORD_STATE, _DROPOUT = 256, 96, 0.2


class WindowEncoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stack, self.hints = Stack(LAYERS), nn.Embedding(len(Hint), WIDTH)
        self.word = nn.Linear(WIDTH, _WORD_STATE)
        nn.init.normal_(self.hints.weight, std=0.003)

    def forward(self, vectors: Tensor, hints: Tensor, present: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Return each piece's state, and a smaller one from which to tell whether it is personal."""
        states = self.stack(vectors + self.hints(hints).sum(2), present)
        return states, self.word(states)


class Reading(NamedTuple):
    """Log odds, but for the states."""

    sections: Tensor  # [line, section]
    roles: Tensor  # [line, role]
    flags: Tensor  # [line, flag]
    kinds: Tensor  # [piece, 1 + kind]
    status: Tensor  # [call, status]
    category: Tensor  # [call, category] taught only for what it does to the other heads
    lines: Tensor  # [line, state] what a team's own model is fitted on
    call: Tensor  # [call, state]


class BothWays(nn.Module):
    """Reads the lines of a call forwards and backwards, or those of several calls, given their sizes."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.forwards, self.backwards = nn.LSTM(width, _STATE // 2), nn.LSTM(width, _STATE // 2)

    def forward(self, lines: Tensor, sizes: list[int] | None) -> Tensor:
        def run(network: nn.LSTM, lines: Tensor, sizes: list[int] | None) -> Tensor:
            if sizes is None:
                return network(lines[:, None])[0][:, 0]
            states = network(pad_sequence(lines.split(sizes)))[0].transpose(0, 1)
            return states[torch.arange(max(sizes)) < torch.tensor(sizes)[:, None]]

        backwards = run(self.backwards, lines.flip(0), sizes and sizes[::-1]).flip(0)
        return torch.cat((run(self.forwards, lines, sizes), backwards), 1)


def _gist(sections: Tensor, lines: Tensor, wider: Tensor) -> Tensor:
    """A call is what it says where each section is likeliest, fading where it has no such section, and its end."""
    attention = torch.cat((sections, torch.zeros_like(sections[:1]))).detach().softmax(0)[:-1]
    return torch.cat(((attention.T @ lines)[[REASON, OUTCOME, FOLLOW_UP]].flatten(), wider[-1]))


class CallReader(nn.Module):
    """Works out who says each line, and then, knowing that, what the line is to the call."""

    def __init__(self) -> None:
        super().__init__()
        self.line, self.drop = nn.Linear(2 * WIDTH, _STATE), nn.Dropout(_DROPOUT)
        self.first, self.second = BothWays(_STATE + LINE_FACTS), BothWays(_STATE + LINE_FACTS + len(ROLES))
        self.roles, self.hidden = nn.Linear(2 * _STATE, len(ROLES)), nn.Linear(2 * _STATE, _STATE)
        self.sections, self.flags = nn.Linear(_STATE, len(SECTIONS)), nn.Linear(_STATE, len(FLAGS))
        self.around_word, self.kinds = nn.Linear(_STATE, _WORD_STATE), nn.Linear(_WORD_STATE, 1 + len(KINDS))
        self.status, self.category = nn.Linear(4 * _STATE, len(STATUSES)), nn.Linear(_STATE, len(CATEGORIES))
        nn.init.constant_(self.sections.bias, -3)
        nn.init.constant_(self.flags.bias, -6)

    def forward(
        self, pooled: Tensor, facts: Tensor, words: Tensor, line_of: Tensor, sizes: list[int] | None = None
    ) -> Reading:
        """`pooled` is the mean and maximum of each line's pieces, and `line_of` is each piece's line."""
        alone = functional.gelu(self.line(self.drop(pooled)))
        context = self.first(torch.cat((self.drop(alone), facts), 1), sizes)
        roles = self.roles(torch.cat((alone, context), 1))
        wider = self.second(torch.cat((self.drop(alone + context), facts, roles.softmax(1)), 1), sizes)
        lines = functional.gelu(self.hidden(self.drop(torch.cat((alone, wider), 1))))
        sections = self.sections(self.drop(lines))
        parts = [[rows] if sizes is None else rows.split(sizes) for rows in (sections, lines, wider)]
        call = torch.stack(list(map(_gist, *parts)))
        kinds = self.kinds(functional.gelu(words + self.around_word(context).index_select(0, line_of)))
        status, category = self.status(self.drop(call)), self.category(self.drop(call[:, :_STATE]))
        return Reading(sections, roles, self.flags(lines), kinds, status, category, lines, call)
