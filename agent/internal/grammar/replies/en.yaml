# Replies in English. Code fills {1}, {2} and {3} from receipts and readings.

# Joining
space: " "
comma: "{1}, {2}"
and: "{1} and {2}"
or: "{1} or {2}"
more: "{1} more"
semicolon: "{1}; {2}"
sentence: "{1}."

# States
"on": "on"
"off": "off"
open: open
close: closed
lock: locked
unlock: unlocked
wet: wet
dry: dry
bright: bright
dark: dark
above: above that
below: below that
detecting: triggered
clear: clear
stopped: stopped
moving: "moving, now {1}"
on_at: "on at {1}%"
part_open: "{1}% open"
at: "at {1}"
total: "{1}, {2} in all"
dispensed: "at {1} portions in all"
forward: running forward
reverse: running in reverse
unread: in an unknown state
detail: "{1}, {2}"
white: white
red: red
orange: orange
yellow: yellow
green: green
cyan: cyan
blue: blue
purple: purple
pink: pink
for: "{1} for {2}"
set_to: "set to {1}"
reads: "reading {1}"
mode_off: "off"
mode_heat: in heating mode
mode_cool: in cooling mode
mode_auto: in automatic mode
but_off: "{1}, but switched off"
goes_back: "{1}, and goes back to {2} at {3}"
goes_back_unknown: "{1}, and goes back to its usual target at {2}"
tilted: "tilted to {1}%"
stateless: a button, which has no state
last_press: "It was last pressed at {1}"
no_press: I have no record of a press
portion: 1 portion
portions: "{1} portions"

# Evidence
is: "{1} is {2}"
is_plural: "{1} are {2}"
all_are: "All {1} are {2}"
count_is: "{1} of {2} is {3}"
count_are: "{1} of {2} are {3}"
which: "{1}: {2}"
did_dispense: "{1} dispensed {2}"
ran: "{1} ran for {2}"
undone: "{1} changed again and is now {2}"
unconfirmed: "{1} took the change and then stopped answering"
silent: "{1} did not answer"
already: "{1} last reported being {2} already, and did not confirm it again"
silent_excused: "{1} did not answer (often unpowered)"
unverifiable: "{1} cannot report back, so I cannot confirm it"
pending: "There is no word yet from {1}"
superseded: "{1} was taken over by a newer request"
awaiting: "{1} needs a person's approval first"
planned: "Plan: {1} would be {2}"
planned_dispense: "Plan: {1} would dispense {2}"
silent_risky: "{1} did not answer, and may or may not have moved"
noted: I noted that
would_note: "Plan: I would note that"
not_noted: "I could not note that: {1}"
awaiting_plural: "{1} need a person's approval first"
nothing: Nothing changed
"yes": "Yes"
"no": "No"
cannot_tell: I cannot tell
not_met: The condition does not hold, so I did not act on it
not_known: I could not check the condition, so I did not act on it
no_further: "{1} is {2}, so I left it"
no_reading: "I could not read where {1} stands, so I left it"
not_continued: I did not go on to the rest
left_essential: "I left out {1} (essential)"
left_unable: "I left out {1} (cannot do that)"
scheduled: "Scheduled for {1}, in {2}: {3}"
will_ask: "A person will have to approve it then, or it will not happen"
would_schedule: "Plan: in {1}, {2}"
to_be: "{1} to be {2}"
to_dispense: "{1} to dispense {2}"
not_scheduled: "I could not schedule that: {1}"
not_run: "I could not run {1}: {2}"
emergency: The emergency stop is on. Risky starts are denied until a person resumes
would_stop: "Plan: the emergency stop would be pressed"
not_stopped: "I could not press the emergency stop: {1}"

