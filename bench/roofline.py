"""Draws a roofline as SVG: MACs done each cycle against MACs done for each byte read."""

import math
from collections.abc import Sequence

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 720, 400, 64, 24, 24, 52
X_TICKS = [4, 8, 16, 32, 64, 128, 256, 512]
Y_TICKS = [96, 128, 192, 256, 384, 512, 640]
INK, FAINT, MARK = "#222", "#ddd", "#1f6fb2"


def fraction(value: float, ticks: list[int]) -> float:
    return math.log(value / ticks[0]) / math.log(ticks[-1] / ticks[0])


def x_of(value: float) -> float:
    return round(LEFT + fraction(value, X_TICKS) * (WIDTH - LEFT - RIGHT), 1)


def y_of(value: float) -> float:
    return round(HEIGHT - BOTTOM - fraction(value, Y_TICKS) * (HEIGHT - TOP - BOTTOM), 1)


def line(corners: Sequence[tuple[float, float]], colour: str, width: int = 1) -> str:
    points = " ".join(f"{x_of(x)},{y_of(y)}" for x, y in corners)
    return f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="{width}"/>'


def label(x: float, y: float, words: object, anchor: str = "middle", turn: int = 0) -> str:
    place = f"translate({x:.1f} {y:.1f}) rotate({turn})"
    return f'<text transform="{place}" text-anchor="{anchor}" fill="{INK}">{words}</text>'


def draw(points: dict[str, tuple[float, float]], multipliers: int, beat_bytes: int) -> str:
    """`points` maps a name to its MACs a byte and its MACs a cycle."""
    parts = [f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>']
    for tick in X_TICKS:
        parts.append(line([(tick, Y_TICKS[0]), (tick, Y_TICKS[-1])], FAINT))
        parts.append(label(x_of(tick), HEIGHT - BOTTOM + 18, tick))
    for tick in Y_TICKS[:-1]:
        parts.append(line([(X_TICKS[0], tick), (X_TICKS[-1], tick)], FAINT))
        parts.append(label(LEFT - 8, y_of(tick) + 4, tick, "end"))
    ridge = multipliers / beat_bytes
    roof = [(Y_TICKS[0] / beat_bytes, Y_TICKS[0]), (ridge, multipliers), (X_TICKS[-1], multipliers)]
    parts += [
        line(roof, INK, 2),
        label(WIDTH - RIGHT - 6, y_of(multipliers) - 8, f"{multipliers} multipliers", "end"),
        label(x_of(ridge * 0.7) - 8, y_of(multipliers * 0.7), f"{beat_bytes} bytes a cycle", "end"),
        label((LEFT + WIDTH - RIGHT) / 2, HEIGHT - 12, "MACs for each byte read"),
        label(18, (TOP + HEIGHT - BOTTOM) / 2, "MACs a cycle", turn=-90),
    ]
    # Labels hang from their marks, since the best points crowd under the roof.
    for name, (intensity, rate) in points.items():
        x, y = x_of(intensity), y_of(rate)
        parts.append(f'<circle cx="{x}" cy="{y}" r="4.5" fill="{MARK}"/>')
        parts.append(label(x + 4, y + 14, name, "start", turn=40))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH}" '
        'font-family="sans-serif" font-size="13">\n' + "\n".join(parts) + "\n</svg>\n"
    )
