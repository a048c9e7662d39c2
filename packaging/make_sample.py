"""Make resources/sample.mp4: Kokoro's Spanish over a drawn seaside village.

python packaging/make_sample.py
"""

import io
import math
import wave
from fractions import Fraction

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFilter

import resources
from core.engines.install import installer
from core.engines.models.folder import ModelFolder
from core.engines.voice.device import speak
from core.engines.voice.kokoro import Kokoro
from core.home import models_folder
from core.model.speech import Utterance

VOICE = "kokoro:ef_dora"
LINES = (
    "Hola, bienvenidos a nuestro pueblo.",
    "Es un lugar tranquilo, y la gente es muy amable.",
    "Los niños juegan en la playa con sus amigos.",
    "Por la noche, las familias caminan cerca del mar.",
    "Gracias por su visita.",
)
PAUSE_SECONDS = 1.1
WIDTH, HEIGHT, FPS = 960, 540, 25
HORIZON = 330
# Shapes are drawn this much larger and then reduced, which smooths their edges.
SCALE = 3
SKY = ((0, (38, 52, 110)), (150, (136, 92, 150)), (265, (244, 140, 116)), (HORIZON, (255, 205, 140)))
SEA = ((HORIZON + 1, (206, 128, 126)), (400, (84, 84, 138)), (HEIGHT, (26, 40, 86)))
LAND = (33, 30, 66)


def narration() -> np.ndarray:
    models = ModelFolder(models_folder())
    installer.install(models, VOICE)
    spoken = {one.key: one.wav for one in speak([Utterance(text, text, "es", VOICE, 0.9) for text in LINES], models)}
    pause = np.zeros(int(PAUSE_SECONDS * Kokoro.rate), np.int16)
    parts = [pause]
    for text in LINES:
        with wave.open(io.BytesIO(spoken[text])) as wav:
            parts += [np.frombuffer(wav.readframes(wav.getnframes()), np.int16), pause]
    return np.concatenate(parts)


def scaled(*values: float) -> list[float]:
    return [value * SCALE for value in values]


def backdrop() -> Image.Image:
    rows, colours = zip(*SKY, *SEA, strict=True)
    column = [np.interp(np.arange(HEIGHT * SCALE) / SCALE, rows, channel) for channel in zip(*colours, strict=True)]
    picture = Image.fromarray(np.stack(column, axis=1)[:, None].astype(np.uint8)).resize(
        (WIDTH * SCALE, HEIGHT * SCALE)
    )
    glow = Image.new("L", picture.size)
    ImageDraw.Draw(glow).ellipse(scaled(560, 170, 760, 350), 150)
    picture.paste((255, 224, 160), mask=glow.filter(ImageFilter.GaussianBlur(40 * SCALE)))
    pen = ImageDraw.Draw(picture)
    pen.ellipse(scaled(616, 226, 704, 314), (255, 243, 205))

    def hill(x: float, top: float, end: float, foot: float) -> float:
        return foot - (foot - top) * (1 + math.cos(math.pi * min(x / end, 1))) / 2

    for top, end, foot, colour in ((170, 600, HORIZON + 1, (112, 76, 128)), (225, 520, 392, LAND)):
        ridge = [value for x in range(0, end + 1, 4) for value in (x, hill(x, top, end, foot))]
        pen.polygon(scaled(*ridge, 0, foot + (foot > 350) * 22), colour)
    for number, x in enumerate((24, 84, 146, 200, 258, 316, 52, 118, 182)):
        y = hill(x + 40, 225, 520, 392) + (6 if number < 6 else 66)
        height = 26 + 9 * (number * 5 % 3)
        pen.rectangle(scaled(x, y - height, x + 40, y), ((244, 214, 196), (226, 184, 180))[number % 2])
        pen.polygon(scaled(x - 4, y - height, x + 20, y - height - 15, x + 44, y - height), (190, 84, 78))
        for window in (x + 8, x + 25):
            pen.rectangle(scaled(window, y - height + 8, window + 7, y - height + 18), (255, 176, 64))
    return picture


def frame(still: Image.Image, seconds: float) -> Image.Image:
    picture = still.copy()
    pen = ImageDraw.Draw(picture, "RGBA")
    for row in range(13):
        y = HORIZON + 8 + row * (7 + 0.65 * row)
        middle, half = 660 + 9 * math.sin(0.8 * seconds + 2.1 * row), 28 + 3 * row + 12 * math.sin(seconds + 1.3 * row)
        box = scaled(middle - half, y, middle + half, y + 2 + row / 5)
        pen.rounded_rectangle(box, 2 * SCALE, (255, 226, 170, 215 - 14 * row))
    x, y = 880 - 17 * seconds, 432 + 1.5 * math.sin(1.6 * seconds)
    pen.polygon(scaled(x - 36, y, x + 34, y, x + 24, y + 13, x - 22, y + 13), LAND)
    pen.polygon(scaled(x, y - 78, x, y - 5, x + 31, y - 5), (252, 236, 220))
    pen.polygon(scaled(x - 4, y - 62, x - 4, y - 5, x - 31, y - 5), (236, 196, 190))
    return picture.reduce(SCALE)


def main() -> None:
    sound, still = narration(), backdrop()
    count = math.ceil(len(sound) / Kokoro.rate * FPS)
    sound = np.pad(sound, (0, count * Kokoro.rate // FPS - len(sound)))
    with av.open(str(resources.SAMPLE_VIDEO), "w", options={"movflags": "+faststart"}) as output:
        video = output.add_stream("libx264", FPS, {"crf": "20", "preset": "slow", "g": str(2 * FPS)})
        video.width, video.height = WIDTH, HEIGHT
        audio = output.add_stream("aac", 48_000, layout="mono", bit_rate=80_000)
        audio.metadata["language"] = "spa"
        for number in range(count):
            output.mux(video.encode(av.VideoFrame.from_ndarray(np.asarray(frame(still, number / FPS)))))
            start = number * Kokoro.rate // FPS
            block = av.AudioFrame.from_ndarray(sound[None, start : start + Kokoro.rate // FPS], "s16", "mono")
            block.sample_rate, block.pts, block.time_base = Kokoro.rate, start, Fraction(1, Kokoro.rate)
            output.mux(audio.encode(block))
        output.mux([*video.encode(), *audio.encode()])


if __name__ == "__main__":
    main()
