package yamlfile

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

// maxMergeDepth ends a mapping that merges itself.
const maxMergeDepth = 8

type pair struct{ key, value *yaml.Node }

func resolve(node *yaml.Node) *yaml.Node {
	if node != nil && node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool {
	return node == nil || (node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null")
}

// pairs lists a mapping's entries, followed by those merged in with << that it does not override.
func pairs(node *yaml.Node, depth int) []pair {
	if node = resolve(node); node == nil || node.Kind != yaml.MappingNode || depth > maxMergeDepth {
		return nil
	}
	var own, merged []pair
	for entry := range slices.Chunk(node.Content, 2) {
		value := resolve(entry[1])
		switch {
		case entry[0].Value != "<<":
			own = append(own, pair{entry[0], value})
		case value.Kind == yaml.SequenceNode && len(value.Content) <= maxMergeDepth && depth < 2:
			for _, source := range value.Content {
				merged = append(merged, pairs(source, depth+1)...)
			}
		case len(merged) == 0:
			merged = pairs(value, depth+1)
		}
	}
	for _, p := range merged {
		if !slices.ContainsFunc(own, func(q pair) bool { return normal(q.key.Value) == normal(p.key.Value) }) {
			own = append(own, p)
		}
	}
	return own
}

// Child returns a mapping's value for a key, or nil.
func Child(node *yaml.Node, key string) *yaml.Node {
	for _, p := range pairs(node, 0) {
		if normal(p.key.Value) == key {
			return p.value
		}
	}
	return nil
}

// At follows keys as far as they exist, to place a message as near to its cause as it can.
func At(node *yaml.Node, keys ...string) *yaml.Node {
	for _, key := range keys {
		child := Child(node, key)
		if child == nil {
			break
		}
		node = child
	}
	return node
}

// Item returns an element of a list, or the node itself if there is none.
func Item(node *yaml.Node, index int) *yaml.Node {
	if node != nil && node.Kind == yaml.SequenceNode && index < len(node.Content) {
		return resolve(node.Content[index])
	}
	return node
}

// Without returns a mapping less one key.
func Without(node *yaml.Node, key string) *yaml.Node {
	rest := &yaml.Node{Kind: yaml.MappingNode, Line: node.Line}
	for _, p := range pairs(node, 0) {
		if normal(p.key.Value) != key {
			rest.Content = append(rest.Content, p.key, p.value)
		}
	}
	return rest
}

// Overlay returns a mapping with the entries of defaults added where it has none, at any depth.
// What is added takes the mapping's line.
func Overlay(defaults, node *yaml.Node) *yaml.Node {
	if defaults.Kind != yaml.MappingNode || node.Kind != yaml.MappingNode {
		return node
	}
	merged := &yaml.Node{Kind: yaml.MappingNode, Line: node.Line}
	for _, p := range pairs(node, 0) {
		if under := Child(defaults, normal(p.key.Value)); under != nil && isNull(p.value) {
			p.value = moved(under, node.Line)
		} else if under != nil {
			p.value = Overlay(under, p.value)
		}
		merged.Content = append(merged.Content, p.key, p.value)
	}
	for _, p := range pairs(defaults, 0) {
		if Child(node, p.key.Value) == nil {
			merged.Content = append(merged.Content, moved(p.key, node.Line), moved(p.value, node.Line))
		}
	}
	return merged
}

func moved(node *yaml.Node, line int) *yaml.Node {
	clone := *node
	clone.Line, clone.Content = line, nil
	for _, child := range node.Content {
		clone.Content = append(clone.Content, moved(child, line))
	}
	return &clone
}
