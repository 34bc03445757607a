"""Words that show what a sentence does: deny, end, correct, suppose, or state a built-in predicate.

A cue only ever lets a model's line through or stops it; none makes a fact.
"""

import re
from collections.abc import Mapping


def _cue(words: str, anywhere: str = "") -> re.Pattern[str]:
    """Whole `words`, where _ is a space and * any ending; and text from scripts that have no spaces."""
    spaced = "|".join(words.split()).replace("_", " ").replace("*", r"\w*")
    return re.compile("|".join([rf"\b(?:{spaced})\b", *anywhere.split()]), re.IGNORECASE)


ENGLISH = _cue(
    "the and my with you your this that they she we it's i'm i've have our from there what but just at "
    r"(?-i:I)(?=_[a-z]) runs works lives likes loves quit \w{3,}(?:ing|ed)_(?:to|a|in) is_(?:an?|not)"
)
NOT_ENGLISH = _cue("och jag jeg og ik het een ich und nicht je les est una che não się jest")

FIRST_PERSON = _cue("i me my mine myself we us our ours")
SELF = _cue("i me myself we us")
YOU = _cue("you your yours")
THIRD_PERSON = _cue("he she they him her them his their it its")
ABOUT_ANOTHER = re.compile(r"\W*((also|now) )?(he|she|they|his|her|their|your?|(the )?user)\b", re.IGNORECASE)
OPENERS = _cue(r"\w+ly already finally now today yesterday still home work life")
RELATIVE = _cue(
    r"my_(?:\w+_)?(?:sister|brother|mother|mom|mum|father|dad|parents|son|daughter|wife|husband|partner|"
    "girlfriend|boyfriend|friend|neighbou?r|boss|colleague|coworker|cousin|aunt|uncle|grand*|roommate)"
)

DENIES = _cue(
    r"not(?!_only) \w+n't(?!_wait) dont doesnt didnt cannot never no(?![,.!])(?!_(?-i:[A-Z])) neither nor "
    r"nunca jamás não ne(?=_) n'\w+ jamais non(?!-) nicht kein* nie niemals niet geen nooit inte ikke не "
    "никогда değil",
    "不(?![错过少但]) 没 ない ません 않",
)
SUPPOSES = _cue(
    "if wish imagine suppose pretend would(?!_say) might someday hoping hope_to want_to thinking_(?:of|about)"
)
HATES = _cue("hate[sd]? dislike[sd]? detest* loathe[sd]?")
PAST = _cue("(?<!ve_)(?<!has_)(?<!'s_)(?<!always_)(?:lived|worked)")
ENDS = _cue(
    "quit(?:s|ting)? left leaving sold gave_(?:up|away) given_(?:up|away) got_rid stopped ended resigned "
    "retired fired laid_off moved_(?:out|away|from|off) switched migrated replaced dropped cancell?ed died "
    "passed_away lost broke_up split_up divorced graduated (?<!'m_)(?<!get_)(?<!am_)used_to former(?:ly)? ex "
    "dejé dejó vendí vendió renuncié renunció murió deixei vendi saí quitté vendu arrêté démissionné "
    "verkauft gekündigt aufgehört verlassen lasciato venduto smesso verkocht gestopt "
    "уволил* продал* бросил* перестал* уехал*",
    "辞职 离开 卖了 卖掉 搬离 戒了 辞め やめ 売り 売っ 그만",
)
# "I quit my job" needs no name, since there is only the one.
ENDS_UNNAMED: Mapping[str, re.Pattern[str]] = {
    "works_at": _cue(
        r"(?:quit|left|lost)_(?:my|his|her|the)_job resigned retired (?:was|got)_(?:fired|laid)"
    ),
    "lives_in": _cue("moved_(?:out|away)"),
    "studies_at": _cue("graduated dropped_out"),
    "married_to": _cue("divorced"),
    "partner_of": _cue("broke_up split_up"),
}
NO_LONGER = _cue("no_longer any_?more ya_no já_não não_mais plus più mehr meer больше_не", "不再 もう")
CORRECTS = _cue("never actually sorry nunca jamais nie niemals mai nooit никогда", "从来 从没")
TAKES_BACK = _cue(
    "(?:was|is|that's|it)_(?:wrong|incorrect|untrue|false|mistaken|not_true) (?:my|a)_mistake misspoke "
    "i_meant typo correction lied was_a_(?:joke|lie) joking kidding scratch_that equivoqué quise_decir "
    "mentira broma enganei trompée? irrtum meinte sbagliato vergist ошиб*",
    "说错 搞错 弄错 間違",
)
# What may follow a name without making it part of a longer one, as "chess club" does.
AFTER_A_NAME = _cue(
    r"last yesterday today tonight earlier back now any\w+ \w+ly \w+ed since due left quit died broke one "
    r"two three four five six several years? months? weeks? days? ago long job altogether \d\w+ \d"
)

# How English states each built-in predicate. "I visited Paris" names the value, and is no home.
STATES: Mapping[str, re.Pattern[str]] = {
    "lives_in": _cue("liv* mov* relocat* resid* based settl* home* house flat apartment address here_in"),
    "works_at": _cue(
        "work* job employ* hired join* start* position role career intern* company firm staff boss teach* "
        r"(?:am|i'm|is|as|'s)_(?:an?|the|now)_[\w\s-]{1,40}_(?:at|for|with) (?:am|i'm)_(?:now_)?(?:at|with)"
    ),
    "studies_at": _cue("stud* attend* enrol* school college universit* class* degree phd major* freshman"),
    "from": _cue("from born grew_up native origin* hometown home_country raised"),
    "born_on": _cue("born birth*"),
    "married_to": _cue("marri* marry wife husband spouse wed wedding"),
    "partner_of": _cue("partner girlfriend boyfriend dating fianc* engaged relationship wife husband"),
    "commutes_by": _cue("commut* work office school take taking ride riding cycl* bik* driv* walk*"),
    "age": _cue(r"old age* turn* birthday (?:am|i'm|is|'s)_(?:now_)?\d+"),
    "name": _cue("name* call* i'm i_am this_is go_by"),
    "likes": _cue(
        "lik* lov* enjoy* fan favou?rite* prefer* into ador* fond keen passion* obsess* hobb* fun great "
        "best amazing awesome happy joy relax* appreciate* interest*"
    ),
    "dislikes": _cue(r"dislik* hate* detest* loath* despis* avoid* awful terrible gross not \w+n't cannot"),
    "allergic_to": _cue("allerg* intoleran* react*"),
    "owns": _cue(r"own* have has got keep* bought purchas* my our his her their mine gave gift* \w+'s"),
    "has_pet": _cue(r"pets? have has got keep* adopt* rescu* my our his her their \w+'s"),
    "has_child": _cue(
        "born birth baby twins sons? daughters? kids? child* boys? girls? mother father mom dad"
    ),
    "has_sibling": _cue("sisters? brothers? siblings? twin sis bro"),
    "has_parent": _cue("mother father mom mum dad parents? mama papa son daughter"),
    "has_friend": _cue("friend* buddy pal mate bestie"),
    "speaks": _cue("speak* spoke* fluent* language* native tongue bilingual"),
    "plays": _cue("play* practi* team band gam*"),
}
