package scenario

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

// String is the step's action as one line of YAML, without its expectations and its model's script.
func (s Step) String() string {
	if s.Expect, s.Model = nil, nil; len(s.actions()) == 0 {
		return "expect"
	}
	var node yaml.Node
	data, err := json.Marshal(s)
	if err == nil {
		err = yaml.Unmarshal(data, &node)
	}
	if err == nil {
		unquote(&node)
		data, err = yaml.Marshal(&node)
	}
	if err != nil {
		return err.Error()
	}
	return strings.TrimSpace(string(data))
}

// unquote leaves only the quotes that YAML needs, and writes a list of one as its value.
func unquote(node *yaml.Node) {
	if node.Kind == yaml.SequenceNode && len(node.Content) == 1 {
		*node = *node.Content[0]
	}
	if node.Kind == yaml.ScalarNode {
		node.Style = 0
	}
	for _, child := range node.Content {
		unquote(child)
	}
}

// Report says where a failed scenario went wrong, and how.
func (r Result) Report() string {
	where := r.File
	if r.Failure.Line > 0 {
		where = fmt.Sprintf("%s:%d", r.File, r.Failure.Line)
	}
	return fmt.Sprintf("%s: %s\n  %s", where, r.Failure.Step, strings.Join(r.Failure.Diff, "\n  "))
}

type junitSuites struct {
	XMLName xml.Name   `xml:"testsuites"`
	Suite   junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitFailure `xml:"failure"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes the results as JUnit XML, with one test case for each scenario.
func WriteJUnit(w io.Writer, results []Result) error {
	suite := junitSuite{Name: "readback", Tests: len(results)}
	for _, r := range results {
		c := junitCase{Name: r.Name, Class: r.File, Time: fmt.Sprintf("%.3f", r.Took.Std().Seconds())}
		if r.Failure != nil {
			suite.Failures++
			c.Failure = &junitFailure{r.Failure.Step, r.Report()}
		}
		suite.Cases = append(suite.Cases, c)
	}
	data, err := xml.MarshalIndent(junitSuites{Suite: suite}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, data)
	}
	return err
}
