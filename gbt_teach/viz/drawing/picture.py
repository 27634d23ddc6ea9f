"""Panels laid out in rows: a still figure, or one frame of an explorer."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from io import BytesIO
from typing import Any

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D
from PIL import Image

from gbt_teach.viz.drawing import style
from gbt_teach.viz.drawing.canvas import Canvas

POINTS_PER_INCH = 72  # one of our pixels is one of matplotlib's points
TITLE_SIZE, NOTE_HEIGHT = 15, 22


@dataclass(frozen=True, repr=False, eq=False)
class Picture:
    """Panels fill rows of `style.WIDTH` pixels, in order, under a title and over a note.

    `numbers` holds, by name, the values that were drawn, for lessons and tests to read.
    """

    panels: Sequence[Canvas]
    title: str = ""
    note: str = ""
    numbers: Mapping[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return "<picture>"  # the same on every run, so that saved lessons can be compared

    def _repr_mimebundle_(self, **_: object) -> tuple[dict[str, Any], dict[str, Any]]:
        image, png = self.image(scale=2, transparent=True), BytesIO()
        # A palette makes the PNG, and so the saved notebook, about a third of the size.
        image.quantize(method=Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE).save(png, "png")
        data = {"text/plain": repr(self), "image/png": b64encode(png.getvalue()).decode("ascii")}
        return data, {"image/png": {"width": image.width // 2, "alt": self.alt}}

    @property
    def alt(self) -> str:
        """The picture in words, for a reader who cannot see it."""
        parts = [self.title and f"{self.title}.", *map(Canvas.describe, self.panels), self.note]
        return " ".join(" ".join(parts).split())

    def html(self) -> str:
        """Inline SVG that follows JupyterLab's theme. On a narrow screen the panels stack."""
        ink, muted, paper = (style.THEMED[c] for c in (style.INK, style.MUTED, style.PAPER))
        parts = [
            f'<div class="gbt-picture tex2jax_ignore mathjax_ignore" style="max-width:'
            f'{style.WIDTH}px;font-family:{style.FONT};color:{ink};background:{paper}">'
        ]
        if self.title:
            parts.append(
                f'<div style="font-size:{self._title_size():.3g}px;font-weight:bold;'
                f'line-height:20px;padding:6px 8px">{escape(self.title)}</div>'
            )
        for row in self._rows():
            parts.append('<div style="display:flex;flex-wrap:wrap;align-items:flex-start">')
            parts += [
                panel.svg(
                    f'role="group" aria-label="{escape(panel.describe().strip())}" '
                    'fill="none" stroke-linecap="round" stroke-linejoin="round" style="min-width:0;'
                    f'flex:{panel.width:g} 1 {0.7 * panel.width:g}px;max-width:{panel.width:g}px"'
                )
                for panel in row
            ]
            parts.append("</div>")
        parts.append(
            f'<div style="font-size:{style.SMALL_SIZE}px;line-height:{NOTE_HEIGHT}px;min-height:'
            f'{NOTE_HEIGHT}px;padding:0 8px;color:{muted}">{escape(self.note)}</div></div>'
        )
        return "\n".join(parts)

    def figure(self, scale: float = 2, transparent: bool = False) -> Figure:
        """As `image`, but a matplotlib figure: `picture.figure().savefig("tree.pdf")`."""
        page = self._page()
        figure = Figure(
            figsize=(page.width / POINTS_PER_INCH, page.height / POINTS_PER_INCH),
            dpi=POINTS_PER_INCH * scale,
            facecolor="none" if transparent else style.PAPER,
        )
        figure.set_layout_engine("none")
        from_top_left = Affine2D().scale(1 / page.width, -1 / page.height).translate(0, 1)
        colours = style.ON_ANY_THEME if transparent else {}
        for artist in page.artists(from_top_left + figure.transFigure, colours):
            figure.add_artist(artist)
        return figure

    def image(self, scale: float = 1, transparent: bool = False) -> Image.Image:
        """The picture as a Pillow image, `scale` times its size, on white unless `transparent`."""
        pixels, size = FigureCanvasAgg(self.figure(scale, transparent)).print_to_buffer()
        return Image.frombytes("RGBA", size, pixels).convert("RGBA" if transparent else "RGB")

    def _title_size(self) -> float:
        # A second line makes the panels jump, so a long title shrinks first.
        return max(style.size_to_fit(self.title, style.WIDTH - 16, TITLE_SIZE), style.SMALL_SIZE)

    def _rows(self) -> list[list[Canvas]]:
        rows: list[list[Canvas]] = []
        for panel in self.panels:
            if not rows or sum(other.width for other in rows[-1]) + panel.width > style.WIDTH:
                rows.append([])
            rows[-1].append(panel)
        return rows

    def _page(self) -> Canvas:
        """Everything on one canvas, placed as the browser places it."""
        page, size = Canvas(0, 12 if self.title else 0), self._title_size()
        for line in style.wrap(self.title, style.WIDTH, size):
            page.text(8, page.height + 4, line, size=size, bold=True)
            page.width = min(max(page.width, style.text_width(line, size) + 16), style.WIDTH)
            page.height += 20
        for row in self._rows():
            x = 0.0
            for panel in row:
                page.inset(x, page.height, panel)
                x += panel.width
            page.width = max(page.width, x)
            page.height += max(panel.height for panel in row)
        for line in style.wrap(self.note, page.width - 16, style.SMALL_SIZE):
            page.text(8, page.height + NOTE_HEIGHT / 2, line, style.MUTED, style.SMALL_SIZE)
            page.height += NOTE_HEIGHT
        return page
