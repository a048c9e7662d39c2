"""The models that Dubroom knows, and which is best for a job. Nothing here looks at what is installed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Literal

from core.engines.models.firefox_pairs import known_pairs, languages_of
from core.engines.models.licences import Commercial, piper_terms
from core.engines.models.packages import (
    KOKORO,
    ModelPackage,
    argos_package,
    catalog_data,
    firefox_package,
    hub_package,
    kokoro_style_package,
    piper_package,
    piper_sample_url,
)
from core.engines.models.whisper_languages import LANGUAGES
from core.errors import Code, DubroomError
from core.languages import base_language, language_name, language_word, usual_code
from core.messages import tr
from core.scripts import is_traditional_chinese

ModelKind = Literal["recogniser", "translator", "voice", "separator", "support"]
Register = Literal["low", "high", ""]

_SMALL_RECOGNISERS = ("whisper-small", "whisper-base", "whisper-tiny")
_LARGE_RECOGNISERS = ("whisper-large-v3", "whisper-large-v3-turbo", "whisper-medium")
_T5_PAIRS = {
    "t5-small": ("en-de", "en-fr", "en-ro"),
    "flan-t5-base": ("de-en", "es-en", "fr-en", "ro-en", "en-de", "en-fr"),
}
_ARGOS_TAGS = {"zt": "zh-Hant", "pb": "pt-BR"}
_KOKORO_LANGUAGES = {"a": "en-US", "b": "en-GB", "e": "es", "f": "fr-FR", "h": "hi", "i": "it", "p": "pt-BR"}
_QUALITY_ORDER = ("medium", "low", "high", "x_low")  # A "high" voice is about eight times as slow.
_LISTED_SPEAKERS = 12
TYPICAL_PITCH_HZ = {"low": 115.0, "high": 205.0}
_HIGH_VOICE_HZ = 150.0
"""Most men's voices are lower than this, and most women's are higher."""


@dataclass(frozen=True, slots=True)
class ModelInfo:
    id: str
    kind: ModelKind
    name: str
    size_bytes: int
    """The download's size, or 0 for what is built in. It is an estimate for Firefox's and Argos's translators."""
    languages: tuple[str, ...]
    """The languages that it serves, or none if it serves any. A translator of one pair has its source and target."""
    licence: str
    packages: tuple[ModelPackage, ...] = ()
    pitch_hz: float | None = None
    """A voice's usual pitch, where known."""
    commercial: Commercial = "unknown"
    """This and the fields below are stated only for voices."""
    credit: str = ""
    label: str = ""
    """A short name for people, without the engine, language or quality."""
    sample_url: str = ""
    """Where its publisher keeps a sample of it, if anywhere."""
    slowness: float | None = None
    """How long it takes to speak, as a share of what is usual in its language, where that has been measured."""

    @property
    def cleared(self) -> bool:
        return self.commercial == "cleared"

    @property
    def accent(self) -> str:
        """A voice's language with its region, such as `en-GB`. Empty if the publisher names no region."""
        return self.languages[0] if self.kind == "voice" and "-" in self.languages[0] else ""

    @property
    def register(self) -> Register:
        return register_of(self.pitch_hz)

    def serves(self, language: str) -> bool:
        return not self.languages or any(speaks(tag, language) for tag in self.languages)

    @property
    def pairs(self) -> list[tuple[str, ...]]:
        """A translator's directions, each a source and a target."""
        return [tuple(pair.split("-")) for pair in _T5_PAIRS.get(self.id, ())] or [self.languages]


def register_of(pitch_hz: float | None) -> Register:
    return "" if not pitch_hz else "high" if pitch_hz >= _HIGH_VOICE_HZ else "low"


def find_model(model_id: str) -> ModelInfo | None:
    engine, _, name = model_id.partition(":")
    if entry := catalog_data("hub").get(model_id):
        languages = tuple(sorted({tag for pair in _T5_PAIRS.get(model_id, ()) for tag in pair.split("-")}))
        return _model(model_id, entry["kind"], entry["name"], languages, entry["licence"], hub_package(model_id))
    if model_id.startswith("firefox-"):
        return _firefox(model_id.removeprefix("firefox-"))
    if model_id.startswith("argos-"):
        return _argos(model_id.removeprefix("argos-"))
    if engine == "piper":
        return _piper(name)
    if engine == "kokoro" and name in catalog_data("voices")["kokoro"]:
        return _kokoro(name)
    if engine == "espeak" and name in catalog_data("espeak"):
        return _espeak(name)
    return None


def all_models() -> list[ModelInfo]:
    """The catalog, without pairs through English, a model's single speakers, and the voices that can't run."""
    return _found(
        *catalog_data("hub"),
        *(f"firefox-{pair}" for pair in sorted(known_pairs())),
        *(f"argos-{pair}" for pair in catalog_data("argos")),
        *(f"piper:{key}" for key in catalog_data("piper") if is_supported(f"piper:{key}")),
        *(f"kokoro:{name}" for name in catalog_data("voices")["kokoro"]),
        *(f"espeak:{tag}" for tag in catalog_data("espeak")),
    )