# Declining
choose: "Which one: {1}?"
confirm: "Do you mean {1}? Say yes, or say it again with that name."
unclear: I did not understand that, and changed nothing.
unknown_word: I did not understand "{1}" here, so I changed nothing.
negated: That has a "{1}" in it, so I changed nothing. Say only what should happen.
reported: That does not sound like a request ("{1}"), so I changed nothing.
timed: "I did not understand that time, so I changed nothing."
no_delay: I cannot put things off here, so I changed nothing. I take "for 10 minutes".
no_action: I changed nothing. Say what to do with "{1}".
no_target: I changed nothing. Say which device or room you mean.
unknown_area: I know no area "{1}".
missing: I know no device that fits "{1}", so I changed nothing.
unable: "{1} cannot do that, so I changed nothing."
conflicting: That asks two different things of {1}, so I changed nothing.
too_long: That is too much for one sentence, so I changed nothing.
help: I switch, dim, open, lock, heat, water and feed, and I answer questions. Try "turn off all the lights", "dim the bedroom a bit", "what is on?" or "undo".
cancelled: Nothing changed.
try: Try "{1}".
try_light: turn off {1}" or "turn on {1}
try_switch: turn on {1}" or "turn off {1}
try_cover: open {1}
try_lock: lock {1}" or "unlock {1}
try_dispenser: dispense 1 portion from {1}
try_sensor: check {1}
try_button: check {1}
try_thermostat: make {1} warmer
which_unit: I changed nothing. Say whether "{1}" is Celsius or Fahrenheit.
which_number: I changed nothing, since "{1}" may be a temperature or a level. Say "degrees" or "percent".
by_or_to: I changed nothing. Say whether to go by "{1}" or to it.
which_way: I changed nothing. Say "warmer" or "cooler".
which_mode: I changed nothing. Say whether {1} should heat, cool or be on auto.
undo_nothing: There is nothing to undo.
undo_history: I cannot read the history, so I changed nothing.
undo_irreversible: "For safety, I never move {1} on an undo. Say what you want it to do."
undo_unknown: I do not know how {1} was before, so I changed nothing.

# Times
today: "{1}"
tomorrow: "{1} tomorrow"
yesterday: "{1} yesterday"
on_day: "{2} on {1}"
date_layout: "2 January"
Monday: "Monday"
Tuesday: "Tuesday"
Wednesday: "Wednesday"
Thursday: "Thursday"
Friday: "Friday"
Saturday: "Saturday"
Sunday: "Sunday"
day: "day"
every: "every {1} at {2}"
sunrise: "sunrise"
sunset: "sunset"
at_time: "at {1}"
between: "between {1} and {2}"
since: "since {1}"
so_far: "today"

# What is to come
until: "That is until {1}"
repeats: "Saved for {1}: {2}. The first time is at {3}"
would_repeat: "Plan: {1}, {2}"
would_cancel: "Plan: I would cancel \"{1}\""
would_only: "Plan: I would do that, and it would move no device"
foreseen: "That would be refused when the time comes. {1}"
no_clock: "My clock is not set yet, so I cannot go by the time of day"
no_sun: "I do not know when the sun rises and sets here. Give the home's latitude and longitude in the config"
gone_by: "That time has gone by"
too_far: "I can plan a week ahead at most"
no_hour: "I changed nothing. Say at what time, such as \"at 7 pm\"."
degrees_or_hour: 'I changed nothing. That may be degrees or a time. Say it like "21 degrees", or like "21:00".'
which_half: "I changed nothing. Say whether that is in the morning or in the evening."
entry: "\"{1}\" is due at {2}, in {3}"
entry_repeats: "\"{1}\" repeats, next at {2}"
entry_watch: "I am watching for \"{1}\""
none_scheduled: "Nothing is scheduled"
time_left: "{1} has {2} left, until {3}"
no_timer: "No timer is running"
called_off: "I cancelled \"{1}\""
withdrawn: "I withdrew the request for {1}, and nothing was sent"
would_withdraw: "Plan: I would withdraw the request for {1}"
not_withdrawn: "The request for {1} could not be withdrawn, and may have been approved"
none_to_cancel: "There is nothing to cancel"
cancel_which: "Which one? Say \"cancel\" with the device's name, or \"cancel all timers\""
is_routine: "\"{1}\" is a saved routine. I can skip its next run, or put its devices on hold"
already_done: "That is done already. Say \"undo\" to take it back"
skipped: "I will skip \"{1}\" at {2}"
none_to_skip: "Nothing like that is scheduled then, so there is nothing to skip"
skip_which: "Which one? Say \"skip\" with its name"
held: "{1}: paused until somebody lifts the hold"
held_until: "{1}: paused until {2}"
because: "{1} ({2})"
runs_on: "{1} was last seen running, and this does not stop it"
released: "{1}: no longer paused"
release_which: "To lift a hold, name all of its devices"
hold_lifted: "I lifted that hold"
undo_final: "What you said last cannot be taken back. Say \"undo\" again to go further back."
watching: "I will tell you the next time that {1} is {2}"
as_asked: "You asked me to tell you: {1} is {2}"
no_watch: "I can watch for one device to open, close, lock, unlock, or go on or off"
no_bedtime: "Good night. No routine is called that, so I changed nothing. You can say \"turn off all the lights and lock up\"."

# Health
locked_out: "{1} is locked out after failing again and again. Check it, and then reset it"
battery_low: "The battery of {1} is low, at {2}%"
none_offline: "No device that I can ask is offline"
none_online: "No device that I can ask is offline"
none_batteries: "No battery reports that it is low"
none_broken: "I see nothing wrong"
none_healthy: "I see nothing wrong"
none_locked_out: "Nothing is locked out"
none_on_hold: "Nothing like that is on hold"

