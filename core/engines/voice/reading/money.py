"""Amounts of money, and other large ones: "$2 million" is said "2 million dollars", and "8bn" "8 billion"."""

from decimal import Decimal
from functools import cache

import regex
from babel.numbers import get_currency_name

from core.engines.voice.reading.context import END, START, Match, any_of, full_stop, rewrite, settled, words_before
from core.engines.voice.reading.conventions import Language
from core.engines.voice.reading.numbers import counting, in_digits, number_pattern, value_of
from core.engines.voice.reading.units import is_adjective

# A bare "$" is a dollar even where it also stands for the peso, since a dub's amounts come from another language.
_SIGNS = {"$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR", "₽": "RUB", "₩": "KRW", "₴": "UAH", "₪": "ILS"}
_SIGNS |= {"₺": "TRY", "₫": "VND", "₱": "PHP", "₦": "NGN", "฿": "THB", "R$": "BRL", "zł": "PLN", "Kč": "CZK"}
_QUALIFIED = {"US$": "USD", "U$S": "USD", "$US": "USD", "$ US": "USD", "C$": "CAD", "CA$": "CAD", "A$": "AUD"}
_QUALIFIED |= {"AU$": "AUD", "NZ$": "NZD", "HK$": "HKD", "MX$": "MXN"}
_QUALIFIED |= {code: code for code in ("USD", "EUR", "GBP", "JPY", "CHF", "CAD", "AUD", "CNY", "INR", "BRL", "MXN")}
# CLDR has only full names. What "US dollars" shares with "Canadian dollars" is the everyday one.
_NAMESAKES = {"USD": "CAD", "GBP": "EGP", "INR": "PKR", "KRW": "KPW", "RUB": "BYN", "PHP": "MXN"}
_COUNTRIES = {"JPY": "JP", "BRL": "BR", "UAH": "UA", "TRY": "TR", "PLN": "PL", "CZK": "CZ", "THB": "TH", "NGN": "NG"}
# In these languages, the last word of a currency's name takes an ending that it has only after the country.
_POSSESSIVE_NAMES = ("az", "ba", "kk", "ky", "tk", "tr", "tt", "ug", "uz")
_POWERS = (3, 6, 9, 12)
_MYRIADS = "[百千万萬亿億兆천만억조]+"
_MANY = Decimal(1_000_000)


def read_money(text: str, language: Language) -> str:
    for pattern in _patterns(language):
        text = rewrite(pattern, text, lambda match: _amount(match, language))
    return text


def read_scales(text: str, language: Language) -> str:
    """With no currency beside it, a single letter may be anything, as in "5m" and "4K"."""

    def read(match: Match) -> str | None:
        if (value := value_of(match["number"], language)) is None:
            return None
        scale = _scale_word(value, match["short"], language)
        return f"{counting(value, scale, words_before(match), language)} {scale}{full_stop(match, language)}"

    shorts = any_of(short for short in language.conventions.scales if len(short) > 1)
    return rewrite(rf"{START}(?P<number>{number_pattern(language)}) ?(?P<short>{shorts}){END}(?![-'’])", text, read)


@cache
def _patterns(language: Language) -> tuple[str, str]:
    """For a sign before the number, and for one after it."""
    conventions, number = language.conventions, number_pattern(language)
    sign, minus = any_of(_SIGNS | _QUALIFIED), r"(?P<minus>(?<![^ (])[-−])?"
    words = any_of(_scale_words(language))
    if not conventions.articles:  # CLDR lists the nominative only, so other cases are known by their stem.
        words = rf"(?:{words}|{any_of(word[:5] for word in _scale_words(language) if len(word) > 5)}\p{{L}}+)"
    scale = rf"(?: (?P<scale>(?i:{words}))| ?(?P<short>{any_of(_short_scales(language))})|(?P<scale>{_MYRIADS}))"
    amount = rf"(?P<number>{number})(?:[.,][-–])?"
    lowest = rf"(?:(?P<lowest>{number}) {any_of([conventions.range])} {sign}?)?"
    code = rf"(?: (?P<code>{any_of(code for code in _QUALIFIED if code.isalpha())}))?"
    return (
        rf"{minus}{START}(?<![0-9] ?)(?P<sign>{sign}) ?{lowest}{amount}{scale}?{code}{END}",
        rf"{minus}{START}{amount}(?:{scale}(?: {any_of([conventions.of])})?)? ?(?P<sign>{sign}){END}",
    )


