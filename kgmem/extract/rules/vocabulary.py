"""The kinds of thing that the rules know by name. With no parser, closed lists keep them precise."""

from kgmem.text.english import word_set
from kgmem.text.patterns import deferred
from kgmem.text.relations import RELATIONS as RELATIONS
from kgmem.text.relations import by_word

# People have one of each, so "my wife" can be a subject without a name.
SOLE_RELATIONS = word_set("wife husband partner girlfriend boyfriend mother father mom mum dad")
WOMEN = word_set(
    "wife girlfriend fiancée fiancee daughter sister mother mom mum aunt niece grandmother grandma woman girl"
)
MEN = word_set("husband boyfriend son brother father dad uncle nephew grandfather grandpa man boy guy")

KIN = word_set("kid child children son daughter brother sister sibling grandchildren")
LIVESTOCK = word_set("bees chickens ducks fish goats hens pigeons sheep")
PETS = word_set(
    """beagle bird budgie bulldog bunny canary cat chicken chihuahua cockatiel collie corgi dachshund dog
    ferret gecko gerbil goat goldfish greyhound hamster hedgehog hen horse husky iguana kitten kitty
    labrador lizard parakeet parrot pig pony poodle pug pup puppy rabbit rat retriever snake spaniel
    tabby terrier tortoise turtle"""
)

POSSESSIONS = word_set(
    """amp amplifier aquarium armchair backpack bag bed bicycle bike blazer blender boat bookcase bookshelf
    boots bracelet cabin camera campervan canoe car caravan cello coat computer console cooker cottage
    couch desk dishwasher dress dresser drone dryer e-bike earbuds earrings farm freezer fridge fryer
    grill guitar handbag headphones helmet ipad iphone jacket jeans kayak keyboard kindle lamp laptop
    lens macbook machine maker mat mattress microphone microwave mixer monitor motorbike motorcycle
    mower necklace oven phone piano playstation printer processor projector purifier racket racquet
    refrigerator ring router rug sandals scarf scooter sedan shoes skateboard skis smartphone smartwatch
    sneakers snowboard sofa soundbar speaker suitcase sunglasses surfboard suv sweater tablet tank
    telescope television tent thermostat toaster tracker trainers treadmill tripod truck turntable tv
    typewriter ukulele vacuum van violin wallet wardrobe watch xbox"""
)

CAR_MAKES = word_set(
    """audi bmw chevrolet chevy fiat ford honda hyundai jeep kia lexus mazda mercedes nissan peugeot prius
    renault skoda subaru tesla toyota volkswagen volvo vw"""
)

HOMES = word_set("apartment flat house studio condo town village city suburb farm area neighborhood place")

JOBS = word_set(
    """accountant actor actress administrator adviser advisor agent analyst architect artist assistant
    attorney auditor baker banker barber barista bartender beekeeper biologist bookkeeper broker builder
    butcher captain carpenter cashier ceo cfo chef chemist cleaner clerk coach composer consultant
    contractor cook coordinator copywriter counsellor counselor cto curator dancer dentist designer
    detective developer dietitian diplomat director doctor driver economist editor electrician engineer
    entrepreneur executive farmer firefighter florist founder freelancer gardener geologist hairdresser
    historian illustrator inspector instructor intern interpreter jeweller journalist judge landscaper
    lawyer lead lecturer librarian linguist locksmith manager marketer mathematician mechanic midwife
    musician nanny nurse nutritionist officer optician paediatrician painter paralegal paramedic pastor
    pediatrician pharmacist photographer physician physicist physiotherapist pilot plumber postdoc
    potter priest producer professor programmer psychiatrist psychologist radiologist ranger realtor
    receptionist recruiter reporter representative researcher sailor salesperson scientist secretary
    singer soldier solicitor specialist statistician strategist supervisor surgeon surveyor tailor
    teacher technician tester therapist trainer translator tutor vet veterinarian waiter waitress welder
    worker writer zookeeper"""
)

