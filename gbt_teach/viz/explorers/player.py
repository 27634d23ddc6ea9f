"""An explorer for a web page with no kernel: its frames are drawn ahead and stored in the page."""

import json
from collections.abc import Callable, Sequence
from html import escape
from itertools import product
from typing import Any, NamedTuple

from gbt_teach.viz.drawing import style
from gbt_teach.viz.drawing.picture import Picture

# It finds its parts from its own place in the page, so a page can hold several players.
SCRIPT = """
const player = document.currentScript.parentElement;
const sliders = [...player.querySelectorAll('input')], [first] = sliders;
const [back, next, play] = player.querySelectorAll('button');
let timer = null;
const show = () => {
  let frame = 0;
  for (const slider of sliders) {
    const labels = JSON.parse(slider.dataset.labels);
    slider.nextElementSibling.textContent = labels[slider.value];
    frame = frame * labels.length + slider.valueAsNumber;
  }
  player.querySelector('.gbt-screen').innerHTML = frames[frame].map(n => lines[n]).join('');
};
const stop = () => { clearInterval(timer); timer = null; play.textContent = 'Play'; };
const step = by => { first.stepUp(by); show(); if (first.value === first.max) stop(); };
for (const slider of sliders) slider.oninput = show;
back.onclick = () => { stop(); step(-1); };
next.onclick = () => { stop(); step(1); };
play.onclick = () => {
  if (timer) return stop();
  if (first.value === first.max) { first.value = 0; show(); }
  play.textContent = 'Pause';
  timer = setInterval(step, pace, 1);
};
"""


class Track(NamedTuple):
    """One slider of the player."""

    name: str
    label: str
    options: Sequence[tuple[str, Any]]
    opening: Any

    def html(self) -> str:
        labels = [label for label, _ in self.options]
        index = [value for _, value in self.options].index(self.opening)
        return (
            '<label style="display:flex;flex:1 1 260px;gap:8px;align-items:center;margin:0">'
            f'{escape(self.label)}<input type="range" max="{len(labels) - 1}" value="{index}"'
            f' autocomplete="off" data-labels="{escape(json.dumps(labels))}"'
            f' style="flex:1;min-width:0"><span style="width:{max(map(len, labels))}ch;'
            f'white-space:nowrap">{escape(labels[index])}</span></label>'
        )


def player(draw: Callable[[dict[str, Any]], Picture], tracks: Sequence[Track], pace: float) -> str:
    """A slider for each track, with buttons for the first, over a frame for every combination."""
    if not tracks:
        raise ValueError("This explorer has no control that plays, so there is nothing to record.")
    # Frames share most of their lines, so each different line is stored once.
    lines: dict[str, int] = {}
    frames = []
    for options in product(*(track.options for track in tracks)):
        moved = {track.name: value for track, (_, value) in zip(tracks, options, strict=True)}
        frames.append(
            [lines.setdefault(line, len(lines)) for line in draw(moved).html().split("\n")]
        )
    # Swapping the quotes saves a backslash on each; "</" would end the script.
    stored = [[line.replace('"', "'") for line in lines], frames, round(1000 * pace)]
    data = json.dumps(stored, separators=(",", ":")).replace("</", "<\\/")
    buttons = "".join(
        f'<button type="button" style="font:inherit;width:72px;padding:5px 0">{label}</button>'
        for label in ("‹ Back", "Next ›", "Play")
    )
    return (
        f'<div class="gbt-player" style="max-width:{style.WIDTH}px;background:{style.PAPER};'
        f'color:{style.INK};color-scheme:light;font:14px {style.FONT}">'
        '<div style="display:flex;flex-wrap:wrap;gap:8px 16px;padding:8px">'
        f'<span style="display:flex;gap:4px">{buttons}</span>'
        f"{''.join(track.html() for track in tracks)}</div>"
        f'<div class="gbt-screen">{draw({}).html()}</div>'
        f"<script>{{const [lines, frames, pace] = {data};{SCRIPT}}}</script></div>"
    )
