"""Bit flags on words and tokens. They are plain integers so that kernels can read them."""

# What kind of word it is. Those with a list in data/*.toml take its name, in capitals.
CONTENT = 1 << 0  # not a function word; interjections count, as in Higashinaka et al., section 5.2
FUNCTION = 1 << 1
COURTESY = 1 << 2  # a content word that says nothing about the matter in hand
LEAD = 1 << 3  # may be trimmed from the start of a line
BACKCHANNEL = 1 << 4
NEGATION = 1 << 5
CONDITION = 1 << 6
ATTACHED = 1 << 7  # opens a clause that qualifies the one before it
WONDER = 1 << 8  # the "if" after it means "whether"
DANGLING = 1 << 9  # cannot end a clause
JOINER = 1 << 10
TITLE = 1 << 11
ABBREVIATION = 1 << 12
DIGITS = 1 << 13  # written in digits alone
CODE = 1 << 14  # letters and digits together
DIGIT_WORD = 1 << 15
TENS = 1 << 16
SCALE = 1 << 17
ORDINAL = 1 << 18
MONTH = 1 << 19
UNIT = 1 << 20
PRICE = 1 << 21  # an amount may follow
LETTER = 1 << 22
PHONETIC = 1 << 23
STREET = 1 << 24
MAIL_END = 1 << 25
MAIL_SIGN = 1 << 26
AT = 1 << 27
ASK_NUMBER = 1 << 28
ASK_SECRET = 1 << 29
ASK_BIRTH = 1 << 30
ASK_NAME = 1 << 31
ASK_ADDRESS = 1 << 32
ASK_PHONE = 1 << 33
ASK_EMAIL = 1 << 34
ASK_WORD = 1 << 35  # a security question that a word answers
PERSON = 1 << 36  # a name, by part of speech
PLACE = 1 << 37
DETERMINER = 1 << 38
ENDING = 1 << 39  # the last digits of a number follow
WEEKDAY = 1 << 40
REPEATER = 1 << 41  # "double", "triple"
ZERO = 1 << 42  # "oh", which is a digit only among digits
HEDGE = 1 << 43  # said around an answer, and never the answer
DATED = 1 << 44  # a year may follow
INTRODUCE = 1 << 45  # a name may follow
QUIZ = 1 << 46  # what security questions ask about
FAVOURITE = 1 << 47  # "first" pet, "favourite" team
COPULA = 1 << 48
SPELLS = 1 << 49  # "k as in kilo"
THANKS = 1 << 50
SERVICE = 1 << 51  # what a script thanks for, or offers
REQUEST = 1 << 52  # how credentials are asked for
SHORT_FORM = 1 << 53  # its dot ends a sentence only before a capital
WAITS = 1 << 54  # "take your time", "say that again": a question stays open
NOTE = 1 << 55  # what a vendor's tag or a recogniser's note says
EXPIRY = 1 << 60
CARD = 1 << 61
THING = 1 << 62  # the code beside it names a product or a fault
# Bits 56 to 59 are masking's own.
FILLER = FUNCTION | COURTESY | LEAD | BACKCHANNEL  # Every other word has substance.
ASKS = ASK_NUMBER | ASK_SECRET | ASK_BIRTH | ASK_NAME | ASK_ADDRESS | ASK_PHONE | ASK_EMAIL
NUMERIC = DIGITS | CODE | DIGIT_WORD | TENS | SCALE | ORDINAL

# How one token is written, and what stands between it and the token before.
CAPITAL = 1 << 0
UPPER = 1 << 1  # every letter is a capital
AFTER_STOP = 1 << 2
AFTER_QUESTION = 1 << 3
AFTER_COMMA = 1 << 4
GLUED = 1 << 5  # no space before it
AFTER_DOT = 1 << 6
AFTER_AT = 1 << 7
MONEY = 1 << 8  # a currency sign stands before it
BRACKETED = 1 << 9  # inside [...] or <...>: a recogniser's note, not speech
AFTER_COLON = 1 << 10
BEFORE_STOP = 1 << 11
BEFORE_QUESTION = 1 << 12
BEFORE_PERCENT = 1 << 13
FIRST = 1 << 14  # opens its utterance

# Roles, in the order of names.ROLES.
CALLER, AGENT, SYSTEM, UNKNOWN = range(4)
