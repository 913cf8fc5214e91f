"""The languages that text is rendered in: their words, and their letters beyond ASCII."""

from functools import cache
from random import Random

from wordfreq import top_n_list

from streamtext.nets.alphabet import INDEX, unaccented

# The languages that `wordfreq` has words for, with their shares of the words on signs.
LANGUAGES = {
    **{"en": 62, "es": 6, "fr": 6, "de": 5, "pt": 3, "it": 2, "pl": 2, "cs": 2, "tr": 2},
    **dict.fromkeys(("nl", "sv", "da", "fi", "hu", "ro", "id", "nb", "sh"), 1),
    **dict.fromkeys(("ca", "is", "lt", "lv", "sk", "sl"), 0.5),
}
LETTERS = {
    "az": "çəğıöşü",
    "ca": "àçèéíïòóúü",
    "cs": "áčďéěíňóřšťúůýž",
    "cy": "âêîôûŵŷïëáàẁẃẅỳÿ",
    "da": "æøå",
    "de": "äöüß",
    "eo": "ĉĝĥĵŝŭ",
    "es": "áéíñóúü",
    "et": "äõöüšž",
    "fr": "àâçèéêëîïôœùûüÿ",
    "hu": "áéíóöőúüű",
    "is": "áæðéíóöúýþ",
    "it": "àèéìòù",
    "lt": "ąčęėįšūųž",
    "lv": "āčēģīķļņšūž",
    "mt": "ċġħżà",
    "pl": "ąćęłńóśźż",
    "pt": "àáâãçéêíóôõú",
    "ro": "ăâîșț",
    "se": "áčđŋšŧž",
    "sh": "čćđšž",
    "sk": "áäčďéíĺľňóôŕšťúýž",
    "sq": "çë",
    "sv": "åäö",
    "tr": "çğıöşü",
}
# Where `wordfreq` has no words, those of another language are respelled.
STAND_INS = {"az": "tr", "cy": "en", "eo": "es", "et": "fi", "mt": "it", "se": "fi", "sq": "ro"}
LOOK_ALIKES = {"ə": "e", "ŋ": "n", "\u0131": "i", "æ": "a", "œ": "o", "þ": "t", "ß": "s"}


@cache
def vocabulary(language: str) -> list[str]:
    """The commonest first. `wordfreq` spells ß as ss."""
    words = top_n_list(language, 60_000 if language == "en" else 15_000)
    return [word for word in words if len(word) <= 16 and all(c in INDEX for c in word)]


@cache
def _words_with(language: str, letter: str) -> list[str]:
    return [word for word in vocabulary(language) if letter in word]


def common_word(rng: Random, language: str) -> str:
    """About as often as it is said, so that short words stand side by side."""
    words = vocabulary(STAND_INS.get(language, language))
    word = words[int(len(words) ** rng.random() ** 0.8) - 1]
    if language == "de" and rng.random() < 0.5:
        return word.replace("ss", "ß", 1)
    if language == "ca" and rng.random() < 0.3:
        return word.replace("ll", "l·l", 1)
    return word


def accented_word(rng: Random, language: str) -> str:
    """A word with one of a language's own letters, each of which is as likely as the others."""
    letter = rng.choice(LETTERS[language])
    source = STAND_INS.get(language, language)
    if len(words := _words_with(source, letter)) >= 20:
        return words[int(len(words) * rng.random() ** 2)]
    base = "ss" if letter == "ß" else LOOK_ALIKES.get(letter, unaccented(letter))
    return rng.choice(_words_with(source, base)).replace(base, letter, 1)


@cache
def _variants(base: str) -> list[str]:
    letters = sorted(set("".join(LETTERS.values())))
    return [c for c in letters if LOOK_ALIKES.get(c, unaccented(c)) == base]


def overaccented_word(rng: Random) -> str:
    """A word of no language, with accents on many letters. It shows rare letters often."""
    word = rng.choice(vocabulary(rng.choice(list(LANGUAGES))))
    # A letter with many forms, such as u, takes one more often than a letter with few.
    return "".join(
        rng.choice(forms) if rng.random() < 0.2 * len(forms := _variants(c)) ** 0.5 else c
        for c in word
    )


def upper(text: str, language: str) -> str:
    return (text.replace("i", "İ") if language in {"tr", "az"} else text).upper()


def capitalised(text: str, language: str) -> str:
    return upper(text[:1], language)[:1] + text[1:]
