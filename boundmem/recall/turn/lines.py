"""Choosing and writing the lines of per-turn recall.

It stays inside the session's project, and gives nothing that the model already has: the session's own turns
since its last compaction, its frozen prompt, lines given before. It never gives a value without the newer
one. It never waits long for the index.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import msgspec

from boundmem.folder.folder import Folder
from boundmem.language.sentences import sentences
from boundmem.recall.hits import Hit, hit_for
from boundmem.recall.index.catchup import catch_up, catch_up_later, worker_is_busy
from boundmem.recall.index.passage import BRIEF, EXCHANGE_SHIFT, Passage, start_of
from boundmem.recall.index.tables import Index, Scope, with_index
from boundmem.recall.rank.excerpt import excerpt
from boundmem.recall.rank.finder import Finder, Ranking
from boundmem.recall.rank.ranking import Ranked
from boundmem.recall.turn.gate import Focus, focus_on, passing
from boundmem.recall.turn.seen import Seen
from boundmem.store.screen import defused, preview

if TYPE_CHECKING:
    from boundmem.recall.semantic.modes import Models

# With the heading, the pointer to more and the tags round them, that is under 1,200 characters.
_LINES_CHARS = 1_040
_LEAST_CHARS = 150
_PATIENCE_SECONDS = 1.0
_HOOK_PATIENCE_SECONDS = 0.25
# While another process is at work on the index.
_BUSY_PATIENCE_SECONDS = 0.02
_CANDIDATES = 20
# More passages than this without a vector are worth starting the background process for.
_FEW_UNEMBEDDED = 32
_COMPARED_PASSAGES = 500
_SAME_CHARS = 20
# Enough to tell a session's lines apart, and too few to confirm a guess at a forgotten text.
_MARKS = 2**24


class RecalledLine(msgspec.Struct, frozen=True):
    hit: Hit
    text: str
    # The passage's digest, and where in it the line starts.
    mark: tuple[int, int]


class Chooser:
    def __init__(
        self,
        folder: Folder,
        project: str | None,
        frozen_prompt: Callable[[], str],
        one_shot: bool,
        notices: list[str],
    ) -> None:
        self._folder, self._config, self._project = folder, folder.config.recall, project
        self._frozen_prompt, self._one_shot, self._notices = frozen_prompt, one_shot, notices
        self._is_first_turn = True

    def lines(self, prompt: str, asking: list[str], seen: Seen) -> list[RecalledLine]:
        focus = focus_on(asking)

        def work(index: Index) -> list[RecalledLine]:
            finder = Finder(index, self._folder, self._prepare(index))
            index.database.execute("BEGIN")
            lines = self._choose(finder, prompt, focus, index.scope(self._project), seen)
            if lines is None and self._config.federate:
                lines = self._choose(finder, prompt, focus, index.everything(), seen)
            return lines or []

        return with_index(self._folder.home, work, wait=_BUSY_PATIENCE_SECONDS)

    def _prepare(self, index: Index) -> Models | None:
        patience = _HOOK_PATIENCE_SECONDS if self._one_shot else _PATIENCE_SECONDS
        if worker_is_busy(self._folder.home):
            patience = _BUSY_PATIENCE_SECONDS
        complete = catch_up(index, self._folder, patience=patience, glance=True)
        is_semantic = self._config.mode != "keyword"
        models = None
        if is_semantic and not self._one_shot:
            from boundmem.recall.semantic.modes import load_models

            models = load_models(self._config, self._config.mode)
        embedder = models and models.embedder
        wants_vectors = embedder or (self._one_shot and is_semantic)
        other_model = embedder and index.state("model") not in (None, embedder.key)
        if not complete or other_model or (wants_vectors and index.unembedded() > _FEW_UNEMBEDDED):
            catch_up_later(self._folder)
        elif embedder and self._is_first_turn:
            from boundmem.recall.semantic.vectors import embed_pending

            # The last session's last few turns. This one's own are in context, and can wait.
            embed_pending(index, embedder)
        if self._is_first_turn and models and models.notice:
            self._notices.append(models.notice)
        self._is_first_turn = False
        return models

    def _choose(
        self, finder: Finder, prompt: str, focus: Focus, scope: Scope, seen: Seen
    ) -> list[RecalledLine] | None:
        """Return None if the scope has no answer, not even one that the model already has."""
        index = finder.index
        spans = _in_context(index, seen)
        said = [one for span in spans for one in index.within(span, last=_COMPARED_PASSAGES)]
        ranking = finder.find(focus.query, scope, max(_CANDIDATES, 2 * self._config.lines), spans, hasty=True)
        if not (good := passing(ranking, focus, _before(prompt, said))):
            return None
        known = [one.text for one in said]
        lines: list[RecalledLine] = []
        room, places = _LINES_CHARS, self._config.lines
        # What the model already has keeps its place: the next best is not worth more for that.
        for group in self._with_newer_values(finder, ranking, good[:places]):
            width = min(self._config.line_chars, room // len(group) - 1)
            if width < min(_LEAST_CHARS, self._config.line_chars) or not places:
                break
            for passage, score in group[:places]:
                line = self._line(hit_for(index, passage, score), passage, focus, width)
                if not (passage.text in known or self._was_given(line, seen) or self._is_known(line, known)):
                    lines.append(line)
                known.append(line.text)
                room, places = room - len(line.text) - 1, places - 1
        return lines

    def _with_newer_values(
        self, finder: Finder, ranking: Ranking, good: list[Ranked]
    ) -> list[list[tuple[Passage, float]]]:
        """Pair each passage with its correction. Where that may not be given, drop the passage's exchange."""
        from boundmem.recall.rank.corrections import Fact, original_first

        if ranking.query.asks_formerly or ranking.query.period:
            return [[(one.passage, one.score)] for one in original_first(finder, ranking, good)]
        everything = finder.index.everything()
        groups = []
        taken: set[int] = set()
        outdated = set()
        for one in good:
            group = [passage := one.passage]
            is_statement = one is good[0] or passage.role == "user" or passage.traits & BRIEF
            if is_statement and (found := Fact(one, finder, ranking, everything).correction()):
                newer = found.passage
                is_inside = self._config.federate or any(
                    newer.address in span for span in ranking.scope.ranges
                )
                is_known = any(newer.address in span for span in ranking.hidden) or self._is_in_prompt(newer)
                if is_inside and not is_known:
                    group = [newer, passage] if found.odds > 0 else [passage, newer]
                elif found.odds > 0:
                    outdated.add(passage.exchange)
            groups.append([(each, one.score) for each in group if each.digest not in taken])
            taken.update(each.digest for each in group)
        return [group for group in groups if group and group[-1][0].exchange not in outdated]

    def _is_in_prompt(self, passage: Passage) -> bool:
        return passage.kind != "turn" and passage.text.strip() in self._frozen_prompt()

    def _was_given(self, line: RecalledLine, seen: Seen) -> bool:
        digest, start = line.mark
        near = self._config.line_chars // 3
        return any(digest == other and abs(start - other_start) < near for other, other_start in seen.lines)

    def _is_known(self, line: RecalledLine, known: list[str]) -> bool:
        """Whether each sentence of the line was said or is in the frozen prompt, as a note's may be."""
        parts = [part.strip("-*. ") for part in sentences(line.hit.passage) if not part.startswith("#")]
        quoted = [
            part for part in parts if part[:_SAME_CHARS] in line.text or part[-_SAME_CHARS:] in line.text
        ]
        # A few words of a turn can stand in the prompt by chance.
        is_telling = line.hit.kind != "turn" or len(line.hit.passage) > _SAME_CHARS
        text = "\n".join([self._frozen_prompt(), *known])
        return is_telling and all(part in text for part in quoted or parts)

    def _line(self, hit: Hit, passage: Passage, focus: Focus, width: int) -> RecalledLine:
        day = f"{hit.day} " if hit.day else ""
        elsewhere = " (other project)" if hit.project not in (None, self._project) else ""
        source = preview(hit.source.rpartition("/")[2] if hit.kind != "turn" else hit.source, width // 5)
        head = f"- {day}{source}{elsewhere}: "[: width // 2]
        quote = excerpt(hit.passage, focus.query.terms, width - len(head) - 2, hit.text)
        start = " ".join(hit.passage.split()).find(quote.strip("…"))
        return RecalledLine(hit, defused(f'{head}"{quote}"')[:width], (passage.digest % _MARKS, start))


def _in_context(index: Index, seen: Seen) -> list[range]:
    """The addresses of the exchanges that the model has."""
    keyed = "SELECT max(address) FROM passages INDEXED BY by_key WHERE key = ? AND address BETWEEN ? AND ?"
    spans = []
    for session, compacted in seen.sessions.items():
        for thread in index.threads("session = ?", session):
            last_gone = compacted and index.value(keyed, compacted, thread[0], thread[-1])
            first = start_of(last_gone, EXCHANGE_SHIFT) + (1 << EXCHANGE_SHIFT) if last_gone else thread.start
            if first in thread:
                spans.append(range(first, thread.stop))
    return spans


def _before(prompt: str, said: list[Passage]) -> set[int]:
    """The addresses of what was said before this prompt, which a host may have captured already."""
    own = said[-1].key if said and said[-1].role == "user" and said[-1].text.strip() in prompt else None
    return {one.address for one in said if one.key != own}
