package grammar

import (
	"slices"
	"strings"
	"unicode"
)

// IsQuestion reports whether a text, in English or Chinese, only asks how things are.
// "Can you dim the lamp?" and "Is it on? Then turn it off" do not.
func IsQuestion(text string) bool {
	sentences := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return strings.ContainsRune("?!？！。\n", r) })
	return len(sentences) > 0 && !Commands(text) && !slices.ContainsFunc(sentences, func(s string) bool { return !asks(s) })
}

// Looks reports whether a text may want no more than a reading, though it is no plain question.
func Looks(text string) bool {
	looks := slices.ContainsFunc(WordsOf(text), func(word string) bool {
		return among(word, "check status state look see show tell read report list diagnose explain what how which why whether")
	})
	return !Commands(text) && (looks || containsAny(text, "? ？ 看 查 吗 呢 怎么 什么 状态 情况"))
}

// WantsAlert reports whether a text may ask for somebody to be told something.
func WantsAlert(text string) bool {
	tells := slices.ContainsFunc(WordsOf(text), func(word string) bool {
		return among(word, "notify notification alert tell message text warn remind know send inform ping report")
	})
	return tells || containsAny(text, "通知 告诉 提醒 消息 警告")
}

// speaksOfThePast is true of a question that no reading of the present answers.
func speaksOfThePast(text string) bool {
	words := WordsOf(text)
	past := slices.ContainsFunc(words, func(word string) bool { return among(word, "did didn didnt was were been had has ever happened") })
	return (past && !slices.Contains(words, "leave") && !slices.Contains(words, "left")) || containsAny(text, "过 刚才 昨 之前")
}

func asks(sentence string) bool {
	if containsAny(sentence, chineseQuestions) {
		return true
	}
	words := WordsOf(sentence)
	for len(words) > 0 && among(words[0], "please hey hi ok okay and so but um uh well can could would you") {
		words = words[1:]
	}
	if len(words) < 2 {
		return false
	}
	switch first, second := words[0], words[1]; first {
	case "what", "how":
		return second != "about"
	case "why":
		return !among(second, "not don dont")
	case "when":
		return among(second, "is was were did does will has")
	case "do", "have":
		return among(second, "i we you any")
	case "tell", "show", "remind":
		return second == "me"
	case "any":
		return among(second, "idea clue reason")
	case "i":
		return among(second, "wonder") && !slices.Contains(words, "you")
	case "explain":
		return true
	case "check", "see":
		return among(second, "if whether")
	}
	const openers = "is are was were isn aren isnt arent wasn weren wasnt werent didn didnt hasn hasnt does doesn doesnt did has had " +
		"whats which who where"
	return among(words[0], openers) && !slices.Contains(words, "possible")
}

const chineseQuestions = "吗 是否 是不是 有没有 多少 什么 哪些 哪个 为啥 怎么没 怎么回事 几点 几次 多久 谁"

// Commands reports whether a clause of the text begins with an order.
// Within a question a verb orders nothing, as in "why did it not run", unless "then" or "please" comes before it.
func Commands(text string) bool {
	const verbs = "turn switch set open close shut lock unlock start stop dim brighten make put run water feed dispense " +
		"raise lower undo notify alert remember fix do"
	text = strings.ToLower(text)
	if containsAny(text, "把 帮 打开 关闭 关掉 关上 调 设 能 可以") && !containsAny(text, "了吗 着吗 是否 是不是 有没有 多少 为什么 为啥 怎么没 什么时候 几点 几次 多久 谁") {
		return true
	}
	for i, clause := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("?!.,;:？！。，\n", r) }) {
		words, before := WordsOf(clause), "and then so not please you to"
		if asks(clause) {
			before = "and then so please"
		}
		for k, word := range words {
			begins := (k == 0 && (i > 0 || word != "do")) || (k > 0 && among(words[k-1], before))
			begins = begins || (k > 1 && words[k-2] == "if" && words[k-1] == "not")
			takesObject := k+1 < len(words) && !among(words[k+1], "i we you")
			if among(word, verbs) && begins && (takesObject || k == 0) {
				return true
			}
		}
		if i > 0 && containsAny(clause, "就 把 请") {
			return true
		}
	}
	return false
}

// WordsOf splits a text into its words.
func WordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func among(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

func containsAny(text, list string) bool {
	return slices.ContainsFunc(strings.Fields(list), func(part string) bool { return strings.Contains(text, part) })
}
