package discover

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"readback/internal/config"
	"readback/internal/config/yamlfile"
)

var errLayout = errors.New("the devices cannot be added safely to a file with this layout; paste what gateway discover prints")

// Add returns a config's text with more devices. It only inserts, so comments and layout stay, and it
// fails unless the result is a valid config that differs by just those devices.
func Add(path string, text []byte, added []Device) ([]byte, error) {
	file, err := yamlfile.Parse(path, text)
	if err != nil {
		return nil, err
	}
	if bytes.ContainsRune(text, 0) {
		return nil, errors.New("devices cannot be added to a file in UTF-16; save it as UTF-8")
	}
	lines := strings.SplitAfter(string(text), "\n")
	at := slices.IndexFunc(file.Root.Content, func(n *yaml.Node) bool { return n.Value == "devices" })
	if at < 0 || at%2 != 0 || file.Root.Content[len(file.Root.Content)-1].Line > len(lines) {
		return nil, errLayout
	}
	key, list := file.Root.Content[at], file.Root.Content[at+1]
	switch isBlock := file.Root.Style&yaml.FlowStyle == 0; {
	case isBlock && len(list.Content) == 0:
		lines[key.Line-1] = strings.Replace(lines[key.Line-1], " []", "", 1)
		lines = insertBlock(lines, key.Line, key.Column+1, added)
	case list.Style&yaml.FlowStyle != 0:
		lines[list.Line-1] = insertFlow(lines[list.Line-1], list, added)
	default:
		firstDash := lines[list.Line-1]
		indent := len(firstDash) - len(strings.TrimLeft(firstDash, " "))
		lines = insertBlock(lines, endOfList(lines, file.Root.Content[at+2:], key.Column), indent, added)
	}
	grown := []byte(strings.Join(lines, ""))
	if !differsOnlyBy(path, file.Root, grown, added) {
		return nil, errLayout
	}
	_, err = config.Parse(path, grown, config.Options{})
	return grown, err
}

// endOfList is the number of the list's last line. Comments at the margin belong to what follows.
func endOfList(lines []string, following []*yaml.Node, margin int) int {
	end := len(lines)
	if len(following) > 0 {
		end = following[0].Line - 1
	}
	for end > 0 {
		line := lines[end-1]
		content := strings.TrimSpace(line)
		isOuterComment := strings.HasPrefix(content, "#") && strings.Index(line, "#") < margin
		if content != "" && content != "..." && !isOuterComment {
			break
		}
		end--
	}
	return end
}

func insertBlock(lines []string, after, indent int, added []Device) []string {
	newline := "\n"
	if strings.HasSuffix(lines[0], "\r\n") {
		newline = "\r\n"
	}
	var block strings.Builder
	if !strings.HasSuffix(lines[after-1], "\n") {
		block.WriteString(newline)
	}
	for _, d := range added {
		block.WriteString(newline)
		for line := range strings.Lines(d.yaml()) {
			block.WriteString(strings.Repeat(" ", indent) + strings.TrimSuffix(strings.TrimPrefix(line, "  "), "\n") + newline)
		}
	}
	return slices.Insert(lines, after, block.String())
}

// insertFlow puts the entries after a list's opening bracket, without remarks, so that JSON stays JSON.
func insertFlow(line string, list *yaml.Node, added []Device) string {
	var entries []string
	for _, d := range added {
		entry, _ := json.Marshal(d.Entry) // it holds only what JSON can
		entries = append(entries, string(entry))
	}
	if len(list.Content) > 0 {
		entries = append(entries, "")
	}
	letters := []rune(line)
	split := min(list.Column-1, len(letters))
	return string(letters[:split]) + strings.Replace(string(letters[split:]), "[", "["+strings.Join(entries, ", "), 1)
}

// differsOnlyBy reports whether the new text, less the added devices, says what the old one did.
func differsOnlyBy(path string, old *yaml.Node, grown []byte, added []Device) bool {
	file, err := yamlfile.Parse(path, grown)
	if err != nil || bytes.Contains(grown, []byte{0}) {
		return false
	}
	list := yamlfile.Child(file.Root, "devices")
	if list == nil {
		return false
	}
	count := len(list.Content)
	list.Content = slices.DeleteFunc(list.Content, func(entry *yaml.Node) bool {
		id := yamlfile.Child(entry, "id")
		return id != nil && slices.ContainsFunc(added, func(d Device) bool { return d.ID == id.Value })
	})
	return count-len(list.Content) == len(added) && slices.Equal(outline(old), outline(file.Root))
}

// outline lists a document's values in order, with the size of each list and mapping.
func outline(node *yaml.Node) []string {
	parts := []string{fmt.Sprint(len(node.Content), " ", node.Value)}
	for _, child := range node.Content {
		parts = append(parts, outline(child)...)
	}
	return parts
}
