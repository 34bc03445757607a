"""Words that show what a sentence does: deny, end, correct, suppose, or state a built-in predicate.

A cue only ever lets a model's line through or stops it; none makes a fact.
"""

import re
from collections.abc import Mapping


def _cue(words: str, anywhere: str = "") -> re.Pattern[str]:
    """Whole `words`, where _ is a space and * any ending; and text from scripts that have no spaces."""
    spaced = "|".join(words.split()).replace("_", " ").replace("*", r"\w*")
    return re.compile("|".join([rf"\b(?:{spaced})\b", *anywhere.split()]), re.IGNORECASE)


# Common in English, and no word of the languages most often mistaken for it.
ENGLISH = _cue(
    "the and my with you your this that they she we're it's i'm i've have our from there what but just "
    r"(?-i:I)(?=_[a-z]) runs works lives likes loves \w{3,}ing_(?:to|a|in|at) \w{3,}ed_(?:to|a|in|at) is_(?:a|an|not)"
)
NOT_ENGLISH = _cue("och jag jeg og ik het een ich und nicht je les est el los una che não")

FIRST_PERSON = _cue("i me my mine myself we us our ours")
SELF = _cue("i me myself we us")
THIRD_PERSON = _cue("he she they him her them his their it its")
ABOUT_ANOTHER = re.compile(
    r"\W*((and|but|so|also) )?(he|she|they|his|her|their|you|your|(the )?user)\b", re.IGNORECASE
)
RELATIVE = _cue(
    "my_(?:\\w+_)?(?:sister|brother|mother|mom|mum|father|dad|parents|son|daughter|wife|husband|partner|"
    "girlfriend|boyfriend|friend|neighbou?r|boss|colleague|coworker|cousin|aunt|uncle|grand*|roommate)"
)

DENIES = _cue(
    r"not(?!_only) \w+n't dont doesnt didnt cannot never no(?![,.!]) neither nor nunca jamás não ne(?=_) n'\w+ "
    "jamais non nicht kein* nie niemals niet geen nooit inte ikke не никогда değil",
    "不(?![错过少但]) 没 ない ません 않",
)
SUPPOSES = _cue(
    "if wish imagine suppose pretend would(?!_say) might someday hoping hope_to want_to thinking_of"
)
ENDS = _cue(
    "quit* left leaving sold gave_(?:up|away) given_(?:up|away) got_rid stopped ended finished resigned retired "
    "fired laid_off moved_(?:out|away|from|on|off) switched migrated replaced dropped cancell?ed died passed_away "
    "lost broke_up split_up divorced graduated used_to former* ex "
    "dej[éó] vend[íi] vendió renunci[éó] murió deixei saí quitté vendu arrêté démissionné "
    "verkauft gekündigt aufgehört verlassen lasciato venduto smesso verkocht gestopt "
    "уволил* продал* бросил* перестал* уехал*",
    "辞职 离开 卖了 卖掉 搬离 戒了 辞め やめ 売り 売っ 그만",
)
NO_LONGER = _cue("no_longer any_?more ya_no já_não não_mais plus più mehr meer längre больше_не", "不再 もう")
CORRECTS = _cue(
    "never wrong* mistake* mistaken misspoke meant typo correction incorrect untrue false lied jok* kidding "
    "actually sorry not_true scratch_that nunca error equivoqué mentira broma erro engano jamais erreur trompé* "
    "nie niemals falsch irrtum fehler mai sbagliato errore nooit fout никогда ошиб*",
    "从来 从没 说错 搞错 弄错 間違",
)
TAKES_BACK = _cue(
    "wrong mistake* misspoke meant typo correction untrue lied jok* kidding not_true scratch_that"
)
# What may follow a name without making it part of a longer one, as "chess club" does.
AFTER_A_NAME = _cue(
    r"last yesterday today tonight earlier back now any\w+ \w+ly \w+ed since due left quit died broke one two "
    r"three four five six several years? months? weeks? days? ago long job office altogether \d\w*"
)

_FAMILY = "born birth baby twins? "
# How English states each built-in predicate. "I visited Paris" names the value, and is no home.
STATES: Mapping[str, re.Pattern[str]] = {
    "lives_in": _cue(
        "liv* mov* relocat* resid* based settl* home* house flat apartment address stay* here_in"
    ),
    "works_at": _cue(
        "work* job employ* hired join* start* position role career intern* company firm staff boss "
        r"(?:am|i'm|is|as|'s)_(?:an?|the|now)_[\w -]{1,40}_(?:at|for|with) (?:am|i'm)_(?:now_)?(?:at|with) teach*"
    ),
    "studies_at": _cue("stud* attend* enrol* school college universit* class* degree phd major* freshman"),
    "from": _cue("from born grew_up native origin* hometown home_country raised"),
    "born_on": _cue("born birth*"),
    "married_to": _cue("marri* marry wife husband spouse wed*"),
    "partner_of": _cue(
        "partner girlfriend boyfriend dating fianc* engaged together relationship wife husband"
    ),
    "commutes_by": _cue("commut* work office school take taking ride riding cycl* bik* driv* walk*"),
    "age": _cue(r"old age* turn* birthday (?:am|i'm|is|'s)_(?:now_)?\d+"),
    "name": _cue("name* call* i'm i_am this_is go_by"),
    "likes": _cue(
        "lik* lov* enjoy* fan favou?rite* prefer* into ador* fond keen passion* obsess* hobb* fun great best "
        "amazing awesome happy joy relax* appreciate* interest*"
    ),
    "dislikes": _cue(
        r"dislik* hat(?:e*|ing) detest* loath* despis* avoid* awful terrible gross not \w+n't never cannot"
    ),
    "allergic_to": _cue("allerg* intoleran* react*"),
    "owns": _cue(
        "own* have has had got bought purchas* my our his her their mine gave gift* picked_up \\w+'s"
    ),
    "has_pet": _cue("pets? have has got adopt* rescu* my our his her their \\w+'s"),
    "has_child": _cue(_FAMILY + "sons? daughters? kids? child* boys? girls? mother father mom mum dad"),
    "has_sibling": _cue("sisters? brothers? siblings? twin sis bro"),
    "has_parent": _cue("mother father mom mum dad parents? mama papa son daughter"),
    "has_friend": _cue("friend* buddy pal mate bestie"),
    "speaks": _cue("speak* spoke* fluent* language* native tongue bilingual talk*"),
    "plays": _cue("play* practi* team band gam*"),
}