def _amount(match: Match, language: Language) -> str | None:
    parts, before = match.groupdict(), words_before(match)
    sign = parts.get("code") or match["sign"]
    currency = "CNY" if sign == "¥" and language.code == "zh" else (_SIGNS | _QUALIFIED)[sign]
    value = value_of(match["number"], language)
    if value is None or get_currency_name(currency, locale=language.locale) == currency:
        return None
    is_singular = is_adjective(match, language)
    is_everyday = sign in _SIGNS or (sign == "US$" and language.code == "pt")

    def name(count: Decimal) -> str:
        return _name(currency, Decimal(1) if is_singular else count, is_everyday, language)

    opening = f"{settled(parts['lowest'])} {language.conventions.range} " if parts.get("lowest") else ""
    # "$5 million dollars" names its currency twice.
    names = any_of(name(count) for count in (Decimal(1), value, _MANY))
    is_named = regex.match(rf"(?i)[ -]{names}\b", match.string, pos=match.end())
    if scale := match["scale"] or (match["short"] and _scale_word(value, match["short"], language)):
        words = counting(value, scale, before, language) + " " * (not regex.match(_MYRIADS, scale)) + scale
        is_noun = _scale_words(language).get(scale.lower()) != 3
        return (
            (match["minus"] or "") + opening + (words if is_named else _joined(words, name(_MANY), is_noun, language))
        )
    whole, cents = Decimal(int(value)), int(value % 1 * 100)
    has_cents = value.as_tuple().exponent == -2
    if has_cents and not cents:
        value = whole
    if is_named or match["minus"] or opening:
        return (match["minus"] or "") + opening + in_digits(value, language) + ("" if is_named else f" {name(value)}")
    if has_cents and cents and currency in language.conventions.cent_names:
        amount = f"{counting(whole, name(whole), before, language)} {name(whole)}" if whole else ""
        return _with_cents(amount, cents, currency, language)
    is_millions = value >= _MANY and not value % _MANY
    return _joined(counting(value, name(value), before, language), name(value), is_millions, language)


def _joined(number: str, name: str, ends_in_noun: bool, language: Language) -> str:
    """The Romance languages say "2 millions of dollars"."""
    of = language.conventions.of if ends_in_noun else ""
    if of and language.code == "fr" and name[0] in "aeiou":
        return f"{number} d'{name}"
    return " ".join(filter(None, (number, of, name)))


def _with_cents(amount: str, cents: int, currency: str, language: Language) -> str:
    conventions = language.conventions
    name = conventions.cent_names[currency][cents != 1]
    named = f"{counting(Decimal(cents), name, [''], language)} {name}"
    if not amount:
        return named
    template = conventions.named_cents if cents < 10 else conventions.cents
    return template.format(amount=amount, cents=settled(cents), named=named)


def _name(currency: str, count: Decimal, is_everyday: bool, language: Language) -> str:
    def words(code: str) -> list[str]:
        name = get_currency_name(code, count, language.locale)
        return (name.lower() if language.code == "pt" else name).replace("US-", "US ").split()

    name = words(currency)
    is_everyday = is_everyday and language.code not in _POSSESSIVE_NAMES
    if is_everyday and currency in _NAMESAKES:
        name = [word for word in name if word in words(_NAMESAKES[currency])] or name
    elif is_everyday and currency in _COUNTRIES:
        country = language.locale.territories.get(_COUNTRIES[currency], "").lower().replace("é", "a")[:3]
        name = [word for word in name if not word.lower().replace("é", "a").startswith(country)] or name
    return " ".join(name)


def _scale_word(value: Decimal, abbreviation: str, language: Language) -> str:
    """The abbreviation in full, or as it is where the language doesn't count in thousands."""
    forms = language.locale.compact_decimal_formats["long"]
    size = str(10 ** _short_scales(language)[abbreviation])
    pattern = forms.get(language.locale.plural_form(value), {}).get(size) or forms["other"][size]
    word = regex.fullmatch(r"0\s?(\D+)", pattern.pattern)
    return word[1] if word else abbreviation


@cache
def _scale_words(language: Language) -> dict[str, int]:
    """Each form of "thousand", "million" and so on, in small letters, with its power of ten."""
    return {word.lower(): power for word, power in _compact_words(language, "long").items()}


@cache
def _short_scales(language: Language) -> dict[str, int]:
    return language.conventions.scales or _compact_words(language, "short") | {"k": 3, "K": 3, "M": 6}


def _compact_words(language: Language, length: str) -> dict[str, int]:
    patterns = (
        (forms[str(10**power)].pattern.replace("'", ""), power)
        for forms in language.locale.compact_decimal_formats[length].values()
        for power in _POWERS
        if str(10**power) in forms
    )
    return {" ".join(text.split()[1:]): power for text, power in patterns if regex.match(r"0\s\p{L}", text)}
