"""From a server's short lists of likely tokens to the probability of each label."""

import re
from collections.abc import Sequence

from mirrorpoll.backends.hosted.completion import Position

# What a model may put before a label. The last two are how tokenizers spell a space.
_DECORATION = " \t\r\n*_`\"'([Ġ▁"
_ARTICLE = re.compile(r"A[ Ġ▁](?!(?:is|because|since)\b)[a-z]")  # "A good question"


class LabelTally:
    """Sums, for each label, the probability of the listed ways in which a reply begins with it.

    A server lists alternatives only along the reply that it wrote. So an alternative that could
    still become several labels, such as `**`, or `1` on a scale to 10, stays in `undecided`.
    """

    def __init__(self, labels: Sequence[str], cue: str) -> None:
        self._labels = [label.strip() for label in labels]
        self._cue = cue.strip()
        # The texts that need more to become a label: `1` for `10`, and `-` for `-2`
        self.beginnings = {label[:end] for label in self._labels for end in range(1, len(label))}
        self.probabilities = [0.0] * len(labels)
        self.undecided: dict[str, float] = {}
        self._beyond_lists = 0.0

    @property
    def found(self) -> float:
        return min(sum(self.probabilities), 1.0)

    @property
    def unlisted(self) -> float:
        """The most probability that belongs to labels but could not be given to one."""
        missing = self._beyond_lists if 0.0 in self.probabilities else 0.0
        return min(missing + sum(self.undecided.values()), 1.0 - self.found)

    def add(
        self, positions: Sequence[Position], *, finished: bool, begun: str = "", weight: float = 1.0
    ) -> None:
        """Count one reply, which continues the text `begun`, whose probability is `weight`."""
        for written, candidates in positions:
            beyond = weight * max(1.0 - sum(p for _, p in candidates), 0.0)
            if self._core(begun) in self._labels:
                self._settle(begun, beyond, ended=True)  # `1` and then some rare word is still 1
            else:
                self._beyond_lists += beyond
            # A tokenizer that has `10` as one token does not also spell it `1`, `0`.
            whole_numbers = any(_is_long_number(token) for token, _ in candidates)
            onward = 0.0
            for token, probability in candidates:
                ended = not token or (whole_numbers and self._ends_number(begun, token))
                text = begun + token
                may_be_article = token == written and not ended and self._core(text) == "A"
                if not may_be_article and self._settle(text, weight * probability, ended=ended):
                    continue
                if token == written:
                    onward += weight * probability
                else:
                    self._leave_undecided(text, weight * probability)
            begun, weight = begun + written, onward
            if not weight:
                return
        if not self._settle(begun, weight, ended=finished):
            self._leave_undecided(begun, weight)

    def worth_asking_about(self) -> str | None:
        """The likeliest undecided beginning that would move the shares, if there is one."""
        worth = [
            text
            for text, probability in self.undecided.items()
            if probability > self.found * (0.001 if self._favours_some(text) else 1.0)
        ]
        return max(worth, key=self.undecided.__getitem__, default=None)

    def _favours_some(self, text: str) -> bool:
        """Whether this beginning leads to some labels only, so that its loss skews the shares."""
        # Tokenizers join a space to a minus sign, so a space alone leads to the other numbers.
        return self._core(text) in self.beginnings or (text == " " and "-" in self.beginnings)

    def _ends_number(self, begun: str, token: str) -> bool:
        """Where numbers are whole tokens, they are cut only after three digits or at a point."""
        digits = token.strip()
        has_fraction = f"{self._core(begun + token)}." in self.beginnings
        return digits.isdigit() and len(digits) < 3 and not has_fraction

    def _settle(self, text: str, probability: float, *, ended: bool) -> bool:
        """Give the probability to the label that `text` begins with. False if it is too early."""
        core = self._core(text)
        if not ended and (not core or core in self.beginnings):
            return False
        if _ARTICLE.match(core):
            return True
        found = [
            label
            for label in self._labels
            if core.startswith(label) and not core[len(label) : len(label) + 1].isalnum()
        ]
        if found:  # `1.5` begins with the label 1 too
            self.probabilities[self._labels.index(max(found, key=len))] += probability
        return bool(found) or ended or not self._cue.startswith(core)

    def _core(self, text: str) -> str:
        # A model that was not given the cue often writes it.
        return text.lstrip(_DECORATION).removeprefix(self._cue).lstrip(_DECORATION)

    def _leave_undecided(self, text: str, probability: float) -> None:
        self.undecided[text] = self.undecided.get(text, 0.0) + probability


def _is_long_number(token: str) -> bool:
    digits = token.strip()
    return len(digits) > 1 and digits.isascii() and digits.isdigit()
