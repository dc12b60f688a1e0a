"""Reduces an answer to what two calls of the same request must share."""

from collections.abc import Iterator

from olc_conformance.calls import Json

# A server may cut these into events differently from call to call.
_PIECES = {"arguments", "content", "delta", "partial_json", "reasoning", "reasoning_content", "text", "thinking"}
# These differ by call, or with the state of the cache. Only their presence counts.
_VARYING = {"id", "call_id", "item_id", "created", "created_at", "completed_at", "sequence_number", "signature"}
_VARYING |= {"timings", "prompt_tokens_details", "input_tokens_details"}


def essence(events: list[Json]) -> Json:
    """Each field's last value by its path, with a stream's pieces of text joined."""
    fields: Json = {}
    for event in events:
        for path, value in _leaves(
            event, (event.get("type", ""), str(event.get("index", event.get("output_index", ""))))
        ):
            name = "/".join(filter(None, path))
            if path[-1] in _PIECES:
                fields[name] = fields.get(name, "") + (value or "")
            else:
                fields[name] = value
    return fields


def differences(first: Json, second: Json) -> list[str]:
    """Between the essence of a direct answer and that of one through the gateway."""
    return [
        f"{name} is {second.get(name, 'absent')!r}, direct {first.get(name, 'absent')!r}"
        for name in sorted(first.keys() | second.keys())
        if first.get(name, ...) != second.get(name, ...)
    ]


def _leaves(node: object, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str | None]]:
    if path[-1] in _VARYING:
        yield path, "present"
    elif isinstance(node, dict):
        for name, child in node.items():
            yield from _leaves(child, (*path, name))
    elif isinstance(node, list):
        for position, child in enumerate(node):
            # The chunks of several choices each hold a list of one.
            index = child.get("index", position) if isinstance(child, dict) and path[-1] == "choices" else position
            yield from _leaves(child, (*path, str(index)))
    else:
        yield path, None if node is None else str(node)
