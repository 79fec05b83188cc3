"""An open word list for the categories of Yarkoni's correlations.

It is model-written, from the categories' names alone. It approximates the idea of LIWC, holds none
of its lists, and has not been validated against people's questionnaire scores. A trailing `*`
matches any ending.
"""

_OWN_WORDS = {
    "i": "i i'm i've i'd i'll me my mine myself",
    "we": "we we're we've we'd we'll us our ours ourselves let's",
    "you": "you you're you've you'd you'll your yours yourself yourselves",
    "they": "he he's she she's him her his hers himself herself they they're they've them their",
    "it": "it it's its itself this that these those someone something anyone anything everyone",
    "negate": "no not never none nothing nobody neither nor cannot can't don't doesn't didn't "
    "won't wouldn't isn't wasn't aren't haven't",
    "assent": "yes yeah yep ok okay agree agreed alright indeed sure",
    "article": "a an the",
    "preps": "of to in for on at by from with into onto about through during between among "
    "against toward towards upon within across",
    "number": "one two three four five six seven eight nine ten twenty dozen hundred* thousand* "
    "million* half twice third",
    "posfeel": "love loved loves loving happy happier joy* glad delight* enjoy* adore* thrilled "
    "pleased fond grateful cheer*",
    "optim": "hope hopeful* confiden* optimis* proud eager* encourag* determined promising bold",
    "praise": "good great nice excellent wonderful* awesome amazing fantastic beautiful* best "
    "perfect* fun superb terrific lovely impressive favorite favourite",
    "anx": "worr* afraid nervous* anxi* scared fear* panic* uneasy tense stress* dread*",
    "anger": "angry anger annoy* furious hate hated hates mad irritat* outrage* frustrat* "
    "infuriat* resent* hostile",
    "sad": "sad sadly sadness disappoint* unhappy miser* cry cried crying lonely regret* grief "
    "gloom* depress* heartbroken",
    "blame": "bad worse worst awful terrible horrible poor poorly ugly useless junk lousy nasty "
    "wrong stupid waste*",
    "cause": "because cause* since therefore hence thus why reason* effect* result* depend* "
    "consequen*",
    "discrep": "should would could ought wish* want* need* prefer* expect* lack* ideally",
    "inhib": "avoid* prevent* block* stop stops stopped restrict* forbid* restrain* hesita* "
    "refrain* limit* withhold*",
    "tentat": "maybe perhaps might possibly probably seem* guess* somewhat apparently unsure "
    "suppose* almost likely",
    "certain": "always definitely certain* absolutely clearly totally completely undoubtedly "
    "obvious* exactly truly guarantee*",
    "insight": "think* thought* know* knew realis* realiz* understand* understood believe* "
    "consider* decide* learn* wonder",
    "see": "see sees saw seen seeing look* watch* view* glance* bright* colour* color* visible",
    "hear": "hear hears heard hearing listen* sound* loud* quiet* noise* noisy audible",
    "feel": "feel feels felt feeling touch* grip* smooth* rough soft* texture* squeez*",
    "comm": "say says said tell* told talk* ask asked asking speak* spoke discuss* chat* "
    "explain* mention* email* conversation*",
    "friends": "friend friends friendship* buddy buddies pal pals mate mates neighbo* "
    "companion* roommate* girlfriend* boyfriend*",
    "family": "family families mother* father* mom mum dad parent* son sons daughter* brother* "
    "sister* wife husband* aunt uncle cousin* grandm* grandp* grands* nephew* niece*",
    "humans": "people person* man men woman women boy boys girl girls child children kid kids "
    "guy guys lady adult* baby folks",
    "time": "time times now then today yesterday tomorrow day days week* month* year* hour* "
    "minute* soon late later early ago while until often",
    "past": "was were had did been went got bought came made took gave found used tried wanted",
    "present": "is am are has have do does get gets make makes use uses work works take takes",
    "up": "up upper upward* above high higher highest top over raise* rise* tall",
    "down": "down downward* below low lower lowest under underneath beneath bottom drop* sink*",
    "place": "here there where near nearby far inside outside around side left wide narrow "
    "area* space* corner* distance* middle",
    "incl": "and with also both plus along together includ* add added besides",
    "excl": "but or except without however although unless rather instead whereas otherwise",
    "motion": "go goes going went come comes move* moving walk* run runs running drive driving "
    "travel* arriv* carry* bring* climb* jump*",
    "job": "job jobs boss* office* employ* career* business* colleague* company profession* "
    "salar* manager* client* hire*",
    "school": "school* student* teacher* lesson* class classes college* universit* exam exams "
    "homework study studies",
    "achieve": "achiev* succe* accomplish* win wins won goal* improv* master* effort* skill* "
    "complete finish* earn*",
    "home": "home homes house* kitchen* bedroom* garden* apartment* garage* furniture sofa couch "
    "basement* yard",
    "sports": "sport* football soccer baseball basketball tennis golf* gym swim* hockey athlet* "
    "workout* jogging",
    "music": "music* song* sing singer* singing guitar* piano* drum* band bands album* melod* "
    "concert* chord* jazz",
    "pastime": "movie* film* tv television game games hobby hobbies holiday* vacation* party "
    "parties relax* camping novel*",
    "money": "money price* cost* cheap* expensive dollar* buck bucks pay paid paying cash "
    "budget* afford* bargain* spend* spent refund*",
    "relig": "god gods church* pray* faith holy bible* worship* religio* heaven* bless* temple* "
    "mosque* spiritual*",
    "death": "death* dead die died dies dying funeral* kill* murder* grave graves buried corpse* "
    "mortal* fatal*",
    "body": "body bodies hand hands finger* arm arms leg legs head ear ears eye eyes skin "
    "shoulder* foot feet heart pain* sore ache*",
    "sexual": "sex sexy sexual* kiss* naked nude erotic* lust* seduc* lover* flirt*",
    "eating": "eat eats eating ate food* meal* drink* dinner* lunch* breakfast* snack* hungry "
    "cook* taste* tasty coffee beer",
    "sleep": "sleep* slept asleep nap naps dream* bed bedtime tired awake wake* insomnia drowsy",
    "groom": "wash* shower* bath baths bathe* soap* shampoo* shave* shaving comb makeup lotion* "
    "perfume* deodorant*",
    "swear": "damn* hell crap* shit* fuck* ass asshole* bastard* bitch* piss* bloody sucks",
}

# A broad category holds the words of narrower ones. Each comes after those that it holds.
_BROAD = {
    "self": "i we",
    "othref": "we you they",
    "pronoun": "self you they it",
    "posemo": "posfeel optim praise",
    "negemo": "anx anger sad blame",
    "affect": "posemo negemo",
    "cogmech": "cause discrep inhib tentat certain insight",
    "senses": "see hear feel",
    "social": "comm othref friends family humans",
    "space": "up down place",
    "occup": "job school achieve",
    "leisure": "home sports music pastime",
    "physcal": "body sexual eating sleep groom",
}

WORDS = {category: words.split() for category, words in _OWN_WORDS.items()}
for _category, _narrower in _BROAD.items():
    WORDS[_category] = sorted({word for each in _narrower.split() for word in WORDS[each]})
