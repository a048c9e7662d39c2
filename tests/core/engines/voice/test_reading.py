"""The words that a voice is given. Digits that remain are read by the voice as a plain cardinal."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.engines.voice.phonemes import espeak_phonemes
from core.engines.voice.reading.words import spoken_words

VOICE = "piper:any"


def cases(table):
    """Each row is a language, a text and its reading. A row without a reading must stay as it is written."""
    rows = [[cell.strip() for cell in row.split("|")] for row in table.strip().splitlines()]
    return pytest.mark.parametrize(("language", "text", "said"), [(row[0], row[1], row[-1]) for row in rows])


@cases("""
    en | Pay $12, or £7.25 a week. | Pay 12 dollars, or 7 pounds 25 a week.
    en | Only $1, $0.99 or $3.05. | Only 1 dollar, 99 cents or 3 dollars and 5 cents.
    en | It was a $4m deal for €3 billion. | It was a 4 million dollar deal for 3 billion euros.
    en | Say $5-10 million, or $5 million dollars. | Say 5 to 10 million dollars, or 5 million dollars.
    en | For US$40 or ¥500, or $9/month. | For 40 US dollars or 500 yen, or 9 dollars per month.
    en | Here are two $20 bills. | Here are two 20 dollar bills.
    es | Son 21 £, 1 € y 3,50 €. | Son veintiuna libras, un euro y 3 euros con 50.
    es | Ganó $2 millones. | Ganó 2 millones de dólares.
    fr | Pour 2 M€ ou 1,50 $. | Pour 2 millions d'euros ou 1 dollar 50.
    de | Für 1 € statt 2 Mio. € oder 5,- €. | Für einen Euro statt 2 Millionen Euro oder 5 Euro.
    pt | Custa R$ 3,50 ou R$ 2 mil. | Custa 3 reais e 50 centavos ou 2 mil reais.
    it | Costa 1 £ o 2 mln €. | Costa una sterlina o 2 milioni di euro.
    ru | Это $45 или $2 млн. | Это 45 долларов или 2 миллиона долларов.
    tr | Tam $5. | Tam 5 ABD doları.
    zh | 花了$2万 | 花了2万 美元
""")
def test_money(language, text, said):
    assert spoken_words(text, language, VOICE) == said


@cases("""
    en | There are 8bn of us, and 5m cats in 4K. | There are 8 billion of us, and 5m cats in 4K.
    it | Sono 2 mln di euro per 1 mld di persone. | Sono 2 milioni di euro per un miliardo di persone.
    de | Von 5 Mio. Euro bleibt 1 Mio. übrig. | Von 5 Millionen Euro bleibt eine Million übrig.
    de | Es sind 3 Mrd. Das ist viel. | Es sind 3 Milliarden. Das ist viel.
    es | Hay 3 mill. de casas. | Hay 3 millones de casas.
    fr | Il y a 8 Mds de gens. | Il y a 8 milliards de gens.
""")
def test_an_abbreviated_million_needs_no_currency_sign(language, text, said):
    assert spoken_words(text, language, VOICE) == said


@cases("""
    en | In 1500 there were 1500 people. | In fifteen hundred there were 1500 people.
    en | It ended. 1905 was calm. | It ended. Nineteen oh five was calm.
    en | From 1914-1918 to the 1990s. | From nineteen fourteen to nineteen eighteen to the nineteen nineties.
    en | On Jan. 3 and 21 May. | On January third and the twenty-first of May.
    en | In May 20 people left.
    en | They march 20 miles.
    en | On 25/12/2020. | On December twenty-fifth, twenty twenty.
    en | On 3/4/2020. | On 3 4 twenty twenty.
    en-US | On 3/4/2020. | On March fourth, twenty twenty.
    en-GB | On 3/4/2020. | On the third of April twenty twenty.
    en | On 31/02/2020.
    es | El 3/4/2020. | El 3 de abril de 2020.
    fr | Le 01/05/1990. | Le premier mai 1990.
    pt | Em 1 de maio. | Em primeiro de maio.
    de | Am 03.05.1990 kamen 1500 Gäste. | Am dritten Mai neunzehnhundert neunzig kamen 1500 Gäste.
    de | Vom 3. bis 5. Mai. | Vom dritten bis fünften Mai.
    nl | Op 2020-05-03. | Op 3 mei 2020.
    zh | 在2008年 | 在二零零八年
    en | In 1990-95, not 2019-20. | In nineteen ninety to 95, not twenty nineteen 20.
