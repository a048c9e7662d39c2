"""The whole dub as other dubbing tools do it, with pyvideotrans 4.10's settings and Dubroom's models.

Recognition by faster-whisper with beam 5 and word times; translation ten lines a call with beam 5; one Piper line at
a time; one ffmpeg process for each line that is too long; ffmpeg to mix and mux, with the picture copied.
With --batched, recognition is by faster-whisper's batched pipeline with beam 1, which is harder to beat.

Prints JSON: each stage's seconds, and the transcript. Without --to, it stops after recognition.
"""

import argparse
import json
import subprocess
import tempfile
import time
import wave
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import ctranslate2
import sentencepiece
from faster_whisper import BatchedInferencePipeline, WhisperModel
from piper import PiperVoice

_NAMES = {"de": "German", "en": "English", "es": "Spanish", "fr": "French"}


def ffmpeg(*arguments):
    subprocess.run(["ffmpeg", "-v", "error", "-y", *arguments], check=True)


def recognise(video, model, precision, batched, scratch):
    ffmpeg("-i", video, "-vn", "-ac", "1", "-ar", "16000", scratch / "speech.wav")
    whisper = WhisperModel(str(model), "cpu", compute_type=precision)
    segments, info = (BatchedInferencePipeline(whisper) if batched else whisper).transcribe(
        str(scratch / "speech.wav"),
        beam_size=1 if batched else 5,
        best_of=5,
        word_timestamps=True,
        vad_filter=True,
        vad_parameters={"min_silence_duration_ms": 140},
        condition_on_previous_text=False,
    )
    if batched:
        segments = [sentence for segment in segments for sentence in sentences(segment.words)]
    return [segment for segment in segments if segment.text.strip()], info.language


def sentences(words):
    """The batched pipeline gives one segment for up to 30 s, which is too long for T5 and for a voice."""
    ends = [at for at, word in enumerate(words, 1) if word.word.endswith((".", "?", "!")) or at == len(words)]
    for first, stop in pairwise([0, *ends]):
        text = "".join(word.word for word in words[first:stop])
        yield SimpleNamespace(start=words[first].start, end=words[stop - 1].end, text=text)


def translate(texts, source, target, model, precision):
    translator = ctranslate2.Translator(str(model), compute_type=precision)
    pieces = sentencepiece.SentencePieceProcessor(str(model / "spiece.model"))
    prefix = f"translate {_NAMES[source]} to {_NAMES[target]}: "
    tokens = [[*pieces.encode(prefix + text.strip(), out_type=str), "</s>"] for text in texts]
    calls = (translator.translate_batch(tokens[first : first + 10], beam_size=5) for first in range(0, len(tokens), 10))
    return [pieces.decode(result.hypotheses[0]) for results in calls for result in results]


def speak(texts, model, scratch):
    voice = PiperVoice.load(model / "voice.onnx", model / "voice.json")
    paths = [scratch / f"{number}.wav" for number in range(len(texts))]
    for text, path in zip(texts, paths, strict=True):
        with wave.open(str(path), "wb") as file:
            voice.synthesize_wav(text if any(map(str.isalnum, text)) else "ah", file)
    return paths, voice.config.sample_rate


def export(video, segments, recordings, rate, scratch):
    ends = [segment.start for segment in segments[1:]] + [segments[-1].end]
    with wave.open(str(scratch / "dub.wav"), "wb") as dub:
        dub.setparams((1, 2, rate, 0, "NONE", ""))
        for segment, end, path in zip(segments, ends, recordings, strict=True):
            with wave.open(str(path)) as file:
                tempo = file.getnframes() / rate / max(end - segment.start, 0.1)
            if tempo > 1:
                ffmpeg("-i", path, "-af", f"atempo={min(tempo, 100)}", path := path.with_suffix(".fast.wav"))
            with wave.open(str(path)) as file:
                silence = bytes(2 * max(0, int(segment.start * rate) - dub.getnframes()))
                dub.writeframes(silence + file.readframes(file.getnframes()))
    mix = "[0:a]volume=0.2[under];[under][1:a]amix=duration=first:normalize=0[mixed]"
    streams = ["-map", "0:v", "-map", "[mixed]", "-c:v", "copy", "-c:a", "aac"]
    ffmpeg("-i", video, "-i", scratch / "dub.wav", "-filter_complex", mix, *streams, scratch / "dubbed.mp4")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("--precision", choices=["float32", "int8"], default="int8")
    parser.add_argument("--batched", action="store_true", help="recognise in batches, with beam 1")
    parser.add_argument("--model", type=Path, required=True, help="Whisper's folder")
    parser.add_argument("--to", choices=_NAMES)
    parser.add_argument("--translator", type=Path, help="a T5 model's folder")
    parser.add_argument("--voice", type=Path, help="a Piper voice's folder")
    options = parser.parse_args()
    seconds = {}

    @contextmanager
    def stage(name):
        start = time.perf_counter()
        yield
        seconds[name] = time.perf_counter() - start

    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        with stage("recognition"):
            segments, language = recognise(options.video, options.model, options.precision, options.batched, scratch)
        texts = [segment.text for segment in segments]
        if options.to:
            with stage("translation"):
                translated = translate(texts, language, options.to, options.translator, options.precision)
            with stage("voices"):
                recordings, rate = speak(translated, options.voice, scratch)
            with stage("export"):
                export(options.video, segments, recordings, rate, scratch)
    print(json.dumps({"stageSeconds": seconds, "language": language, "transcript": "".join(texts).strip()}))


if __name__ == "__main__":
    main()