def recognisers(is_installed: Callable[[str], bool] = lambda model_id: False) -> list[ModelInfo]:
    """The recognisers, the best first. A large one, which takes gigabytes, comes last unless it is installed."""
    return _found(*dict.fromkeys([*filter(is_installed, _LARGE_RECOGNISERS), *_SMALL_RECOGNISERS, *_LARGE_RECOGNISERS]))


def translators_for(source: str, target: str) -> list[ModelInfo]:
    """The translators of a pair, the best first. There are none if the two are one language."""
    if speaks(source, target):
        return []
    pair = f"{base_language(source)}-{base_language(target)}"
    t5_models = (model_id for model_id, pairs in _T5_PAIRS.items() if pair in pairs)
    argos = f"argos-{_argos_code(source)}-{_argos_code(target)}"
    return _found(*_firefox_ids(source, target), argos, *t5_models)


def translators_into(target: str, source: str) -> list[ModelInfo]:
    """Like `translators_for`, but an empty `source` stands for every language that can be recognised."""
    sources = [source] if source else dict.fromkeys(("en", *LANGUAGES))
    return list({model.id: model for language in sources for model in translators_for(language, target)}.values())


def wrong_translator(model_id: str, source: str, target: str) -> DubroomError:
    """`source` is empty while it is unknown."""
    message = tr(
        "{model} can't translate {source} → {target}. Choose another translator.",
        model=model_id,
        source=language_word(source) or "…",
        target=language_word(target),
    )
    return DubroomError(Code.UNSUPPORTED_LANGUAGE, message, field="translator")


def voices_for(language: str) -> list[ModelInfo]:
    """The voices, the best first: the `preferred_voices`, then the others, and eSpeak NG last.

    Within each, good and fast Piper voices come first, then slower ones and Kokoro, and then rough ones.
    """
    notes = catalog_data("voices")
    ids = [f"kokoro:{name}" for name in notes["kokoro"] if speaks(_KOKORO_LANGUAGES[name[0]], language)]
    ids += [f"espeak:{tag}" for tag in catalog_data("espeak") if speaks(tag, language)]
    for key in catalog_data("piper"):
        if speaks(key.partition("-")[0].replace("_", "-"), language) and not missing_packages(key):
            speakers = notes["speakers"].get(key, catalog_data("piper")[key][2][:_LISTED_SPEAKERS])
            ids += [f"piper:{key}:{speaker}" for speaker in speakers] or [f"piper:{key}"]

    def rank(voice: ModelInfo) -> tuple[int, bool, int, int]:
        engine, name, *_ = voice.id.split(":")
        quality = _QUALITY_ORDER.index(name.rpartition("-")[2]) if engine == "piper" else 2
        tier = 3 if engine == "espeak" else 2 if name in notes["rough"] or quality == 3 else quality // 2
        preference = notes["preferred"].index(name) if name in notes["preferred"] else len(notes["preferred"])
        elsewhere = voice.languages[0] != language and ("-" in language or engine == "espeak")
        return tier, elsewhere, preference, quality

    usable = (voice for voice in ids if is_supported(voice) and voice.split(":")[1] not in notes["mislabelled"])
    voices = sorted(_found(*usable), key=rank)
    first = preferred_voices([voice for voice in voices if not is_basic_voice(voice.id)], language)
    return first + [voice for voice in voices if voice not in first]


def preferred_voices(voices: Sequence[ModelInfo], language: str) -> list[ModelInfo]:
    """The voices that are cleared for commercial use, or all if none is. A region that was asked for counts more."""
    local = [voice for voice in voices if voice.accent == language]
    if local and not any(voice.cleared for voice in local):
        return local
    return [voice for voice in voices if voice.cleared] or list(voices)


def target_languages() -> list[str]:
    """Every language with a voice on the device, with its regions where Piper's voices differ by region."""
    locales = {key.partition("-")[0].replace("_", "-") for key in catalog_data("piper") if "-" in key}
    bases = [base_language(locale) for locale in locales]
    regional = {locale for locale in locales if bases.count(base_language(locale)) > 1}
    return sorted({*bases, *map(base_language, catalog_data("espeak")), *regional, "zh-Hant"} - {"no"})


def is_basic_voice(voice: str) -> bool:
    return voice.startswith("espeak:")


def is_supported(model_id: str) -> bool:
    """False for a voice whose text front end Piper doesn't have yet. Its id stays known, since projects may name it."""
    return model_id.removeprefix("piper:") not in catalog_data("voices")["unsupported"]


def missing_packages(piper_key: str) -> str | None:
    """The arguments for `pip install`, if this voice reads its text with packages that aren't all installed."""
    packages, *modules = catalog_data("voices")["extras"].get(piper_key, [None])
    return None if all(map(find_spec, modules)) else packages


def speaks(tag: str, language: str) -> bool:
    return _language_family(tag) == _language_family(language)


def _language_family(tag: str) -> str:
    """Nynorsk has no models of its own."""
    return "nb" if base_language(tag) == "nn" else usual_code(tag)