""")
def test_years_and_dates(language, text, said):
    assert spoken_words(text, language, VOICE) == said


@cases("""
    en | At 8:00, 8:05 or 8:30 p.m. Then we eat. | At 8 o'clock, 8 oh 5 or 8 30 P-M. Then we eat.
    en | Open 9am-5pm. | Open 9 A-M to 5 P-M.
    en | Read John 3:16 in 16:9.
    es | A la 1:30 o a las 21:00. | A la una y 30 o a las veintiuna horas.
    fr | De 9h30 à 21:00. | De 9 heures 30 à vingt et une heures.
    de | Um 9:00 am Montag, bis 1.30 Uhr. | Um 9 Uhr am Montag, bis ein Uhr 30.
    de | Es steht 2:1. | Es steht 2 zu 1.
    pt | Às 2h ou às 9h30. | Às duas horas ou às 9 e 30.
    it | Alle 9.30, non all'1:00. | Alle 9 e 30, non all'una.
""")
def test_times(language, text, said):
    assert spoken_words(text, language, VOICE) == said


@cases("""
    en | A 3 km run, then 1 km at 60 mph. | A 3 kilometer run, then 1 kilometer at 60 miles per hour.
    en | It is -5°C and 2m deep. | It is -5 degrees Celsius and 2 meters deep.
    en | She won the 100m. | She won the 100 meters.
    en | Cut 3/4 of it to 20x30 cm. | Cut three quarters of it to 20 by 30 centimeters.
    en | Take one 500mg tablet. | Take one 500 milligram tablet.
    en | Some 5m people use 5G in seat 4L.
    es | Hay 5 ha de bosque y el 5 ha ganado. | Hay 5 hectáreas de bosque y el 5 ha ganado.
    fr | Les 3 m'ont donné 2 kg. | Les 3 m'ont donné 2 kilogrammes.
    de | Nach 5 km sind es 1 %. | Nach 5 Kilometern sind es ein Prozent.
    pl | To 5 km i 22 km, 5 w domu. | To 5 kilometrów i 22 kilometry, 5 w domu.
    ru | Ещё 21 км. | Ещё 21 километр.
    ht | Se $5 pou 5 km.
    en | Take 10 lbs. of it, or 5 kg. Then stop. | Take 10 pounds of it, or 5 kilograms. Then stop.
""")
def test_units(language, text, said):
    assert spoken_words(text, language, VOICE) == said


@cases("""
    es | Con 21 años, 21 personas y 200 casas. | Con veintiún años, veintiuna personas y doscientas casas.
    es | Tengo 1 día y 1 mano. | Tengo un día y una mano.
    es | El capítulo 1 habla, y en 1800 había paz.
    pt | Há 2 dias, 2 vezes. | Há 2 dias, duas vezes.
    fr | Après 21 semaines. | Après vingt et une semaines.
    it | Ho 1 casa e 1 cane. | Ho una casa e un cane.
    de | Nur 1 Frau kam mit 1 Kind. | Nur eine Frau kam mit einem Kind.
    de | Ich habe 1 Hund. | Ich habe einen Hund.
    es | Son 10 000 hombres, o $1,500. | Son 10000 hombres, o 1500 dólares.
    es-MX | Son 1,234 libros y 3.141 km. | Son 1234 libros y 3 punto 141 kilómetros.
    de | Es sind 1,234 oder 1.234.
    es | Llama al 612 345 678.
    en | We won 3-2 with 10-15 fans. | We won 3 2 with 10 to 15 fans.
    en | Call 555-1875. | Call 5 5 5, 1 8 7 5.
    en | Get v1.2.3, version 2.10, 192.168.1.1, 007, 1080p or the F-16.
    it | Il binario 1 apre.
""")
def test_numbers_agree_and_codes_stay(language, text, said):
    assert spoken_words(text, language, VOICE) == said


@cases("""
    en | Her 21st year. | Her twenty-first year.
    es | El 1.º piso, la 2.ª vez, y hace 30º. | El primer piso, la segunda vez, y hace 30°.
    fr | La 1re fois, au XIXe siècle. | La première fois, au dix-neuvième siècle.
    it | Il 3° posto nel XX secolo. | Il terzo posto nel ventesimo secolo.
    de | Der 3. Platz in der 2. Klasse, sein 1. Spiel. | Der dritte Platz in der zweiten Klasse, sein erstes Spiel.
    de | Ich nehme die 3. Das ist gut.
    en | Edward VII and Elizabeth I of England. | Edward the seventh and Elizabeth the first of England.
    en | Rocky IV is about World War I. | Rocky 4 is about World War 1.
    en | I told Henry I was late for the part I like.
    en | Malcolm X will mix an IV drip in size XL.
    es | Isabel II y Alfonso XIII. | Isabel segunda y Alfonso 13.
    es | La II Guerra Mundial, en el siglo XX. | La segunda Guerra Mundial, en el siglo 20.
    fr | Napoléon Ier et Louis XIV. | Napoléon premier et Louis 14.
    fr | Le Ver et la Vie.
    pt | Com D. Pedro II. | Com Dom Pedro segundo.
    de | Karl V. kam mit Elisabeth II. Er ging. | Karl der Fünfte kam mit Elisabeth der Zweiten. Er ging.
