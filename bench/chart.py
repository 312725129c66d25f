"""A bar chart as SVG: a panel for each series, and a bar for each row."""

from __future__ import annotations

from collections.abc import Mapping
from html import escape

LABELS, PANEL, PITCH, TOP = 170, 290, 17, 52


def bar_chart(title: str, series: Mapping[str, Mapping[str, float]]) -> str:
    rows = list(dict.fromkeys(row for values in series.values() for row in values))
    scale = (PANEL - 50) / max(value for values in series.values() for value in values.values())
    width, height = LABELS + PANEL * len(series), TOP + PITCH * len(rows) + 8
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        ' font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="8" y="20" font-size="14" font-weight="bold">{escape(title)}</text>',
    ]
    tops = {row: TOP + PITCH * index for index, row in enumerate(rows)}
    for row, y in tops.items():
        parts.append(f'<text x="{LABELS - 8}" y="{y + 10}" text-anchor="end">{escape(row)}</text>')
    for index, (name, values) in enumerate(series.items()):
        x = LABELS + PANEL * index
        parts.append(f'<text x="{x}" y="{TOP - 8}" font-weight="bold">{escape(name)}</text>')
        for row, value in values.items():
            length = round(value * scale)
            parts.append(f'<rect x="{x}" y="{tops[row]}" width="{length}" height="12" fill="#1769aa"/>')
            parts.append(f'<text x="{x + length + 4}" y="{tops[row] + 10}">{value:.1f}</text>')
    return "\n".join([*parts, "</svg>\n"])
