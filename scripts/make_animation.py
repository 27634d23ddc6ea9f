"""Write the README's animation: the stepper going through two rounds of the box office example."""

import argparse
from pathlib import Path

from PIL import Image

from gbt_teach import datasets, viz

TARGET = Path(__file__).resolve().parents[1] / "docs" / "images" / "stepper.gif"
ROUNDS, SCALE, COLOURS = 2, 1.5, 128
PAUSE, LONG_PAUSE = 2000, 3500  # milliseconds; the update has the most to read


def write_animation(file: Path) -> None:
    stepper = viz.stepper(*datasets.load_box_office())
    stops = [at for _, at in stepper.controls["at"].options if at[0] <= ROUNDS]
    # Open on 70 + 1.0 × 21 = 91, which is all that a viewer with animation turned off will see.
    opening = stops.index((1, "update"))
    stops = stops[opening:] + stops[:opening]
    frames = [stepper.set(at=at).picture.image(SCALE) for at in stops]
    # With one palette for all the frames, each stores only what has changed.
    sheet = Image.new("RGB", (frames[0].width, frames[0].height * len(frames)))
    for place, frame in enumerate(frames):
        sheet.paste(frame, (0, place * frame.height))
    palette = sheet.quantize(COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=1)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    pauses = [LONG_PAUSE if move == "update" else PAUSE for _, move in stops]
    file.parent.mkdir(parents=True, exist_ok=True)
    first.save(file, save_all=True, append_images=rest, duration=pauses, loop=0, optimize=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, nargs="?", default=TARGET)
    write_animation(parser.parse_args().file)
