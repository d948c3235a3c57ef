# English. docs/language.md explains the format, and item.go the roles.
# Phrases are divided by ", ". (a|b) is a choice, and (a|) is optional. Nouns also match in the plural.
code: en
script: Latin

numbers: {
  zero: 0, one: 1, two: 2, three: 3, four: 4, five: 5, six: 6, seven: 7, eight: 8, nine: 9, ten: 10,
  eleven: 11, twelve: 12, thirteen: 13, fourteen: 14, fifteen: 15, sixteen: 16, seventeen: 17, eighteen: 18, nineteen: 19,
  twenty: 20, thirty: 30, forty: 40, fourty: 40, fifty: 50, sixty: 60, seventy: 70, eighty: 80, ninety: 90}
multipliers: {hundred: 100, thousand: 1000}

# What begins a note to keep.
notes: (please |)(remember|note) that

words:
  # What a device is
  thing=light: >-
    light, lighting, lite, illumination, light (fixture|fitting|system), lighting system, led light,
    (philips|phillips|) hue (light|lighting|bulb|lamp)
  thing=lamp: lamp
  thing=bulb: bulb, light bulb, lightbulb
  word=chandelier thing=light: chandelier
  word=spot thing=light: spotlight, spot light
  word=flood thing=light: floodlight, flood light
  word=night thing=light: nightlight, night light
  word=work thing=light: worklight
  word=strip thing=light: (light|led) strip, lightstrip, strip light
  word=sconce thing=light: sconce
  word=lantern thing=light: lantern
  thing=switch: switch, relay
  thing=plug: plug, socket, outlet, (plug|power|wall|electrical) (socket|outlet|point|plug), smartplug, receptacle
  thing=fan: fan, ventilator
  thing=valve: valve, tap, faucet
  thing=sprinkler: sprinkler, irrigation, watering, (sprinkler|irrigation|watering) system
  thing=motor: motor
  thing=pump: pump
  thing=cover: cover
  thing=blind: blind, (roller|venetian) blind
  thing=curtain: curtain, drape
  thing=shade: shade
  thing=shutter: shutter, roller shutter
  thing=awning: awning
  thing=window: window
  thing=door: door
  thing=gate: gate
  thing=lock: lock, deadbolt, padlock
  thing=feeder: feeder, dispenser
  thing=sensor: sensor, meter, detector
  thing=button: button
  thing=thermostat: thermostat, climate control, hvac, temperature control
  thing=heating: heating, heat, central heating, heating system, furnace
  thing=heater: heater
  word=water word=heater: (hot|) water heater
  thing=radiator: radiator
  thing=ac: ac, a / c, a c, air (conditioning|conditioner|con), aircon, cooling, cooling system, central air
  thing=device: device, appliance
  all thing=device: everything
  ask=any thing=device: anything, something
  all thing=device relative: whatever (is|'s), everything thats, anything thats

  # Where it is. Words that mean the same share a term, across languages too.
  room: room
  room=area: area, space
  word=living: living (room|area), livingroom, lounge (room|), sitting room, drawing room
  word=dining: dining (room|area|), diningroom, dinning (room|)
  word=bedroom: bedroom, bed room
  word=master word=bedroom: master (bedroom|bed room), main bedroom
  word=guest word=bedroom: guest (room|bedroom), guestroom, spare room
  word=kid: kid, children, childrens, child
  word=bathroom: bathroom, bath room, washroom, wash room, restroom, rest room, toilet, loo
  word=hall: hall, hallway, hall way, corridor
  word=entrance: entrance, entry, entryway, foyer
  word=stair: stair, staircase, stairway, stairwell
  word=basement: basement, cellar
  word=playroom: playroom, play room
  word=laundry: laundry (room|)
  word=outdoor: outdoor, outside, exterior
  word=back word=yard: backyard
  word=back: back, rear
  word=ceiling: ceiling, overhead
  word=kitchen: kitchen
  word=garage: garage
  word=garden: garden
  word=office: office
  word=study: study
  word=porch: porch
  word=patio: patio
  word=balcony: balcony
  word=attic: attic
  word=lobby: lobby
  word=closet: closet
  word=nursery: nursery
  word=yard: yard
  word=lawn: lawn, grass
  word=water: water
  word=front: front
  word=side: side
  word=left: left
  word=right: right
  word=main: main
  word=desk: desk
  word=floor: floor
  word=upstairs: upstairs
  word=downstairs: downstairs
  word=first: first, 1st
  word=second: 2nd
  word=third: third, 3rd
  word=fourth: fourth, 4th
  word=cat: cat, kitty
  word=dog: dog, puppy
  word=fish: fish
  word=pet: pet
  word=humidity: humidity, humid, relative humidity
  word=battery: battery
  word=aqi: aqi, air quality index
  word=precipitation: precipitation, rainfall
  word=motion: motion, movement
  word=smoke: smoke
  word=washing: washer, washing machine, clothes washer
  word=dryer: dryer, (clothes|tumble) (dryer|drier)
  word=tv: tv, television, telly
  word=coffee: coffee (maker|machine|pot|), coffeemaker
  word=fridge: fridge, refrigerator
  word=stereo: stereo, hifi, hi fi
  word=bedside: bedside, bed side, nightstand
  word=leak: leak, leakage, water leak
  here: here, (in|over|around) here, (this|current|the current) (room|area|space), (the room|) where i am, the room (im|i am) in
  here=out: out here
  here=way: (up|down) here
  house: >-
    house, home, apartment, flat, everywhere, around the house, all over (the house|the place|), (whole|entire) (house|home|apartment|flat|place), household,
    (every|each|all|all the|all my|all our|all of the) (room|rooms|area|areas), houses
  all: all, every, each, each and every, every single, all of (them|these|those), entire, whole
  both: both, both of them
  it: it, them, they
  that: that, this, these, those

  # What to do
  verb: turn, dial, set, pop, stick, crank, bump, put, make, adjust, bring, shift, move, go, pull, roll, convert, modify, give, use, apply, select, choose, become
  verb=change: change, alter, swap
  verb=power: power, power supply, electricity
  verb=change weak=toggle: toggle, flip, flick, toggled, toggle of
  verb=change weak=toggle prop=turning: reverse
  act=on: on, back on
  act=off: off, back off
  act=off vague: out
  act=off guess: offf, oof, ofg
  verb act=on: activate, reactivate, wake up, enable, energize, turnon, switchon, poweron
  verb act=on vague: start, begin, initiate, run, launch, fire up, boot up, execute, trigger, (supply|connect|restore) (the|) (power|electricity) to
  verb act=off: >-
    deactivate, deactive, disable, snuff (out|), put out, knock off, extinguish, kill, douse, shutdown, shutoff, turnoff, switchoff, poweroff, shut (down|off), disconnect, no more
  verb act=off vague: cut, (cut|remove|disconnect) (the|) (power|electricity) (to|of|from|on)
  verb act=off guess: (turn|switch|shut|power|put) of, unplug
  verb act=on hint=light: illuminate, light up, let there be
  verb act=off hint=light guess: black out, blackout
  verb hint=light: paint
  verb act=up prop=brightness here: (brighten|lighten) things up
  verb act=open: open
  verb act=close: close, shut, draw
  verb act=unlock: unlock, unsecure, unbolt, unlatch
  verb act=lock: secure, bolt, lockup, latch, lock down
  verb act=engage: engage
  verb act=disengage: disengage
  spare verb act=unlock guess: release
  verb act=stop: stop, halt
  spare verb act=off: end, terminate, quit, cease
  verb act=feed hint=feeder: feed, dispense
  act=feed hint=feeder: some food, (its|his|her|their) (food|dinner|breakfast)
  verb act=on hint=sprinkler: irrigate, water the plants
  verb act=on word=kettle: boil the kettle
  verb act=stop hint=sprinkler: enough (water|watering)
  weak=up: up
  weak=down: down
  verb act=up: raise, lift
  verb act=down: lower, drop
  verb=step act=up: increase, intensify, (bump|crank|pump|amp|ramp|jack) up
  verb=step act=up boost: boost
  verb=step act=down: decrease, reduce, cut down, tone down, lessen
  verb act=up prop=brightness: brighten, lighten
  verb act=down prop=brightness: dim, dull, fade, mellow, darken, soften
  act=up prop=brightness: brighter, more bright, less (dim|dark)
  act=down prop=brightness: darker, dimmer, softer, less (bright|intense|harsh), not so bright, more (dim|dark), dimmed
  act=up prop=level: higher, stronger
  act=down prop=level: weaker
  more: more
  less: less
  act=up prop=speed: faster, speed up
  act=down prop=speed: slower, slow down
  vague act=down prop=color_temp: warmer
  vague act=up prop=color_temp: cooler, colder
  act=up prop=temperature: hotter, toastier, less (cold|chilly), more warm
  act=down prop=temperature: chillier, less (hot|warm), more cool
  verb act=down prop=temperature: cool off
  verb act=up prop=temperature: (heat|warm) things up
  undo: undo, revert, take (that|it) back, (put|change|set) (it|that|them) back, undo (the|my) last (change|command|action|one)
  emergency=all: stop everything, stop all (devices|), halt everything, stop it all
  emergency: emergency (stop|shutdown|shut down), e stop, estop, all stop
  spare routine: routine, scene, mode, program, automation

  # How things are
  state=on: going, (turned|switched|powered) on, running, active, activated, enabled, lit (up|), illuminated, shining, spinning, powered, started, (whirring|whirling|humming) (away|), glowing, burning, in use
  state=off: (turned|switched|powered) (off|out), powered down, deactivated, disabled, inactive, stopped, idle
  state=open: opened, unsealed, ajar, raised, pulled up
  state=close: closed, sealed, lowered, pulled down, drawn
  state=lock: locked (up|), latched, secured, bolted
  state=unlock: unlocked, unlatched, unsecured
  is state=off: (is not|are not|isnt|arent) (on|running)
  is state=on: (is not|are not|isnt|arent) off
  is state=close: (is not|are not|isnt|arent) open
  is state=open: (is not|are not|isnt|arent) (closed|shut)
  is state=unlock: (is not|are not|isnt|arent) locked
  done=past: changed, turned, switched, made, adjusted
  gerund: turning, switching, making, changing, putting, shutting
  gerund act=down prop=brightness: dimming
  state=wet: wet, leaking
  state=dry: dry
  want state=lock: needs locking
  want state=unlock: needs unlocking
  want state=close: needs closing
  want state=open: needs opening
  feel=dark: (too|so|very|really|quite|pretty|rather|getting|kind of) (dark|dim|gloomy), pitch (dark|black), not bright enough, not enough light
  dark: dark, gloomy
  feel=glare: (too|so|way too) bright, blinding, too much light
  bright: bright
  cannot_see: (i|we) (cant|cannot|can not|can barely|can hardly) (even|) see (anything|a thing|well|my hands|my hand|)
  compare=above: above, over, (more|higher|greater) than, exceeds
  compare=above prop=temperature: (warmer|hotter) than
  compare=below prop=temperature: (colder|cooler) than
  compare=above prop=brightness: brighter than
  compare=below prop=brightness: (dimmer|darker) than
  compare=below: below, under, (less|lower) than

  # Values
  prop=brightness: brightness, intensity, luminosity
  prop=color: color, colour, colors, colours, hue, tone, tint, toned, colored, coloured, color scheme, scheme, theme
  prop=color_temp: (color|colour) (temperature|temp), warmth
  prop=temperature: temperature, temp, temperatures, temps, (current|indoor|inside) (temperature|temp)
  prop=target: setpoint, set point, target, (target|desired) (temperature|temp), (temperature|temp) (setting|settings)
  prop=tilt: tilt, slat, slats, louvres, louvers, (slat|tilt) (angle|position)
  prop=tilt is: tilted
  spare mode=auto: auto, automatic
  prop=speed: speed
  prop=position: position
  prop=level: level, levels, setting, settings, value, reading
  prop=state: state, status, situation, (the|) (scoop|story|deal) (on|with), condition, update, updates
  percent_sign: "%, percent, per cent, pct, percentage"
  kelvin_sign: k, kelvin, kelvins, degrees kelvin
  degrees: degree, degrees, deg, °
  degrees scale=°C: (degree|degrees|°|) (celsius|centigrade), (degrees|°) c
  degrees scale=°F: (degree|degrees|°|) (fahrenheit|farenheit), (degrees|°) f
  spare degrees scale=°C: c
  spare degrees scale=°F: f
  number=0.5 degrees: half a degree
  number=1 degrees: a degree, another degree
  number=2 degrees: (a|) couple (of|) degrees
  amount=40 prop=temperature: (a few|few|several|some) degrees
  amount=10 prop=temperature: a degree or two
  spare point: point
  spare nudge: take
  portion: portion, portions, serving, servings, scoop, scoops, (portion|portions|serving|servings) of food
  portions=1: a (portion|serving|scoop), once
  number=100: a hundred
  level=100: max, maximum, highest, full, high, full (power|blast)
  level=100 prop=brightness: brightest, as bright as (possible|you can)
  level=1: minimum, lowest
  level=1 prop=brightness: dimmest
  level=25: low, a quarter
  level=50: halfway, half way, medium
  half: half, a half
  firmly: already, securely, firmly, tight, tightly, properly
  fully: fully, completely, all the way, totally, entirely
  amount=10: (a|) (little|tiny|wee) bit, a (bit|little|tad|touch|notch), slightly, little, bit, somewhat, a (small|tiny|slight) amount, a smidge, a (couple|couple of|few) notches
  amount=40: a lot, much
  white=1900: candle light, candlelight
  white=2700: warm white, soft white
  vague white=2700: warm
  white=4000: (cool|cold|neutral|natural) white
  vague white=4000: cool
  white=6500: daylight, day light
  color=red: red, reddish
  color=green: green, greenish
  color=blue: blue, bluish, blueish
  color=yellow: yellow, yellowish
  color=orange: orange
  color=purple: purple
  color=pink: pink, pinkish
  color=white: white
  color=violet: violet
  color=skyblue: sky blue
  color=navy: navy blue
  color=royalblue: royal blue
  color=hotpink: hot pink
  color=limegreen: lime green
  color=gold: golden
  color=#ffbf00: amber
  direction=forward: forward, forwards
  direction=reverse: backward, backwards, in reverse
  unit=1: second, seconds, sec, secs, s
  unit=60: minute, minutes, mins, min
  unit=3600: hour, hours, hr, hrs, h
  duration=60: a minute
  duration=900: (a|) quarter (of an|) hour
  duration=3600: an hour
  duration=5400: (an|one) hour and a half

  # Small words
  glue=of: of
  glue=the: the, my, our
  glue=a: a, an
  glue=some: some
  glue: your, throughout, across, with
  glue=within: within, inside (of|)
  adjective: smart, wifi, wi fi, electric, electrical, connected
  current: current
  be: be, to be, been
  there: there
  because: because, since, as
  spare display: display, displaying, glow (in|), shine (in|), look, appear
  pm: pm
  colon: ":"
  in: in, (im|i am|we are) in
  at: at
  to: to, into
  for: for, for (the next|about|another)
  from: from
  by: by
  after: after
  now: now, right (now|away), right this (minute|second|instant), straight away, immediately, at once, asap
  later: later, from now
  poss: "'s"
  and: and, &, plus, as well as, along with, and also
  then: then, after that, afterwards
  but: but
  comma: ",, ;"
  end: ., !, …
  end=question: "?"
  if: if, in case
  whether: whether
  except: except, besides, except for, apart from, other than, excluding, but not, save for, aside from
  again glue=the: now the, now for the, now do the, next the
  again: also, too, as well, (what|how) about, same (for|in|with), (do the|) same (for|in|with|thing in)
  or: or
  "yes": yes, yeah, yep, yup, sure, correct, confirm, confirmed, go ahead
  "no": no, nope, cancel, never mind, nevermind, neither, none, forget it
  no thing=device: nothing
  not: not
  nor: nor

  # What kind of sentence
  please: >-
    please, pls, plz, kindly, (can|could|would|will|may) (you|u), do you mind, (are you|would you be) able to, i would appreciate it if you (could|would), be a dear and, (do you think|i wonder if) you (can|could), (can|could|shall) we, (can|could|may) i (ask|request) you to, would you mind,
    is it possible (for you|) to, (i|we) (want|need|would like) you to, (id|wed) like you to, go ahead and, be sure to, help me (to|),
    if (you can|you could|you would|you will|you please|you dont mind|possible), (its|it's|it is|) time to, do (it|that|this), do me a (favor|favour) (and|), be so kind (as|) to, (its|it's|it is|) time for,
    (i|we) (want|need|would like|wish) to, (id|wed) like to, i wanna, lets, let 's, let us, you (can|may)
  want: >-
    (i|we) (want|need|would like|would love|prefer|would prefer), (id|wed) (like|love|prefer), (lets|let 's) (have|get),
    (should|must|needs to|need to|has to|have to) be, (give|get) (me|us), (i|we) could use, (im|i am|we are) in the mood for
  please want: (can|could|may) (i|we) (have|get)
  want=get: get
  want=get guess: let
  have: have
  want=sure: make (sure|certain) (that|), ensure (that|), see (to it|) that
  can: can, could
  want=not guess: (i|we) (dont|do not|no longer) need (any|), (im|i am|we are) (done|finished) with
  is: is, are, theres, seems, looks, feels
  it is: its, it 's
  do: do, does, did, (do|did|have) (i|we|you) (have|got|), has, did (i|we) remember to, have (i|we) remembered to
  do left: did (i|we|you|anyone|someone|somebody|anybody) leave, (have|has) (i|we|you|anyone|someone|somebody|anybody) left, was left
  check left: (check|see|tell me|find out) (if|whether) (i|we) (left|have left)
  check chat: (check|see|tell me|find out) (if|whether) (i|we) (have|)
  do negate left=forgot: did (i|we) forget to, have (i|we) forgotten to
  ask=what: what, whats, what 's, how, hows, how 's, how much, (got|) any (news|updates|update|changes)
  ask=what prop=brightness: how bright
  ask=what prop=temperature: how (warm|hot|cold|cool|chilly), how many degrees, is it (too|) (warm|hot|cold|chilly) in
  ask=what thing=thermostat: what does (the|my) thermostat (say|read|show)
  ask=what prop=speed: how fast
  ask=list: where are, which, how many, which (one|ones), list (all|the|my)
  any: any, any of, at least one, at least one of, either, either of, one of
  check: >-
    check (on|out|), tell me (about|), show (me|), (i want|i need|id like|i would like) to know, let me know, look at, see, do you know, any idea,
    find out, update me (on|about), fill me in (on|about), can i (know|see), report, verify, i wonder
  chat: >-
    doing, happening, going on, looking, latest, actually, really, still, using, having, indicated, measured, or something,
    or not, showing, amount, concentration, total, like, blowing, yet, anywhere, at all, detected, detecting, sensed, pressed
  doing: opening, closing, locking, unlocking, working, jammed
  spare chat: air, word, news
  greeting: (hey|hi|hello) (there|), ok, okay, yo, dear, alright, all right
  spare wake: alexa, siri, google, olly, ollie, jarvis, computer, readback, gateway, assistant, cortana, pda
  filler: >-
    uh, um, er, oh, so, well, just, simply, quickly, quick, currently, at the moment, again,
    thanks, thank you (very much|so much|), thanks (a lot|so much), thx, for the night, cheers, for (me|us), good (night|morning|evening), goodnight, (its|it 's|it is|) (bedtime|bed time),
    (its|it 's|it is|) time (for bed|to sleep|to go to bed|to go to sleep), (as|because|since|) (im|i am|we are|were) (going to bed|going to sleep|going out|leaving|heading out|home|back|tired|sleepy),
    (i want|i need|id like) to (sleep|go to sleep|go to bed|read), so (that|) (i|we) can (see|sleep|read), (its|it 's|it is) (getting|) (dark outside|late),
    possibly, real quick, damn, darn, bloody, stupid, freaking, nice, lovely, anymore, any more
  # A reason for an order says nothing more, unless the sentence has an "if".
  # By itself, feeling cold or hot asks for a step of the thermostat.
  reason=up: >-
    (because|since|as|) (its|it 's|it s|it is|it feels) (too|way too|much too|so|very|really|a bit|a little|a bit too|a little too|kind of|getting|) (cold|chilly|freezing) (in here|here|),
    (because|since|as|) (im|i m|i am|we are|i feel|im feeling) (too|so|very|really|a bit|a little|getting|) (cold|chilly|freezing|shivering), (is|) too (cold|chilly), is (cold|chilly|freezing), brr, brrr
  reason=down: >-
    (because|since|as|) (its|it 's|it s|it is|it feels) (too|way too|much too|so|very|really|a bit|a little|a bit too|a little too|kind of|getting|) (hot|boiling|sweltering) (in here|here|),
    (because|since|as|) (im|i m|i am|we are|i feel|im feeling) (too|so|very|really|a bit|a little|getting|) (hot|boiling|sweating|sweltering|roasting|burning up), (is|) too (hot|warm), is (hot|boiling),
    (because|since|as|) (its|it 's|it s|it is|im|i m|i am|we are) (way|a bit|a little|) too warm (in here|here|)
  reason: >-
    (because|since|as|) (its|it 's|it s|it is) (too|so|very|really|a bit|getting|) (stuffy|loud|noisy|quiet|sunny|windy) (in here|here|),
    (because|since|as|) (its|it 's|it s|it is|im|i am|we are) (so|very|really|a bit|getting|) warm (in here|here|),
    (because|since|as|) (im|i am|we are) (too|so|very|really|a bit|) (done|finished|awake|off to bed|off to work|cooking|reading),
    (because|since|as|so|) i (have|have got) a headache, my eyes hurt, (i want|i need|id like|i would like|im going|i am going|time) to (dance|relax|cook|work|study|eat|nap|take a nap|rest|watch a movie|watch a film|watch tv|watch television|watch the news|watch the game|listen to music|hear some music|make coffee|make tea|bake|wash my clothes|do the laundry),
    (im|i am|we are) (done|finished) (cooking|reading|baking|working|eating), (i want|i need|id like|i would like) (some|a|a cup of|) (tea|fresh air|peace|quiet), (dinner|lunch|breakfast|the food) is (ready|done),
    so (that|) (i|we) can (dance|relax|cook|work|study|eat|rest|watch a movie), to save (power|energy|electricity), on (my|your|the) way out
  block=negated: >-
    dont, never, without, doesnt, didnt, cant, cannot, wont, shouldnt, mustnt, isnt, arent, avoid, refrain, hold off, resist, forbid, prevent, dare, unless,
    stop (turning|opening|switching), ignore, disregard, overlook, (forget|spare|skip|bypass|omit|exempt|preserve|retain|maintain|save|protect) (the|my|our|about),
    hands off, lay off, alone, untouched, as (it is|they are)
  block=help: help, what can (i say|you do)
  block=reported: said, says, say, told, tells, asked, asks, wants, thought, think, pretend, imagine, suppose, remember, remind, quote
  block=timed: >-
    when, whenever, while, until, till, before, tomorrow, tonight, today, yesterday, morning, evening, night, afternoon, noon, midnight, sunset, sunrise, dusk, dawn,
    oclock, o clock, am, p.m., a.m., (every|each) (day|night|morning|evening|time|week|hour), daily, always, soon, ago, schedule, timer, how long, in a (bit|while|moment|second),
    for a (bit|while|moment|second|little while), monday, tuesday, wednesday, thursday, friday, saturday, sunday, weekend, weekdays, was, were, last
  block=unknown_word: why, who, how (do|can|should|would) (i|we|you), how to, instead, rather, wait, i mean, maybe, perhaps, should, would, might, leave, keep, only, else, otherwise, other, another, slowly, gradually, twice, some of, sorry

classes:
  noun: thing word name room here house unknown
  place: word name room here house unknown
  setting: value percent level kelvin white color number

rules:
  # A greeting may be followed by a name that we do not know.
  - ^ [greeting wake] =>
  - ^ [wake] comma|verb|please|want|thing|ask|is|it|check|feel|all|undo|emergency|if|greeting =>
  - comma|please [wake] $ =>
  - thing act? [wake] $ =>
  - '[wake] => word=wake'
  - ^ [greeting unknown] comma? verb|please|thing=switch|thing=light|want => guess
  - '[greeting] =>'
  - ^ [chat] verb|please =>
  - check [if|whether] =>
  - '[yes if|whether] => check'
  - ^ [yes] glue noun noun? noun? is => check

  - '[firmly] =>'
  - '[be] feel|dark => block=unknown_word'
  - '[be] =>'
  - please [gerund] => verb
  - '[again gerund] => please verb'
  - please [have] => want
  - '[have] => chat'
  - '[adjective] adjective? thing|name|word =>'
  - ask [there] =>
  - '[there] is =>'
  - '[display] glue? color|white =>'
  - '[because] it is => comma'
  - thing|here|act|setting [it] is => comma it
  - ^ [no] thing=light $ => verb act=off guess
  - ^ [no] thing=light in => verb act=off guess
  - ^ verb glue? word|name|room [dark] $ => act=down prop=brightness guess
  - comma [word=right] end=question =>
  - number [pm|colon] => block=timed
  - '[colon] => comma'
  - '[current] thing|prop =>'
  - act=on|act=off [prop=position|routine] =>
  - percent_sign [verb=power] =>
  - '[pm] => word=pm'

  - ^ [thing=light here=way] $ => block=unclear
  - ^ all? glue? thing=light [here=out] $ => act=off here
  - verb all? glue? thing=light [here=out] $ => act=off here

  # Questions: or, not, none, and "the lights that are on"
  - ^ [do not] => block=negated
  - ^ is [there] glue=a|thing|word|name|state => any
  - is [there] =>
  - ^ is [glue=a|glue=some] thing => any
  - ^ do negate? left? [thing=lock weak=up] $ => state=lock all thing=lock
  - ^ do negate? left? [thing=lock] glue|all|weak=up|it => state=lock
  - ^ do negate? left? [thing=switch] glue|all|act => verb
  - state|doing|act [or] doing => chat
  - '[or] => and=or'
  - '[nor] => and=or none'
  - is|do|ask [no glue=of?] glue? noun => none
  - check glue? [no glue=of?] glue? noun => none
  - '[not] state|act=on|act=off|verb => negate'
  - '[not] => block=negated'
  - noun [that|ask=list is|poss chat? word=left?] act|state|verb => relative
  - '[relative act=on] glue place => glue'
  - relative [act=on] => state=on
  - relative [act=off] => state=off
  - relative [verb act=open] => state=open
  - relative [verb act=close] => state=close

  # Heating and slats
  - number [more] degrees =>
  - '[number degrees] => value=* degree'
  - '[at] value => to'
  - '[nudge] glue? noun? noun? prop=temperature|thing=thermostat|thing=heating weak => verb'
  - degree scale? [verb act=down] => act=down
  - '[to] value degree scale? vague|act=up|act=down =>'
  - '[value degree] scale? vague|act=up|act=down => by value=* degree'
  - ^ [thing=heating] weak=up|glue=the|it|here => verb act=up prop=temperature
  - ^ [thing=heating] word|name by => verb act=up prop=temperature
  - ^ vague white=4000 glue? noun? noun|it [act=off] amount => weak=down
  - '[more] thing=heating => act=up'
  - '[less] thing=heating => act=down'
  - '[to thing=heating routine?] $ => mode=heat'
  - '[to thing=ac routine?] $ => mode=cool'
  - '[thing=heating routine] => mode=heat'
  - '[thing=ac routine] => mode=cool'
  - '[vague white=4000 routine] => mode=cool'
  - mode [routine] =>
  - '[in|act=on] mode =>'
  - ask [routine] is => prop=mode
  - thing=thermostat|thing=heating|thing=ac [in] $ =>
  - verb [at] $ => to
  - thing=thermostat|prop=temperature [at] $ =>
  - prop=temperature it? [glue=within] $ =>
  - weak=up|weak=down [glue=some] $ => amount=10
  - ^ thing=thermostat|thing=heating [number] $ => to value=*
  - ^ [prop=tilt] glue=the|it|all => verb prop=tilt

  # Words that are nouns and verbs
  - ^ [thing=light] word|name $ => verb act=on hint=light
  - '[thing=light it weak=up] => verb act=on hint=light it'
  - ^ [thing=light] glue|that|here|all|house => verb act=on hint=light
  - ^ [thing=switch] mode|act|weak|glue|that|it|all|any|ask=any|both|noun|prop=color|prop=brightness|to => verb=change
  - ^ [thing=lock] weak=up|glue|that|it|all|any|ask=any|both|noun => verb act=lock
  - ^ [word=water] $ => verb act=on hint=sprinkler guess
  - ^ [word=water] glue|word|name|all => verb act=on hint=sprinkler
  - noun|act [thing=switch] act=on|act=off glue|noun => verb=change
  - noun|act [thing=lock] glue|all => verb act=lock
  - ask [verb=power] => word=power
  - noun [poss verb=power] =>
  - noun [verb=power] =>
  - verb act? glue? [verb=power to?] => vague
  - '[thing=shade glue] color => prop=color'
  - color [thing=shade] => prop=color
  - thing=light|thing=lamp [thing=shade] => prop=color
  - '[emergency=all] in|at|act=on|except|but => verb act=stop all thing=device'
  - '[unit=1] word=floor|noun => word=second'
  - glue [unit=1] number=1? $ => word=second
  - ^ verb act=off|act=close|act=lock|act=stop [any|ask=any] => all
  - ^ verb act? [any|ask=any] glue? noun noun? noun? relative|act=off => all
  - '[both] $ => all'
  - is [both] => all
  - '[both] glue? thing $ => all'
  - '[both] =>'
  - '[that] room|house => glue'
  - '[that] => it'
  - word|name [house] => word=house
  - '[house] word=office =>'
  - word|name [number=1] $ => one
  - glue word|name [one] =>
  - word=first|word=second|word=third [one] =>
  - '[one] => number=1'
  - ask|do|is [word=left] act|state|weak =>
  - noun|is [word=left] act=on|state|verb =>
  - chat [word=left] $ =>

  # Questions and statements
  - noun|it [poss] act|state|feel|dark|bright|verb => is
  - '[poss] => glue'
  - ^ [is] glue? any|all|none|noun|it|ask|prop => ask=whether
  - ^ [do] => ask=whether
  - '[do] => chat'
  - ^ [can] glue? noun => want guess
  - '[any] => ask=any'
  - is|ask chat? all? [verb act=open] => state=open
  - is chat? all? [verb act=close] => state=close
  - is chat? all? [verb act=lock] => state=lock
  - noun|it [verb act=open] $ => state=open
  - noun|it [verb act=close] $ => state=close
  - is amount? [dark] => feel=dark
  - is [verb act=down prop=brightness] $ => feel=dark
  - '[cannot_see] => comma is feel=dark'
  - is amount? [bright] => feel=bright
  - ask noun|it|glue? noun? [dark] => feel=dark
  - ask noun|it|glue? noun? [bright] => feel=bright
  - '[dark] color => shade=dark'
  - '[bright] color =>'
  - color [routine] =>
  - '[color] room => word=*'
  - '[bright] => act=up prop=brightness'
  - ^ [thing=light please] $ => verb act=on guess thing=light
  - '[more] amount? thing=light => act=up'
  - '[less] thing=light => act=down'
  - act|amount|weak|noun|it [more] $ =>

  # Numbers and times
  - '[number percent_sign] => percent=*'
  - '[number kelvin_sign] => kelvin=*'
  - '[number portion] => portions=*'
  - compare prop? [number] => value=*
  - '[unit=60] prop? $ => level=1'
  - '[half] => level=50'
  - '[all] duration|unit => block=timed'
  - '[from number] to percent =>'
  - '[from glue? percent|level|kelvin|white|color vague?] to =>'
  - setting [from percent|level|kelvin|white|color] $ =>
  - '[from act=on|act=off] to =>'
  - '[in|after duration] later? => delay=*'
  - delay [later] =>
  - '[duration later] => delay=*'
  - '[glue=within] duration => block=timed'
  - ^ [duration] verb => block=timed
  - '[for] duration =>'
  - noun duration [glue=of word=water] $ => act=on hint=sprinkler
  - '[after|later] => block=timed'
  - '[at|by number] prop => to value=*'
  - '[at] number => to clock'
  - act=up|act=down|weak|prop|noun [by number] $ => by clock value=*
  - '[by] number => block=timed'
  - '[at] glue? percent|level|kelvin|white|color => to'
  - to|prop|clock [number] => value=*
  - '[number] prop=brightness|prop=speed => value=*'
  - to|in|thing glue? [thing=light] color => shade=light
  - '[to] glue? noun =>'
  - verb [to] verb =>

  # "On" before a place is a preposition, unless nothing else says what to do.
  - noun|prop|act=off|act=open|act=close|state|setting|ask|chat [act=on] glue|that|place => weak=on
  - ^ [act=on] glue place => weak=on
  - noun|prop [compare=above|compare=below] glue? noun => glue
  - '[but] verb|please|thing=switch|thing=lock => and'
  - '[but] => except'
  - '[in|at|from] glue? all? noun|setting|prop|it => glue'
  - '[for] glue? all? noun => glue'
  - noun [glue=of] $ => act=off guess
  - and [glue=the] thing => article
  - '[there|display|current] => chat'
