"""English function words. The presets use this list, so it never changes."""

_WORDS = """
a an the this that these those each every either neither some any no none all both few many much more most less least
several such other others another same own enough
i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself she her hers herself
it its itself they them their theirs themselves one ones oneself
who whom whose which what whoever whomever whichever whatever where when why how wherever whenever however
anybody anyone anything anywhere anyhow anyway everybody everyone everything everywhere nobody nothing nowhere
somebody someone something somewhere somehow sometime sometimes somewhat
am is are was were be been being have has had having do does did doing done can cannot could may might must shall
should will would ought become becomes became becoming seem seems seemed seeming get gets got
i'm i've i'd i'll we're we've we'd we'll you're you've you'd you'll he's he'd he'll she's she'd she'll it's it'll
they're they've they'd they'll that's there's here's what's who's where's let's
isn't aren't wasn't weren't hasn't haven't hadn't doesn't don't didn't can't couldn't mightn't mustn't shan't
shouldn't won't wouldn't needn't
about above across after against along alongside amid among amongst around as at before behind below beneath beside
besides between beyond by despite down during except for from in inside into near of off on onto out outside over per
since through throughout till to toward towards under underneath unlike until up upon versus via with within without
and or nor but yet so if unless because although though while whilst whereas whether than then once
also too very quite rather just only even still already again ever never always often usually seldom almost nearly
not yes now here there thus hence therefore thereby therein thereafter thereupon hereby herein whereby wherein
moreover furthermore nevertheless nonetheless otherwise instead indeed perhaps maybe else elsewhere meanwhile namely
together apart away back further former formerly latter next last first well mostly etc eg ie
b c d e f g h j k l m n o p q r s t u v w x y z
"""

ENGLISH = frozenset(_WORDS.split())