FIELDS = word_set(
    """accounting advertising banking construction consulting design education engineering finance
    healthcare hospitality hr insurance logistics management marketing operations publishing research
    retail sales security support tech"""
)

WORKPLACES = word_set(
    """agency airline bakery bank bar bookshop bookstore cafe café charity clinic college company factory
    firm hospital hotel lab library museum non-profit nonprofit pharmacy restaurant school shop startup
    store studio supermarket university warehouse"""
)

# One diet replaces another. A restriction goes with any of them.
DIETS = word_set(
    "flexitarian keto ketogenic mediterranean paleo pescatarian pescetarian plant-based vegan vegetarian"
)
DIETS_BY_MEAT = word_set("flexitarian pescatarian pescetarian vegan vegetarian")  # these exclude each other
RESTRICTIONS = word_set("halal kosher low-carb low-fat low-sodium")

LANGUAGES = word_set(
    """arabic bengali cantonese catalan chinese czech danish dutch english farsi finnish french german
    greek hebrew hindi hungarian indonesian irish italian japanese korean mandarin norwegian persian
    polish portuguese punjabi romanian russian spanish swahili swedish tagalog tamil thai turkish
    ukrainian urdu vietnamese welsh"""
)

PLAYED = word_set(
    """accordion badminton banjo baseball basketball bass bridge cello chess clarinet cricket drums flute
    football golf guitar handball harp hockey netball oboe piano pickleball poker rugby saxophone soccer
    softball squash tennis trombone trumpet ukulele viola violin volleyball"""
)

PASTIMES = word_set(
    """aikido archery ballet boxing calligraphy ceramics climbing crossfit fencing gardening gymnastics
    judo karate kickboxing knitting meditation photography pilates pottery running swimming taekwondo
    weightlifting woodworking yoga"""
)

# One value for each way of getting to work, however it is said.
TRANSPORT = by_word(
    {
        "cycling": "cycle cycling bike biking bicycle e-bike",
        "walking": "walk walking foot",
        "car": "drive driving car",
        "metro": "metro subway tube underground",
        "tram": "tram streetcar",
        "bus": "bus",
        "train": "train rail",
        "ferry": "ferry",
        "scooter": "scooter",
        "motorbike": "motorbike motorcycle",
    }
)

# "We moved to Postgres" is a decision, and "we moved to Porto" a change of home.
TOOLS = word_set(
    """airflow android angular ansible asana aws azure bitbucket bun cassandra chrome circleci clickhouse
    cloudflare confluence datadog debian deno discord django docker dynamodb elasticsearch emacs excel
    facebook fastapi figma firebase firefox flask flutter gcp git github gitlab gmail go golang gradle
    grafana graphql grpc heroku instagram ios java javascript jenkins jest jira kafka kotlin kubernetes
    laravel linear linkedin linux mac macos mariadb maven memcached mercurial mongo mongodb mysql neo4j
    neovim netlify nginx node notion npm obsidian oracle outlook pip pnpm poetry postgres postgresql
    prometheus pytest python pytorch rabbitmq rails react reddit redis rest ruby rust salesforce scala
    sentry slack snowflake spark spotify sqlite stripe supabase svelte swift tailwind teams tensorflow
    terraform tiktok trello twitter typescript ubuntu uv valkey vercel vim vite vue webpack windows
    wordpress yarn zoom"""
)

# Tools that do one job, so that a move to one is a move away from another.
RIVALS = [
    word_set(tools)
    for tools in (
        "cassandra dynamodb mariadb mongo mongodb mysql oracle postgres postgresql sqlite",
        "aws azure gcp heroku",
        "bitbucket github gitlab",
        "angular react svelte vue",
        "django fastapi flask",
        "npm pnpm yarn",
        "pip poetry uv",
        "asana jira linear trello",
        "discord slack teams",
        "emacs neovim vim",
        "chrome firefox",
        "android ios",
        "memcached redis valkey",
        "circleci jenkins",
        "gradle maven",
        "kafka rabbitmq",
        "vite webpack",
        "linux mac macos windows",
    )
]

