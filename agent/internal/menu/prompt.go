package menu

// The prompt is tuned by measurement: run `make eval-model` after any change to it.

const instruction = `You control a home. Turn the sentence into steps for the listed devices.
"do" is on, off, toggle, open, close, stop, lock, unlock, feed, brighter, dimmer, warmer, cooler, faster, slower, run (a routine) or check (a question).
With "to" it is brightness, speed, position, tilt (0-100), color, color_temp, target (degrees) or mode.
Do only what the sentence asks. Chores, shopping, opinions and all else that no such step does get no steps.`

const noSteps = `{"steps":[]}`

var examples = []struct {
	labels          []string
	sentence, reply string
}{
	{[]string{"Hall lights"}, "ditch the hall lights, will you", `{"steps":[{"device":"Hall lights","do":"off"}]}`},
	{[]string{"Desk lamp", "Study fan"}, "book me a taxi", noSteps},
	{[]string{"Desk lamp"}, "desk lamp at forty percent", `{"steps":[{"device":"Desk lamp","do":"brightness","to":40}]}`},
	{[]string{"Back door"}, "is the back door locked", `{"steps":[{"device":"Back door","do":"is locked"}]}`},
	{
		[]string{"Den blinds", "Den fan"}, "flip the den fan and lower the blinds",
		`{"steps":[{"device":"Den fan","do":"toggle"},{"device":"Den blinds","do":"close"}]}`,
	},
	{[]string{"Loft light", "Loft heater"}, "I'm shivering up in the loft", `{"steps":[{"device":"Loft heater","do":"on"}]}`},
	{[]string{"Porch light"}, "the porch light needs a new bulb", noSteps},
	{[]string{"书房灯"}, "书房灯暗一点", `{"steps":[{"device":"书房灯","do":"dimmer"}]}`},
	{[]string{"Shed sensor"}, "what does the shed sensor say", `{"steps":[{"device":"Shed sensor","do":"check"}]}`},
	{[]string{"Den thermostat"}, "shove the thermostat to 19", `{"steps":[{"device":"Den thermostat","do":"target","to":19}]}`},
	{[]string{"Den curtains"}, "wash the den curtains", noSteps},
	{[]string{"Den lights"}, "I fancy green in the den", `{"steps":[{"device":"Den lights","do":"color","to":"green"}]}`},
}