""")
def test_ordinals_and_roman_numerals(language, text, said):
    assert spoken_words(text, language, VOICE) == said


@cases("""
    en | Mr. and Mrs. Hall saw Dr. Who. | Mister and Missus Hall saw Doctor Who.
    en | St. Paul is on Main St. Then turn. | Saint Paul is on Main Street. Then turn.
    en | Ask J. K. Hall of the U.S. Army. | Ask J K Hall of the U-S Army.
    en | Take vitamin C. Doctors agree. So do I. Peter left.
    es | La Sra. Ruiz vive en EE. UU. Yo no. | La señora Ruiz vive en Estados Unidos. Yo no.
    fr | M. Roux et Mme Roux. | Monsieur Roux et madame Roux.
    de | Dr. Roth mag z.B. Autos. | Doktor Roth mag zum Beispiel Autos.
    it | La dott.ssa Neri e l'avv. Bruni. | La dottoressa Neri e l'avvocato Bruni.
    en | 'Mr. Hall' won't. Ann will. | 'Mister Hall' won't. Ann will.
    nl | Vraag het Dr. Smit. | Vraag het Dr Smit.
    en | See https://example.org/a_b. | See example dot org slash A underscore B.
    es | Escribe a ana.ruiz@example.es. | Escribe a ana punto ruiz arroba example punto E-S.
    pl | Na https://example.org/ dziś. | Na example.org dziś.
    en | Done.It works with Node.js.
""")
def test_titles_and_addresses(language, text, said):
    assert spoken_words(text, language, VOICE) == said


@cases("""
    en | Nice 👍🏽 work 👨‍👩‍👧 ☀️ 🇫🇷! | Nice work!
    en | All 🆗, send 🆘 at gate 🅱️ or 1️⃣. | All OK, send SOS at gate B or 1.
    en | I ❤️ Rome. | I love Rome.
    ja | 席は🈵です | 席は満です
    en | SHOW IT TO US. | Show it to us.
    en | THE FBI AND THE US ARMY DON'T KNOW I'M TOM. | The FBI and the US army don't know I'm tom.
    en | That was SO BAD of the EPA. | That was so bad of the EPA.
    en | The US needs IT staff, said the WHO. | The US needs IT staff, said the W-H-O.
    es | NO ES DE LA CIA. | No es de la CIA.
    de | Das ist NIE gut für die EU. | Das ist nie gut für die EU.
""")
def test_emoji_and_capitals(language, text, said):
    assert spoken_words(text, language, VOICE) == said


@pytest.mark.parametrize(
    ("language", "voice", "text"),
    [
        ("en", "en-us", "Dr. Hall met Prof. A. B. Cole."),
        ("de", "de", "Am 3. Mai kam Dr. Roth zu Karl V. nach Ulm."),
        ("es", "es", "El Sr. Ruiz fue a EE. UU. en mayo."),
    ],
)
def test_no_dot_inside_a_sentence_ends_it(language, voice, text):
    assert len(espeak_phonemes(text, voice)) > 1
    assert len(espeak_phonemes(spoken_words(text, language, VOICE), voice)) == 1


def test_a_providers_voice_gets_the_text_as_written_without_its_pictures():
    assert spoken_words("🆗, $5 for Dr. Hall 🎉", "en", "openai:tts-1:alloy") == "OK, $5 for Dr. Hall"


PIECES = (
    "$ € R$ % km m h °C 0 1 21 007 1875 00 000 . , : - / ' º th er M Mio. May Mai pm Uhr I VIII Henry Dr. A US ❤️ @ ٣"
)


@settings(max_examples=300, deadline=None)
@given(
    st.lists(st.sampled_from([*PIECES.split(), *" " * 12, "9" * 40]), max_size=9).map("".join),
    st.sampled_from(["en", "es-MX", "fr", "de-CH", "pt-PT", "it", "ru", "ar", "zh-Hant", "ht"]),
)
def test_any_text_with_a_word_or_a_number_keeps_something_to_say(text, language):
    assert any(map(str.isalnum, spoken_words(text, language, VOICE))) or not any(map(str.isalnum, text))


def test_the_window_can_ask_without_loading_an_engine():
    code = """if True:
        import sys
        from core.engines.voice.reading.words import spoken_words
        assert not {"babel", "regex"} & set(sys.modules)
        assert spoken_words("$5", "en", "espeak:en") == "5 dollars"
        assert not {"numpy", "onnxruntime", "piper", "espeakng_loader"} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", code], check=True)
