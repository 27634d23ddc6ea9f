"""An explorer for a web page with no kernel: its frames are drawn ahead and stored in the page."""

import gzip
import json
import math
from base64 import b64encode
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any, Literal

from ipywidgets import Dropdown

from gbt_teach.viz.drawing import style
from gbt_teach.viz.explorers.controls import Control
from gbt_teach.viz.explorers.explorer import Explorer

Stops = Mapping[str, Sequence[Any] | Literal["all"]]
MOST_FRAMES = 2000  # a frame adds up to 2 kB to the page

# It finds its parts from its own place in the page, so a page can hold several players.
SCRIPT = """
const player = document.currentScript.parentElement;
const bytes = new Blob([Uint8Array.from(atob(packed), letter => letter.charCodeAt(0))]);
const unpacked = new Response(bytes.stream().pipeThrough(new DecompressionStream('gzip')));
const [lines, frames, chosen, pace] = await unpacked.json();
const controls = [...player.querySelectorAll('input, select')], last = controls.at(-1);
const [back, next, play] = player.querySelectorAll('button');
const show = moved => {
  let branches = frames;
  controls.forEach((control, k) => {
    const labels = branches.map(([label]) => label);
    let index = control === moved ? Number(control.value) : labels.indexOf(chosen[k]);
    if (index < 0) index = labels.length >> 1;
    [chosen[k], branches] = branches[index];
    if (control.options) control.replaceChildren(...labels.map((text, i) => new Option(text, i)));
    else {
      const readout = control.nextElementSibling;
      control.max = labels.length - 1;
      control.ariaValueText = readout.textContent = chosen[k];
      readout.style.width = Math.max(...labels.map(label => label.length)) + 'ch';
    }
    control.value = index;
  });
  player.querySelector('.gbt-screen').innerHTML = branches.map(n => lines[n]).join('');
};
for (const control of controls) control.oninput = () => show(control);
if (play) {
  let timer = null;
  const stop = () => { clearInterval(timer); timer = null; play.textContent = 'Play'; };
  const step = by => { last.stepUp(by); show(last); if (last.value === last.max) stop(); };
  back.onclick = () => { stop(); step(-1); };
  next.onclick = () => { stop(); step(1); };
  play.onclick = () => {
    if (timer) return stop();
    if (last.value === last.max) { last.value = 0; show(last); }
    play.textContent = 'Pause';
    timer = setInterval(step, pace, 1);
  };
}
show();
player.querySelector('fieldset').disabled = false;
"""
ROW = "display:flex;flex-wrap:wrap;gap:4px 16px;padding:4px 8px"


def player(explorer: Explorer, stops: Stops) -> str:
    """HTML that needs no kernel and no other file, with a frame for each combination of `stops`.

    `stops` gives, for each control to keep, "all" or the values to add to its present one.
    """
    if not stops or stops.keys() - explorer.controls.keys():
        raise ValueError(f"Name controls to record, out of {', '.join(explorer.controls)}.")
    sliders = [name for name, each in explorer.controls.items() if not isinstance(each, Dropdown)]
    # The control with the buttons comes last, since its options may depend on the others.
    stepped = explorer.play or next(iter(sliders), None)
    opening = dict(sorted(explorer.values.items(), key=lambda item: item[0] == stepped))
    lines: dict[str, int] = {}  # frames share most of their lines, so each is stored once

    def values(name: str) -> list[Any]:
        if stops[name] == "all":
            return [value for _, value in explorer.controls[name].options]
        return list(dict.fromkeys([opening[name], *stops[name]]))

    def record(remaining: list[str]) -> list[Any]:
        """A label and a branch for each stop of the next control; in the end, a frame's lines."""
        if not remaining:
            frame = explorer.picture.html().split("\n")
            return [lines.setdefault(line, len(lines)) for line in frame]
        name, control, branches = remaining[0], explorer.controls[remaining[0]], {}
        for value in values(name):
            explorer.set(**{name: value})
            branches[control.index] = [_label(control), record(remaining[1:])]
        return [branches[index] for index in sorted(branches)]

    names = [name for name in opening if name in stops]
    names = [name for name in names if stops[name] == "all" or len(values(name)) > 1]
    if (count := math.prod(len(values(name)) for name in names)) > MOST_FRAMES:
        raise ValueError(f"That is {count:,} frames, and {MOST_FRAMES:,} fit. Name fewer stops.")
    try:
        frames = record(names)
    finally:
        for name, value in opening.items():
            explorer.set(**{name: value})

    labels = [_label(explorer.controls[name]) for name in names]
    data = json.dumps([list(lines), frames, labels, 1000 * explorer.pace], separators=(",", ":"))
    packed = b64encode(gzip.compress(data.encode(), mtime=0)).decode()
    controls = [_control(explorer.controls[name]) for name in names]
    bar = _stepping_bar(controls.pop()) if stepped in names else ""
    return (
        f'<div class="gbt-player" style="max-width:{style.WIDTH}px;font:14px {style.FONT}">'
        '<fieldset disabled style="min-width:0;margin:0;padding:0;border:0">'
        f'<div style="{ROW}">{"".join(controls)}</div>{bar}'
        f'<div class="gbt-screen">{explorer.picture.html()}</div></fieldset>'
        f'<script>(async packed => {{{SCRIPT}}})("{packed}")</script></div>'
    )


def _label(control: Control) -> str:
    return control.options[control.index][0]  # `control.label` can be empty before the first move


def _control(control: Control) -> str:
    field = '<input type="range" style="flex:1;min-width:0"><span></span>'
    if isinstance(control, Dropdown):
        field = '<select style="flex:1;min-width:0;font:inherit"></select>'
    return (
        '<label style="display:flex;flex:1 1 240px;gap:8px;align-items:center;white-space:nowrap">'
        f"{escape(control.description)}{field}</label>"
    )


def _stepping_bar(slider: str) -> str:
    """It stays in view while the reader scrolls, since a phone cannot show a whole picture."""
    buttons = "".join(
        f'<button type="button" style="font:inherit;width:72px;padding:6px 0">{label}</button>'
        for label in ("‹ Back", "Next ›", "Play")
    )
    return (
        f'<div style="{ROW};position:sticky;top:var(--gbt-header-height,0);'
        f'background:{style.THEMED[style.PAPER]}">'
        f'<span style="display:flex;gap:4px">{buttons}</span>{slider}</div>'
    )
