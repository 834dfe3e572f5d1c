"""The small words of other languages: enough to tell that a text is not English, and what it is about."""

import re

from boundmem.language.english import STOP_WORDS, word_set
from boundmem.language.words import is_unspaced

# German, Dutch, Scandinavian, French, Spanish, Portuguese, Italian, Polish.
_SMALL_WORDS = word_set("""
    das dem der ein eine es für ich ist mein meine mit nicht und wann warum welche wer wie wir wo zu
    een het hoe ik mijn waar wat är det er hur hva hvad hvor jag jeg och og på vad
    avec ce dans des du est et je le les mon ou où pour pourquoi quand quel quelle qui sur un une
    cómo con cuál cuándo cuánto de del dónde el en está la las los mi para por que qué quién se una
    como é em meu minha não onde qual quando quem um uma che chi cosa di è il mio perché
    co czy gdzie jak jest kiedy się
""")
# Question words, endings and particles of Chinese, Japanese and Korean. Compiled when first used.
_SMALL_UNSPACED = (
    "为?什[么麼]|怎[么麼]|时候|多少|我们|[我你的了是吗嗎呢哪谁誰]"
    "|[でま]すか|どこ|いつ|だれ|[何のはをがに]"
    "|언제|어디|무엇|누구|어떻게|하?나요|인가요|[습입]니까|[뭐왜는은을를]"
)


def seems_foreign(words: list[str]) -> bool:
    """Whether some lower-case words hold no fewer small words of other languages than of English."""
    foreign = sum(word in _SMALL_WORDS for word in words)
    return foreign > 0 and foreign >= sum(word in STOP_WORDS for word in words)


def small_words(words: list[str]) -> set[str]:
    """Those among some lower-case words. In a script without spaces a word is one character."""
    found = {word for word in words if word in _SMALL_WORDS} if seems_foreign(words) else set()
    unspaced = "".join(filter(is_unspaced, words))
    return found.union(*re.findall(_SMALL_UNSPACED, unspaced)) if unspaced else found
