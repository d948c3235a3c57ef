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

func asks(sentence string) bool {
	if containsAny(sentence, "吗 是否 是不是 有没有 多少 什么状态 哪些") {
		return true
	}
	words := WordsOf(sentence)
	for len(words) > 0 && among(words[0], "please hey ok okay and so can could would you") {
		words = words[1:]
	}
	if len(words) < 2 {
		return false
	}
	switch first, second := words[0], words[1]; first {
	case "what", "how":
		return second != "about"
	case "why":
		return !among(second, "not don")
	case "when":
		return among(second, "is was did does will")
	case "do", "have":
		return among(second, "i we you any")
	case "tell", "show":
		return second == "me"
	case "check", "see":
		return among(second, "if whether")
	}
	return among(words[0], "is are was were isn aren isnt arent wasn weren wasnt werent didn didnt hasn hasnt does did has whats which who where") && !slices.Contains(words, "possible")
}

// Commands reports whether a clause of the text begins with an order.
func Commands(text string) bool {
	const verbs = "turn switch set open close shut lock unlock start stop dim brighten make put run water feed dispense " +
		"raise lower undo notify alert remember fix do"
	text = strings.ToLower(text)
	if containsAny(text, "把 帮 打开 关闭 关掉 关上 调 设 能 可以") && !containsAny(text, "了吗 着吗 是否 是不是 有没有 多少") {
		return true
	}
	for i, clause := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("?!.,;:？！。，\n", r) }) {
		words := WordsOf(clause)
		for k, word := range words {
			begins := (k == 0 && (i > 0 || word != "do")) || (k > 0 && among(words[k-1], "and then so not please you to"))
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
