# Replies in English. Code fills {1}, {2} and {3} from receipts and readings.

# Joining
space: " "
comma: "{1}, {2}"
and: "{1} and {2}"
or: "{1} or {2}"
more: "{1} more"
semicolon: "{1}; {2}"
sentence: "{1}."
hours: "{1} h"
minutes: "{1} min"
seconds: "{1} s"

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
unknown: "I could not confirm {1}: {2}"
pending: "There is no word yet from {1}"
denied: "{1} was not changed: {2}"
failed: "{1} did not do it: {2}"
superseded: "{1} was taken over by a newer request"
awaiting: "{1} needs a person's approval first"
planned: "Plan: {1} would be {2}"
planned_dispense: "Plan: {1} would dispense {2}"
silent_risky: "{1} did not answer, and may or may not have moved"
noted: I noted that
would_note: "Plan: I would note that"
not_noted: "I could not note that: {1}"
denied_plural: "{1} were not changed: {2}"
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
timed: I cannot honour that time, so I changed nothing. I take "for 10 minutes", and "in 10 minutes" for one plain request; a routine can keep a time of day.
no_delay: I cannot put things off here, so I changed nothing. I take "for 10 minutes".
no_action: I changed nothing. Say what to do with "{1}".
no_target: I changed nothing. Say which device or room you mean.
unknown_area: I know no area "{1}".
missing: I know no device that fits "{1}", so I changed nothing.
unable: "{1} cannot do that, so I changed nothing."
conflicting: That asks two different things of {1}, so I changed nothing.
too_long: That is too much for one sentence, so I changed nothing.
help: I switch, dim, open, lock, water and feed, and I answer questions. Try "turn off all the lights", "dim the bedroom a bit", "what is on?" or "undo".
cancelled: Nothing changed.
try: Try "{1}".
try_light: turn off {1}
try_switch: turn on {1}
try_cover: open {1}
try_lock: lock {1}" or "unlock {1}
try_dispenser: dispense 1 portion from {1}
try_sensor: check {1}
undo_nothing: There is nothing to undo.
undo_history: I cannot read the history, so I changed nothing.
undo_irreversible: "{1} is irreversible, so there is no undo. Say what you want it to do."
undo_unknown: I do not know how {1} was before, so I changed nothing.
