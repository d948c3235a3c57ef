# English set phrases. Each line is "meaning <= regular expression"; request.go has the intents and when.go the times.
# Sentences are in lower case, with a space around each mark and no apostrophe but that of 's.
macros: |
  num <= \d+|(?:twenty|thirty|forty|fifty)(?: (?:one|two|three|four|five|six|seven|eight|nine))?|eleven|twelve|thirteen|fourteen|fifteen|sixteen|seventeen|eighteen|nineteen|one|two|three|four|five|six|seven|eight|nine|ten
  what <= (?P<what>.+?)
  rest <= (?P<what>.*?)
  someone <= i|we|you|anyone|anybody|someone|somebody
  things <= devices?|things?|ones?|gadgets?|anything|something|everything
  away <= offline|off line|unreachable|unavailable|disconnected|not (?:responding|answering|online|reachable|connected)|unresponsive
  faulty <= broken|wrong|faulty|not working|failing|malfunctioning|acting up|in trouble|jammed|stuck
  timer <= timers?|delays?|schedules?|reminders?|watch(?:es)?|notifications?|scheduled \w+
  is <= (?: is| are|'s|s)
  there <= (?:is|are) there|do (?:i|we) have|have (?:i|we) got
  hold <= on hold|paused|held|suspended
  day <= (?:(?:on|this|and|,) )*

courtesies: |
  <= ^(?:(?:hey|hi|ok|okay|oh|so|um|please|actually|,|(?:can|could|would|will) you|do you know|i want to know) )+|(?: (?:please|thanks|thank you|right now|at the moment|currently|[,.?!]))+$
keep: |
  turn <= \b(?:keep|leave)\b
doers: |
  gateway <= ^you\b|\bby you\b
  speaker <= ^i\b|\bby me\b

requests: |
  # "present" leaves a sentence to the grammar, and "perhaps" does so if the rest is not understood.
  bedtime <= good ?night|night night|nighty night|(?:its |it's |it is )?(?:bed ?time|time for bed|time to sleep)|(?:im |i am |were |we are )?(?:going|off|heading) to (?:bed|sleep)
  take_back <= never ?mind(?: that)?|(?:cancel|scratch|forget|scrap)(?: that| it| this| the last one)?|forget about (?:it|that)|dont bother
  cancel_all <= (?:cancel|delete|clear|remove|stop) (?:all|every|both)(?: of)?(?: the| my)? {timer}|cancel everything(?: scheduled)?|clear (?:the|my) schedule
  cancel <= (?:cancel|delete|clear|remove|stop)(?: the| my| that)?{rest} (?P<timer>{timer})(?: (?:for|on|of) {what})?
  cancel <= (?:cancel|call off|stop watching|dont tell me (?:when|about)) {what}
  skip <= (?:skip|cancel|call off)(?: the next| next)? {what}(?: run| cycle| once)?
  skip perhaps <= (?:dont|do not|no need to) (?P<what>(?:water|feed) (?:.+ )?(?:today|tonight|tomorrow|this \w+|tomorrow \w+|on \w+day))
  hold perhaps <= (?:dont|do not|no) (?P<what>(?:water|watering|feed) (?:.+ )?(?:until|till) .+)
  release <= (?:take|get) {what} off (?:hold|pause)|(?:lift|release|remove|end|cancel) the (?:hold|pause)(?: (?:on|for) {what})?|(?:unpause|unhold) {what}
  release perhaps <= resume {what}
  hold <= (?:put|place) {what} on (?:hold|pause)(?: for (?P<n>an?|{num}) (?:days?|(?P<weeks>weeks?)|(?P<hours>hours?))| {what})?
  hold perhaps <= (?:hold|pause|suspend|hold off) (?:{what} for (?P<n>an?|{num}) (?:days?|(?P<weeks>weeks?)|(?P<hours>hours?))|(?P<what>.+ (?:until|till|til) .+|(?:the )?(?:watering|irrigation|feeding)))
  watch <= (?:let (?:me|us) know|(?:tell|notify|alert|warn|ping|message|text) (?:me|us)) (?:when|once|as soon as|the moment|next time) (?P<what>.+ (?:is|are|has|gets?|goes|comes|turns?) .+|.+(?:s|open|close|stop|start))
  watch <= (?:let (?:me|us) know|(?:tell|notify|alert|warn|ping|message|text) (?:me|us)) if (?P<what>.+ (?:opens|closes|shuts|unlocks|locks|starts|stops|(?:gets|goes|comes|turns) \w+)|(?:someone|somebody|anyone|anybody) .+)
  watch <= (?:notify|alert|warn) (?:me|us) if {what}
  watch <= (?:when|once) (?P<what>.+?)(?: ,)? (?:let me know|(?:tell|notify|alert) me)

  time_left <= how (?:much time|long|much longer|many minutes)(?:{is}| do (?:i|we) have)?(?: there)?(?: (?:left|remaining|remains|to go))(?: (?:on|for|of|in)(?: the timer| {what}(?: timer)?))?|time (?:left|remaining)|how much longer
  time_left <= how (?:much time|long|much longer) (?:does|has) {what} (?:have left|got left|left|have to go|have)|how (?:long|much longer) (?:will|until|till|before) {what}(?: for)?|when (?:will|does) (?P<what>.+ (?:stop|finish|end|(?:turn|switch|go|shut) off))
  agenda <= (?:what{is}|what (?:have|do) (?:i|we|you)(?: got| have)?|(?P<whether>is anything|is there anything)) (?:scheduled|planned|coming up|pending|on the schedule|queued)(?: for)?{rest}
  agenda <= (?:(?:list|show|tell)(?: me)?|what{is}|what|which|any|{there})(?: all| any| a)?(?: the| my)? {timer}(?: (?:are|is) (?:there|set|running|active)| set| running| do (?:i|we) have)?(?: (?:for|on) {what})?|what are you watching(?: for)?
  agenda perhaps <= when(?:{is}| will)(?: the)? next {what}|when (?:will|does) {what}(?: next)?|when is {what} (?:scheduled|due)|will {what} (?:be|get) (?P<what>(?:watered|fed)\b.*)

  batteries <= (?:(?P<whether>any|are any|is any|are|is|does any|do any|does|do|{there})|which|what|list|show me|check)(?: any| the| a)?(?: of the)?(?: {things}| sensors?)?(?: (?:is|are|have|has|with|needs?))?(?: running)?(?: an?)? (?:(?:low|flat|dead|weak|new|low on) batter(?:y|ies)|batter(?:y|ies)(?: (?:is|are))?(?: running)? (?:low|flat|dead|dying|need (?:changing|replacing)))|(?:low|flat) batteries|(?:how are|check) the batteries|battery (?:status|levels)
  batteries whether <= is {what}(?:'s)? (?:low on battery|battery low)
  offline <= (?:which|what|list|show me)(?: the)?{rest}(?:{is})? {away}|(?:list |show me )?(?:the )?offline devices
  offline whether <= (?:{there}|is|are)(?: any)? offline devices|(?:{there} |is |are )?{what} {away}
  online whether <= (?:is|are) {what} (?:online|reachable|responding|connected|answering)
  stopped whether <= is the emergency stop(?: still)? (?:on|active|pressed|engaged|latched)
  locked_out <= (?:(?P<whether>is|are)|which|what){rest}(?:{is})? locked out
  on_hold <= (?:(?P<whether>is|are)|which|what){rest}(?:{is})?(?: still)? {hold}|(?:(?P<whether>any|{there} any)|which|what|list the) holds(?: are there)?
  broken <= (?:which|what)(?: {things})?{is} {faulty}(?: with {what})?|what needs (?:my )?attention|(?:system |house )?health(?: check)?
  broken whether perhaps <= (?:is|are)(?: there)? {what} {faulty}|(?:{there} )?(?:any|a) (?:problems?|issues?|faults?|alerts?|errors?|trouble)|anything {faulty}|does anything need (?:my )?attention
  healthy whether <= (?:is |are |(?:check|tell me|see) (?:if|whether) ){what} (?:is |are )?(?:ok|okay|alright|all right|fine|healthy|working(?: properly| ok| fine)?)

  why_not <= why (?:didnt|did not|doesnt|wont) (?:that|it|this) (?:work|happen|go through)|why did (?:that|it|this) (?:fail|not work)|why not|what went wrong|why was (?:that|it) (?:refused|denied)|why
  why_not <= why (?:didnt|did not|wasnt|werent|hasnt|wont|cant i|couldnt i) {what}|why (?:did|was|were|has) {what} (?:not|fail to) {what}|why (?:did|was|were) {what} (?:fail|refused|denied|skipped){rest}
  who <= who(?:'s| has| just| last)? {what}|why (?:is|are|did) {what}
  water <= how (?:much water|many (?:litres|liters)(?: of water)?)(?: (?:did|have|has|was|were))?(?: i| we)?{rest} (?:been )?(?:used?|consumed?){rest}|(?:what{is} |what was )?(?:the |our |my )?{rest}water (?:usage|use|consumption){rest}
  energy <= how (?:much (?:energy|electricity|power)|many kwh) (?:did|have|has|was|were)(?: i| we)?{rest} (?:been )?(?:used?|consumed?){rest}|(?:what{is} |what was )(?:the |our |my )?(?:energy|electricity) (?:usage|use|consumption){rest}
  how_often <= how (?:often|many times) (?:did|has|have|was|were) {what}
  how_long <= (?:for )?how long (?:did|has|have|was|were) {what}(?: for)?|since when (?:has|is|have|are) {what}
  when <= (?:tell me )?(?:when|what time|at what time|how long ago)(?: (?:was|is)|'s)? the last time {what}|(?:when|what time|at what time|how long ago) (?:did|was|were) {what}|tell me when {what}
  # This "were" is "we're".
  present <= were (?:going|heading|leaving|home|back|tired)\b.*
  was whether throughout <= (?:has|have|was|were) {what} (?:all day(?: long)?|the whole (?:day|time)){rest}
  was whether <= has (?P<what>there been .+)
  was perhaps <= which (?P<what>.+ (?:was|were|has been|have been) .+)
  was whether <= (?:was|were|did {someone} leave) (?P<what>both .+ (?:left .+|last night|overnight|yesterday))
  # With "any", a plural does not mean all.
  was whether any <= (?:was|were) (?P<what>.+ left .+)
  was whether any <= did {someone} leave (?P<what>.+ (?:last night|overnight|yesterday))
  present <= (?:did|have|has) {someone} (?:leave|left|got|forget|forgotten|remember|remembered) .+|(?:has|have) .+ (?:been left|got) .+|(?:has|have) .+ been (?:locked(?: up)?|closed|shut|(?:turned|switched) off)(?: yet)?
  present <= (?:did|have) (?:i|we|you) (?:lock|locked|close|closed|shut|(?:turn|switch)(?:ed)? off)(?: up| everything| (?:all )?(?:the|my|our) \w+(?: (?:doors?|lights?|gate|room lights?))?)|did (?:i|we|you) (?:turn|switch) (?:everything|(?:all )?(?:the|my) \w+(?: lights?)?) off
  was whether <= (?:did|has|have) (?P<what>.+ (?:run|been (?:on|off|open|running|wet))\b.*)
  did whether <= (?:was|were) (?P<what>.+ (?:opened|watered|fed|turned|switched|started|unlocked by)\b.*)|(?:did|has|have) {what}
  was whether <= (?:was|were) {what}

# These lead from the past tense to words that the grammar has.
rewrites: |
  <= ^left\b|\b(?:{someone}|last|ever|already|yet|been|so far|at all|was|were|has|have|gets?|got|just|for|in total)\b
  leak wet <= ^there (?:a|any) (?:water )?leaks?\b
  irrigate <= ^water(?:ed)?\b|\bwatered\b
  feed <= \b(?:fed|feeding|meal|breakfast|dinner|dispensed)\b
  off <= \b(?:(?:go|goes|went|gone|turns?|switch|switches|shuts?) (?:off|out)|stops|finish(?:es|ed)?|ends?)\b
  running <= \b(?:(?:come|comes|came|go|goes|went|turns?|switch|switches) on|ran|runs?|starts|happen|work)\b
  opened <= \b(?:opens|opening|left open)\b
  running <= \bleft on\b
  closed <= \b(?:closes|shuts|closing)\b
  unlocked <= \bunlocks\b
  locked <= \block(?:s)?$
  wet <= \b(?:detects water|leaks)$

times: |
  until <= \b(?:until|till|til)\b
  span=3600 <= \b(?:in|during|over|within) the (?:last|past) (?:(?P<n>{num}) hours|hour)\b
  span=86400 <= \b(?:in|during|over|within) the (?:last|past) (?:(?P<n>{num}) days|day)\b
  span=60 <= \b(?:in|during|over|within) the (?:last|past) (?P<n>{num}) minutes\b
  span=604800 <= \b(?:in|during|over) the (?:last|past) week\b
  ago=1800 <= \bhalf an hour ago\b
  ago=3600 <= (?P<before>^|[^. ] )(?:an|(?P<n>{num})) hours? ago\b
  ago=60 <= (?P<before>^|[^. ] )(?:a|(?P<n>{num})) minutes? ago\b
  week <= \bthis week\b(?:'s)?
  clock half=am <= \b(?:at |from )?(?P<h>{num})(?:(?: :)? (?P<m>{num}))? (?:am\b|a \. m\b(?: \.)?)
  clock half=pm <= \b(?:at |from )?(?P<h>{num})(?:(?: :)? (?P<m>{num}))? (?:pm\b|p \. m\b(?: \.)?)
  clock <= \b(?:at |from )?(?P<h>\d+) [:] (?P<m>\d\d)\b
  clock=30 <= \b(?:at )?half past (?P<h>{num})\b
  clock=15 <= \b(?:at )?(?:a )?quarter past (?P<h>{num})\b
  clock=-15 <= \b(?:at )?(?:a )?quarter to (?P<h>{num})\b
  clock <= \b(?:at )?(?P<h>{num}) o ?clock\b
  clock <= (?:\bat|(?P<before>\x{e002})) (?P<h>{num})(?: (?P<m>fifteen|(?:twenty|thirty|forty|fifty)(?: five)?|ten))?(?P<after>$| [,.!\x{e002}]| (?:in the|at|on|every|each|to\w+|this|for|turn|switch|open|close|lock|water|feed|start|please|daily)\b)
  clock=720 <= \b(?:at )?(?:noon|midday)\b
  clock=1440 <= \b(?:at )?midnight\b
  sun=sunset <= \b(?:at )?(?:sunset|sundown|dusk)\b
  sun=sunrise <= \b(?:at )?(?:sunrise|dawn|daybreak)\b
  day=2 <= \bthe day after tomorrow\b
  day=1 <= \btomorrow\b(?:'s)?
  day=-1 part=night <= \b(?:last night|overnight)\b(?:'s)?
  day=-1 <= \byesterday\b(?:'s)?
  day=0 part=night <= \btonight\b(?:'s)?
  day=0 <= \btoday\b(?:'s)?|\bthis (?P<after>morning|afternoon|evening)
  every <= \b(?:(?:every|each) ?day|daily)\b|\b(?:every|each) (?P<after>morning|afternoon|evening|night|week(?:day|end)|\w+day)
  every weekday=1 weekday=2 weekday=3 weekday=4 weekday=5 <= \b(?:on )?weekdays?\b
  every weekday=6 weekday=0 <= \b(?:(?:on|at) )?(?:the )?weekends\b
  weekday=6 weekday=0 <= \b(?:(?:on|at) )?(?:this |the )?weekend\b(?:'s)?
  every <= \b(?:on |and )?(?P<after>(?:mon|tues|wednes|thurs|fri|satur|sun)day)s\b
  not_today <= \b(?:on )?(?:next|last) (?P<after>\w+day)
  weekday=1 <= \b{day}monday\b(?:'s)?
  weekday=2 <= \b{day}tuesday\b(?:'s)?
  weekday=3 <= \b{day}wednesday\b(?:'s)?
  weekday=4 <= \b{day}thursday\b(?:'s)?
  weekday=5 <= \b{day}friday\b(?:'s)?
  weekday=6 <= \b{day}saturday\b(?:'s)?
  weekday=0 <= \b{day}sunday\b(?:'s)?
  part=morning <= \b(?:in the )?morning\b(?:'s)?
  part=afternoon <= \b(?:in the )?afternoon\b(?:'s)?
  part=evening <= \b(?:in the )?evening\b(?:'s)?
  part=night <= \bat night\b|(?P<before>\x{e002}) ?night\b