# One word for each thing that goes into a predicate or a subject, or a new value would not replace the old.
SAME_WORD = by_word(
    {
        "favourite": "favorite fave fav",
        "colour": "color",
        "flavour": "flavor",
        "neighbourhood": "neighborhood",
        "centre": "center",
        "theatre": "theater",
        "licence": "license",
        "programme": "program",
        "organisation": "organization",
        "film": "movie",
        "email": "e-mail",
        "mother": "mom mum",
        "father": "dad",
    }
)

# In "my X is Y" these take a plain word as their value. Any other X needs a number, a name or a colour.
ATTRIBUTES = word_set(
    """address birthday browser color colour database department editor employer handle hobby hometown job
    language major name nationality nickname occupation profession pronouns religion role shell sign
    size surname team timezone title type username"""
)

# "My X is ..." with one of these is a remark, not a standing fact.
REMARKS = word_set(
    """advice aim answer approach argument bad belief best bet challenge choice concern dream experience
    favorite favourite fear feeling focus friends goal guess heart hope idea impression inspiration
    intention interest issue life love mind mistake motivation one opinion own part passion plan point
    priority problem query question reason request response suggestion take task theory thing thought
    topic understanding view wish worry"""
)

COLOURS = word_set("beige black blue brown green grey gray orange pink purple red silver teal white yellow")
NUMBERS = word_set("one two three four five six seven eight nine ten eleven twelve")

# Chatter that can trail a value and is never part of one.
INTERJECTIONS = word_set(
    """afaik atm bro bruh btw buddy dude fwiw fyi haha hun idk imho imo innit irl lmao lol mate ngl omg please
    pls plz rn smh sorry tbh thanks tho thx ugh yay yeah"""
)

# A profile goes into every prompt, which is no place for these.
SECRETS = word_set("password passphrase passcode pin key token secret cvv cvc ssn")
CARD_NUMBER = deferred(r"(?<![+\d])(?:\d[ -]?){13,19}")

# Places that hold towns. One who lives in Bergen and says "I live in Norway" has not moved.
REGIONS = frozenset(
    name.replace("_", " ")
    for name in word_set(
        """africa america asia europe scandinavia afghanistan albania algeria angola argentina armenia
        australia austria azerbaijan bahrain bangladesh belarus belgium bolivia bosnia botswana brazil
        britain bulgaria cambodia cameroon canada chile china colombia congo costa_rica croatia cuba cyprus
        czech_republic czechia denmark dominican_republic ecuador egypt el_salvador england estonia ethiopia
        fiji finland france georgia germany ghana greece guatemala haiti holland honduras hungary iceland
        india indonesia iran iraq ireland israel italy jamaica japan jordan kazakhstan kenya korea kosovo
        kuwait laos latvia lebanon libya lithuania madagascar malaysia mali malta mexico moldova mongolia
        montenegro morocco mozambique myanmar namibia nepal netherlands new_zealand nicaragua nigeria
        northern_ireland norway oman pakistan palestine panama paraguay peru philippines poland portugal
        qatar romania russia rwanda saudi_arabia scotland senegal serbia slovakia slovenia somalia
        south_africa south_korea spain sri_lanka sudan sweden switzerland syria taiwan tanzania thailand
        tunisia turkey uae uganda uk ukraine united_kingdom united_states uruguay us usa states uzbekistan
        venezuela vietnam wales yemen zambia zimbabwe alabama alaska arizona arkansas california colorado
        connecticut delaware florida hawaii idaho illinois indiana iowa kansas kentucky louisiana maine
        maryland massachusetts michigan minnesota mississippi missouri montana nebraska nevada new_hampshire
        new_jersey new_mexico north_carolina north_dakota ohio oklahoma oregon pennsylvania rhode_island
        south_carolina south_dakota tennessee texas utah vermont virginia west_virginia wisconsin wyoming
        alberta british_columbia ontario quebec queensland new_south_wales bavaria catalonia"""
    )
)
