"""The visible thread of a chat in which prompts were edited or replies regenerated."""

from collections.abc import Callable, Mapping


def visible_thread(parents: Mapping[str, str], current: str, time: Callable[[str], float]) -> list[str]:
    """The ids from the root down to `current`, or where that is unknown, to the newest leaf."""
    if current not in parents:
        inner = set(parents.values())
        leaves = [node for node in parents if node not in inner] or list(parents)
        threads = (_path(parents, leaf) for leaf in reversed(leaves))
        return max(threads, key=lambda thread: (max(map(time, thread)), len(thread)), default=[])
    return _path(parents, current)


def _path(parents: Mapping[str, str], node: str) -> list[str]:
    path: dict[str, None] = {}
    while node in parents and node not in path:
        path[node] = None
        node = parents[node]
    return list(reversed(path))
