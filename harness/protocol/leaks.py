"""Finds where a split would show a model its answers."""

import numpy as np

from harness.base.errors import InputError
from harness.data.interactions import Interactions
from harness.data.ragged import Ragged, run_offsets
from harness.plugin.split import Part
from harness.protocol.rules import Rules
from harness.protocol.tasks import TASKS

# Files without dates overlap if held-out pairs repeat so many times more often than training ones.
TIMES_THE_REPEATS = 10


def later_pieces(data: Interactions, parts: np.ndarray) -> np.ndarray:
    """Whether each event is set aside while some of its session is in an earlier part."""
    earliest = np.minimum.reduceat(parts, data.session_offsets[:-1])[data.sessions.rows]
    return np.asarray((parts > earliest) & ((parts != Part.UNUSED) | (earliest != Part.TRAIN)))


def repeat_share(data: Interactions) -> float:
    """The share of events whose user has met the item before."""
    return float(1 - data.by_user.is_first().mean()) if len(data) else 0.0


def refuse_copies(data: Interactions, parts: np.ndarray, rules: Rules, by_file: bool) -> None:
    """Refuse held-out rows that a model would also be shown."""
    # Elsewhere a session holds no copies, and the same item in two sessions is a real repeat.
    if data.dated and (by_file or not data.has_sessions):
        order = np.lexsort((data.times, data.users)) if data.has_sessions else np.arange(len(data))
        moments = Ragged(order, run_offsets(data.users[order], data.times[order]))
        tied = moments.take(np.flatnonzero(moments.lengths > 1))
        events, keys = tied.values, tied.rows << 32 | data.items[tied.values]
        for part in (Part.TEST, Part.VALIDATION):
            asked, shown = _asked_and_shown(data, parts, part, rules)
            copies = events[asked[events]][np.isin(keys[asked[events]], keys[shown[events]])]
            if len(copies):
                raise _copies(data, copies, part, "user, item and time", "drop_duplicates")
    elif by_file:
        groups = data.sessions.rows if data.has_sessions else data.users
        usual = TIMES_THE_REPEATS * repeat_share(data.keep(parts == Part.TRAIN))
        keys = groups << 32 | data.items
        for part in (Part.TEST, Part.VALIDATION):
            asked = np.flatnonzero(parts == part)
            copies = asked[np.isin(keys[asked], keys[parts < part])]
            if len(copies) > len(asked) * (0.5 if data.has_sessions else usual):
                raise _copies(data, copies, part, "user and item", "drop_duplicates: pairs")


def _asked_and_shown(
    data: Interactions, parts: np.ndarray, part: Part, rules: Rules
) -> tuple[np.ndarray, np.ndarray]:
    asked, shown = parts == part, parts < part
    if TASKS[rules.task].one_target and not data.has_sessions:
        # The held-out events before a target join its history.
        events = np.flatnonzero(asked)
        if rules.targets == "last":
            shown[events[:-1][np.diff(data.users[events]) == 0]] = True
        else:  # any may be a target, so the first of a moment's copies is shown to the others
            moments = Ragged(
                data.items[events], run_offsets(data.users[events], data.times[events])
            )
            shown[events[~moments.is_last()]] = True
    return asked & ~shown, shown


def _copies(data: Interactions, copies: np.ndarray, part: Part, same: str, step: str) -> InputError:
    user, item = data.user_ids[data.users[copies[0]]], data.item_ids[data.items[copies[0]]]
    return InputError(
        f"the model would be shown {len(copies):,} of the {part.name.lower()} rows, since earlier "
        f"rows have the same {same} (such as '{user}' with '{item}'); "
        f"drop the copies with the step '{step}' in 'prepare'"
    )
