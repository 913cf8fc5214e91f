"""Random lines of programs and terminals, which have most of ASCII's punctuation."""

import re
from random import Random

from streamtext.train.synth import phrases
from streamtext.train.synth.languages import common_word

# N is a name, E an expression, D a number, W a word, P a path and O an operator.
STATEMENTS = (
    *("N = E", "N = E", "N = E;", "N O= E", "return E", "return E;", "E", "E;", "N.N = E"),
    *("def N(N, N=D):", "def N(self, *N) -> N:", "class N(N):", "for N in E:", "if E O E:"),
    *("while E:", "elif not E:", "import N.N", "from N import N", "with E as N:", "@N", "# W W W"),
    *("if (E O E) {", "} else {", "for (int i = D; i < N; i++) {", "const N = (N) => E;"),
    *("let N: N<N> = E;", "#include <W.h>", "// W W W", "/* W W */", "N->N = &N;", "N::N(E);"),
    *('<W W="W">W</W>', '"N": E,', "N: E", "N: Dpx;", "- W: `N`", "W `N` W", "^[a-z]+\\d{D}$"),
    *("$ W -W P", "$ W --W=D | W", "W@W:~$ W P", ">>> E", "W: P:D: W W", "[D/D] W... D%"),
    *("-rw-r--r-- D W W D N.W", "C:\\W\\W> W", "export N=${N}", "W && W > P", "SELECT * FROM N;"),
)
EXPRESSIONS = (
    *(
        "N",
        "N",
        "N",
        "D",
        "D",
        "N(E)",
        "N()",
        "N.N(E)",
        "N(E, E)",
        "N[D]",
        "N[N]",
        "E O E",
        "N[D] O D",
        "N(E) O N",
    ),
    *("E O E", '"W W"', "'W'", "[E, E]", "{N: E}", "(E)", "-D", "!N", "N[D:]", "`W`", "None"),
)
OPERATORS = (*"++--**/%<>&|^", "==", "!=", "<=", ">=", "&&", "||", "<<", "**", "//")
PLACEHOLDER = re.compile(r"(?<![A-Z])[NEDWPO](?![A-Zo])")


def _name(rng: Random) -> str:
    if rng.random() < 0.15:
        return rng.choice("ijklnxyz") + rng.choice(("", "", "0", "1", "2"))
    parts = [common_word(rng, "en").replace("'", "") for _ in range(rng.choice((1, 1, 2)))]
    roll = rng.random()
    if roll < 0.2:
        return parts[0] + "".join(map(str.title, parts[1:]))
    name = "_".join(parts)
    return name.upper() if roll < 0.28 else f"__{name}__" if roll < 0.31 else name


def _expand(rng: Random, form: str, depth: int) -> str:
    def filled(placeholder: re.Match[str]) -> str:
        match placeholder[0]:
            case "E" if depth < 2:
                return _expand(rng, rng.choice(EXPRESSIONS), depth + 1)
            case "D":
                return rng.choice(
                    (rng.choice("0012"), str(rng.randrange(200)), phrases.decimal(rng))
                )
            case "W":
                return common_word(rng, "en")
            case "P":
                return rng.choice(("/", "./", "~/", "")) + _expand(rng, "W/N.W", depth)
            case "O":
                return rng.choice(OPERATORS)
            case _:
                return _name(rng)

    return PLACEHOLDER.sub(filled, form)


def statement(rng: Random) -> str:
    return _expand(rng, rng.choice(STATEMENTS), 0)
