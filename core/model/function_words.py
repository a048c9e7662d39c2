"""The small words that tell where phrases begin and end. Other languages are divided by punctuation alone."""

from dataclasses import dataclass
from functools import cache

from core.languages import base_language

# For each language: conjunctions and relative words, then prepositions, then whatever else belongs with the next word.
_WORDS = {
    "en": (
        "and but or nor because although though while whereas when whenever if unless until which who whose where that",
        "in on at to for from with without by about into onto over under through between among during after before "
        "since against towards toward within like as than",
        "of very not is are was were has have had will would can could should must "
        "be been i we they he she each every some any no such",
    ),
    "es": (
        "y e o u pero sino porque aunque mientras cuando si que quien quienes donde pues como ni",
        "a al en con sin por para desde hasta hacia entre sobre bajo contra durante según tras ante mediante",
        "de del lo tu tus este esta estos estas ese esa muy más no se me "
        "te le les nos es son ha han había fue cada través",
    ),
    "pt": (
        "e ou mas porém porque embora enquanto quando se que quem onde pois como nem",
        "ao aos à às em no na nos nas num numa com sem por pelo pela pelos pelas para desde até entre sobre sob contra "
        "durante após",
        "de do da dos das meu minha seu sua seus suas este esta esse essa muito mais não é são foi tem cada através",
    ),
    "fr": (
        "et ou mais car donc parce puisque quoique tandis lorsque quand si que qu qui dont où comme ni",
        "à au aux en dans avec sans par pour depuis vers entre sur sous contre pendant selon après avant chez",
        "de d du des ton ta tes notre votre leur leurs ce cet cette ces très "
        "ne se me te je il ils on est sont a ont chaque",
    ),
    "it": (
        "e ed o oppure ma però perché poiché sebbene mentre quando se che cui dove come né",
        "a ad al alla ai alle in nel nella nei nelle con senza per da dal dalla tra fra su sul sulla contro durante "
        "dopo verso",
        "di del dello della dei degli delle mio mia suo sua questo questa molto più non "
        "si mi ti ci è sono ha hanno ogni",
    ),
    "de": (
        "und oder aber sondern denn weil obwohl während wenn als dass daß ob damit bevor nachdem sowie wie",
        "in im ins an am auf aus bei beim mit nach seit von vom zu zum zur für durch gegen ohne um über unter zwischen "
        "vor wegen",
        "des eines mein meine meinen sein seine seinen ihre ihren dieser diese dieses diesen kein keine keinen sehr",
    ),
    "nl": (
        "en of maar want omdat hoewel terwijl wanneer als dat die waar zodat",
        "in op aan bij met naar voor door tegen zonder om over onder tussen uit na tijdens",
        "van mijn zijn onze hun deze geen te",
    ),
    "ro": (
        "și sau dar iar însă deoarece fiindcă deși când dacă că care unde",
        "în la cu fără pentru din prin spre între despre după pe",
        "de un o unei unui al a ai ale nu se mai foarte",
    ),
    "pl": (
        "i a oraz lub albo ale lecz bo ponieważ chociaż gdy kiedy jeśli że który która które gdzie",
        "w we na z ze do od dla przez przy po pod nad bez o u między przed",
        "nie ten ta te bardzo",
    ),
    "ru": (
        "и а но или потому хотя когда если что чтобы который которая которое которые где пока",
        "в во на с со к от для по из за под над без о об у между перед при после через",
        "не этот эта эти очень",
    ),
    "uk": (
        "і й а але або бо хоча коли якщо що щоб який яка яке які де поки",
        "в у на з із до від для по за під над без про між перед при після через",
        "не цей ця ці дуже",
    ),
}
_ARTICLES = {
    "en": "a an the my your his our their its",
    "es": "el la los las un una unos unas mi mis su sus",
    "pt": "o a os as um uma uns umas",
    "fr": "le la les l un une mon ma mes son sa ses",
    "it": "il lo la i gli le un uno una",
    "de": "der die das den dem ein eine einen einem einer",
    "nl": "de het een",
}


@dataclass(frozen=True, slots=True)
class FunctionWords:
    conjunctions: frozenset[str]
    prepositions: frozenset[str]
    articles: frozenset[str]
    never_last: frozenset[str]
    """Every word that belongs with the word after it, which includes all of the above."""


@cache
def function_words(language: str) -> FunctionWords:
    tag = base_language(language)
    groups = [frozenset(words.split()) for words in (*_WORDS.get(tag, ("", "", "")), _ARTICLES.get(tag, ""))]
    return FunctionWords(groups[0], groups[1], groups[3], frozenset[str]().union(*groups))