def _argos_code(tag: str) -> str:
    return "zt" if is_traditional_chinese(tag) else "pb" if tag == "pt-BR" else _language_family(tag)


def _firefox_ids(source: str, target: str) -> list[str]:
    """The id of Firefox's translator for this pair, if one is known to exist."""
    pairs = known_pairs()
    source, target = ("zh_hant" if is_traditional_chinese(tag) else usual_code(tag) for tag in (source, target))
    pair = f"{source}-{target if f'en-{target}' in pairs else _language_family(target)}"
    return [f"firefox-{pair}"] if pairs.issuperset(_firefox_legs(pair)) else []


def _firefox_legs(pair: str) -> list[str]:
    source, target = pair.split("-")
    return [pair] if "en" in (source, target) or pair in known_pairs() else [f"{source}-en", f"en-{target}"]


def _found(*model_ids: str) -> list[ModelInfo]:
    return [model for model_id in model_ids if (model := find_model(model_id))]


def _model(
    model_id: str,
    kind: ModelKind,
    name: str,
    languages: tuple[str, ...],
    licence: str,
    *packages: ModelPackage,
) -> ModelInfo:
    size_bytes = sum(package.size_bytes for package in packages)
    return ModelInfo(model_id, kind, name, size_bytes, languages, licence, packages)


def _firefox(pair: str) -> ModelInfo | None:
    """Any two languages have an id, since the publisher may release a pair at any time."""
    if not (languages := languages_of(pair)):
        return None
    name = "Firefox, " + " → ".join(map(language_name, languages))
    return _model(
        f"firefox-{pair}", "translator", name, languages, "MPL-2.0", *map(firefox_package, _firefox_legs(pair))
    )


def _argos(pair: str) -> ModelInfo | None:
    source, _, target = pair.partition("-")
    legs = [pair] if pair in catalog_data("argos") else [f"{source}-en", f"en-{target}"]
    if source == target or not all(leg in catalog_data("argos") for leg in legs):
        return None
    languages = (_ARGOS_TAGS.get(source, source), _ARGOS_TAGS.get(target, target))
    name = "Argos, " + " → ".join(map(language_name, languages))
    licence = tr("Stated in each package")
    return _model(f"argos-{pair}", "translator", name, languages, licence, *map(argos_package, legs))


def _piper(voice: str) -> ModelInfo | None:
    key, has_speaker, speaker = voice.partition(":")
    if "-" not in key or key not in catalog_data("piper"):
        return None
    speakers = catalog_data("piper")[key][2]
    if has_speaker and speaker not in speakers:
        return None
    locale, person, quality = key.split("-")
    language = locale.replace("_", "-")
    notes = catalog_data("voices")
    who = f"{person}:{speaker or speakers[0]}" if speakers else person
    # The lists name a person, or else all of a model's speakers, or those whose names begin with three letters.
    names = {who, f"{locale}-{person}", f"{locale}-{person}:{who.partition(':')[2][:3]}"}
    register = next((register for register in TYPICAL_PITCH_HZ if not names.isdisjoint(notes[register])), "")
    pitch_hz = notes["measured_hz"].get(who, TYPICAL_PITCH_HZ.get(register))
    name = f"Piper {' '.join([person.replace('_', ' ').title(), speaker]).strip()}, {language} ({quality})"
    terms, number = piper_terms(key), speakers.index(speaker) if speaker else 0
    return replace(
        _model(f"piper:{voice}", "voice", name, (language,), terms.licence, piper_package(key)),
        pitch_hz=pitch_hz,
        slowness=notes["measured_slowness"].get(key),
        commercial=terms.commercial,
        credit=terms.credit,
        label=_piper_label(person, speakers[number] if speakers else "", number),
        sample_url=piper_sample_url(key, number),
    )


def _piper_label(person: str, speaker: str, number: int) -> str:
    """A speaker who has only a data set's code, such as `2422`, is numbered instead."""
    title = catalog_data("voices")["titles"].get(person) or person.replace("_", " ").title()
    if not speaker:
        return title
    is_name = speaker.isalpha() and len(speaker) > 3
    return f"{speaker.title()} ({title})" if is_name else f"{title} {number + 1}"


def _kokoro(voice: str) -> ModelInfo:
    language = _KOKORO_LANGUAGES[voice[0]]
    name = f"Kokoro {voice[3:].title()}, {language}"
    pitch_hz = TYPICAL_PITCH_HZ["high" if voice[1] == "f" else "low"]
    packages = (kokoro_style_package(voice), hub_package(KOKORO))
    return replace(
        _model(f"kokoro:{voice}", "voice", name, (language,), "Apache-2.0", *packages),
        pitch_hz=pitch_hz,
        commercial="cleared",
        label=voice[3:].title(),
        sample_url=catalog_data("samples").get(voice, ""),
    )


def _espeak(tag: str) -> ModelInfo:
    """Its speech is computed from rules, and the GPL doesn't cover what a program makes of its user's text."""
    model = _model(f"espeak:{tag}", "voice", f"eSpeak NG, {language_name(tag)}", (tag,), "GPL-3.0-or-later")
    return replace(model, commercial="cleared", label="eSpeak NG")
