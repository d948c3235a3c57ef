package config

import (
	"errors"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Installed is the config of a packaged install.
const Installed = "/etc/readback/gateway.yaml"

// EnvPath is the file beside a config that has its secrets. On a packaged install, systemd reads it too.
func EnvPath(configPath string) string { return filepath.Join(filepath.Dir(configPath), "env") }

// These are systemd's escapes within double quotes.
var (
	escapeEnv   = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`")
	unescapeEnv = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\$`, "$", "\\`", "`")
)

// ParseEnv reads NAME=value lines, also after a shell's export. Of two with one name the last counts, as it does for systemd.
func ParseEnv(data string) map[string]string {
	text, _, _ := transform.String(textunicode.BOMOverride(transform.Nop), data) // neither decoder fails
	values := map[string]string{}
	for line := range strings.Lines(text) {
		name, value, found := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if found && !strings.ContainsAny(name, "#; ") {
			values[name] = unquote(value)
		}
	}
	return values
}

func unquote(value string) string {
	last := len(value) - 1
	switch {
	case last < 1 || value[0] != value[last]:
	case value[0] == '\'':
		return value[1:last]
	case value[0] == '"':
		return unescapeEnv.Replace(value[1:last])
	}
	return value
}

// EnvLine is a line that ParseEnv and systemd both read back as this value.
func EnvLine(name, value string) (string, error) {
	switch {
	case !utf8.ValidString(value) || strings.ContainsFunc(value, unicode.IsControl):
		return "", errors.New(name + " must be one line of text")
	case strings.Contains(value, "'"):
		return name + `="` + escapeEnv.Replace(value) + "\"\n", nil
	}
	return name + "='" + value + "'\n", nil
}