# The past
turned_on: "switched on"
turned_off: "switched off"
turned_open: "opened"
turned_close: "closed"
turned_lock: "locked"
turned_unlock: "unlocked"
turned_wet: "found wet"
turned_dry: "found dry"
turned_feed: "used"
feed: "feeding"
spell: "{1} was {2} from {3}, for {4}"
spell_lasts: "{1} has been {2} since {3}, for {4}"
spell_ever: "{1} has been {2} at least since {3}, when my record begins"
spell_lost: "{1} was {2} from {3}, and does not answer now"
spell_ended: "{1} was {2} until {3}"
fed_at: "{1} dispensed at {2}"
no_change: "I have no record that {1} was {2} {3}"
last_change: "{1} was last {2} at {3}"
how_often: "{1} was {2} {3} {4}"
once: "once"
times: "{1} times"
in_all: "{1} was {2} for {3} in all {4}"
used: "{1} counted {2} {3}"
by: "It was {1} who asked for it"
by_you: "You asked for it"
by_routine: "The routine \"{1}\" did it"
by_hand: "That was done at the device or by another app, so I cannot tell who did it"
by_gateway: "I did that myself, for a time limit or a safety rule"
by_unknown: "I no longer have the record of who asked for it"
record_begins: "My record only begins at {1}"
gap: "The record of {1} has a gap between {2} and {3}, so I may have missed something"
last_try: "At {1}: {2}"
last_said: "You said \"{1}\", and I answered: {2}"
it_worked: "Your last request, at {1}, was confirmed"
was_skipped: "Somebody skipped \"{1}\" at {2}"
guarded: "\"{1}\" did not run at {2}, because its condition did not hold"
unfinished: "\"{1}\" did not finish at {2}"
no_reason: "I have no record of anything that was refused or failed"
no_period: "I cannot tell which stretch of time that is"
no_meter: "I know no meter that counts that"
no_history: "I cannot read the history just now"
no_records: "I keep no records or plans here"
no_such_state: "{1} cannot tell me that."

# Odds and ends
either: "{1} or {2}"
counted: "{1}"
others_are: "The other {1} are {2}"
none: "None"
garbled: "{1} gave an answer that I cannot rely on"
left_undecided: "I left out {1}, since nobody has said yet what that switches"
left_door: "I left out {1}. Name a door or a gate to move it"
trouble: "That did not work"
trouble_rights: "You are not allowed to do that"
trouble_busy: "I cannot store any more just now. Cancel something, or try again shortly"

# A model's tasks
denied_busy: "I could not take the request for {1} just now, so nothing was sent. Ask again in a moment."
denied_budget: "The model has made all the changes that one task may, so {1} was not changed. Ask for it yourself."
denied_reviewer: "The reviewer did not pass the change to {1}, so nothing was sent. Ask for it yourself."
model_spent: "The model's money for today is spent, so I changed nothing. Plain commands still work."
plan_cancelled: "The plan was cancelled. Nothing changed."
no_such_device: "a device that does not exist"
refuted: "Fresh readings do not bear out what the model claimed of {1}"
model_rejected: "The model asked for a write that the house does not take"
model_incomplete: "The model says that it could not do all that was asked"
incomplete: "A part of the sentence was not carried out"
stepped_in: "Safety stepped in meanwhile: {1}"
unsure: "I am not sure what you mean, so nothing has changed yet. {1} Say yes to go ahead."
unsure_routine: "I am not sure what you mean, so I changed nothing. For the routine, say \"run {1}\"."
model_records: "The model read {1}; its answer is in the comment, and is not verified"
model_asks: "The model has a question before it goes on"
model_limit: "The model had to conclude{1}"
ended_early: "The task ended early{1}"

# The limits of an answer
unanswerable: 'I cannot answer that as it is put. Ask how a device is, or who last changed it.'
no_until: 'I changed nothing. "Until" is for keeping something on or open. To keep it from starting, put it on hold until then.'
only_seen: 'I speak only of the devices that you have access to'
only_locked: 'I could not check {1}, since a lock does not tell whether its door is open'
no_such_entry: 'I could not match that to anything that is scheduled, so I changed nothing'
no_emergency: 'The emergency stop is off'
no_battery: '{1} reports no battery level'
well_offline: '{1}: online'
well_online: '{1}: online'
well_batteries: '{1}: no low battery reported'
well_broken: 'I see nothing wrong with {1}'
well_healthy: 'I see nothing wrong with {1}'
well_locked_out: '{1}: not locked out'
no_record: 'I have no record of {1} {2}'
missed: '"{1}" was due at {2}, but I was not running, or could not reach the device, from {3} to {4}'
