"""Morse code as a noisy tone, cut into frames as long as a dot."""

import numpy as np

CODES = """.- -... -.-. -.. . ..-. --. .... .. .--- -.- .-.. -- -. --- .--. --.- .-. ... - ..- ...-
    .-- -..- -.-- --.."""
LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
CLASSES = ("", " ", *LETTERS)  # what a frame adds to the text
FRAME_SAMPLES = 16
TONE_PERIOD_SAMPLES = 4
NOISE = 0.2


def key(text: str) -> tuple[list[int], list[int]]:
    """For each frame, whether the tone is on, and the class that can be told by its end."""
    codes = dict(zip(LETTERS, CODES.split(), strict=True))
    tone: list[int] = []
    classes: list[int] = []
    for letter in text:
        for mark in codes.get(letter, ""):
            tone += [1, 0] if mark == "." else [1, 1, 1, 0]
        tone += [0] * (4 if letter == " " else 2)
        classes += [0] * (len(tone) - len(classes) - 1) + [CLASSES.index(letter)]
    return tone, classes


def sound(random: np.random.Generator, tone: list[int]) -> np.ndarray:
    """A frame in each row. Each has its own phase and loudness."""
    phase = random.uniform(0, 2 * np.pi, (len(tone), 1))
    loudness = random.uniform(0.8, 1.2, phase.shape) * np.array(tone)[:, None]
    wave = loudness * np.sin(2 * np.pi * np.arange(FRAME_SAMPLES) / TONE_PERIOD_SAMPLES + phase)
    return (wave + random.normal(0, NOISE, wave.shape)).astype(np.float32)


def draw(random: np.random.Generator, frames: int) -> tuple[np.ndarray, np.ndarray]:
    """The first frames of a text of random words, and their classes."""
    words = (
        "".join(random.choice(list(LETTERS), random.integers(1, 7))) for _ in range(frames // 8)
    )
    tone, classes = key(" ".join(words) + " ")
    return sound(random, tone[:frames]), np.array(classes[:frames])
