"""What the stub says. Its cues are phrases that ask a real model for the same kind of answer."""

from dataclasses import dataclass

WEATHER_CUE = "What is the weather in Paris?"
SHORT_THOUGHT_CUE = "Think briefly"
ENDLESS_THOUGHT_CUE = "Think for as long as you can"
ENDLESS_CUE = "Never stop."
BURST_CUE = "Answer three tokens at a time"

PROSE = "The river runs past the old mill and on to the sea. Boats carry grain down it in the autumn, and salt back up."


@dataclass(frozen=True)
class Script:
    """An opening, and then the end token or, if that is ignored or `endless` is set, prose without end."""

    opening: str
    endless: bool = False
    tokens_per_step: int = 1


def script_for(prompt: str) -> Script:
    if WEATHER_CUE in prompt:
        return Script('<tool_call>\n{"name": "get_weather", "arguments": {"city": "Paris"}}\n</tool_call>')
    if SHORT_THOUGHT_CUE in prompt:
        return Script("<think>Two and two make four.</think>It is four.")
    if ENDLESS_THOUGHT_CUE in prompt:
        return Script("<think>", endless=True)
    return Script(PROSE, endless=ENDLESS_CUE in prompt, tokens_per_step=3 if BURST_CUE in prompt else 1)
