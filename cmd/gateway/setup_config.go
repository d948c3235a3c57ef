package main

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"readback/devices"
	"readback/internal/config"
	"readback/internal/config/yamlfile"
	"readback/internal/setup/discover"
	"readback/internal/store/atomicfile"
)

// placeholderSum is that of packaging/gateway.yaml, which the package installs so that the service can start.
const placeholderSum = "715e48fd7f605b3d55b6f20ac4a439e65ba3e1827e776e490a21085e9cc6801d"

func isPlaceholder(text []byte) bool { return fmt.Sprintf("%x", sha256.Sum256(text)) == placeholderSum }

func mustHaveNoConfig(path string) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if text, err := yamlfile.ReadAll(path); err != nil || !isPlaceholder(text) {
		return errExists(path)
	}
	return nil
}

// brokerCA is the config's own copy of --ca, since the service cannot see /home.
const brokerCA = "broker-ca.pem"

func (g *guide) configText(found []discover.Device) string {
	dataDir := "./data"
	if g.packaged {
		dataDir = serviceDataDir
	}
	m := g.section
	if m.Password != "" {
		m.Password = "${" + passwordVariable + "}"
	}
	if m.TLS.CA != "" {
		m.TLS.CA = brokerCA
	}
	return `# Readback's config. "gateway check" reports each mistake, and "gateway discover --add" adds new devices.
# ${NAME} is read from the file env, beside this one.

data_dir: ` + dataDir + `

# Schedules need the time zone, and sunrise and sunset the place.
# home: {timezone: Europe/Berlin, latitude: 52.5, longitude: 13.4}

# Save all that a new card needs, best on another disk.
# backup: {dir: /mnt/usb/readback, every: 24h, keep: 5}

` + g.httpSection() + "\n" + brokerSection(m) + "\n" + matterSection(g.options.Matter) + discover.Result{Devices: found, Skipped: g.found.Skipped}.YAML()
}

func (g *guide) httpSection() string {
	listen := cmp.Or(g.listen, config.DefaultListen)
	if g.lan && g.listen == "" {
		listen = strings.TrimPrefix(listen, "127.0.0.1")
	}
	text := "# Every request needs a token. Do not forward this port to the internet.\nhttp:\n  listen: " + strconv.Quote(listen) + "\n"
	if publicURL := cmp.Or(g.publicURL, phoneURL(listen)); publicURL != "" {
		text += "  public_url: " + strconv.Quote(publicURL) + "\n"
	}
	return text
}

// phoneURL is how a phone reaches an address of this machine, or empty if it cannot.
func phoneURL(listen string) string {
	host, port, _ := net.SplitHostPort(listen) // the config's check reports a bad one
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = machineName()
	}
	link := "http://" + net.JoinHostPort(host, port)
	if host == "" || isLoopback(link) {
		return ""
	}
	return link
}

// machineName prefers the name that Avahi announces, since an address may change.
func machineName() string {
	if _, err := os.Stat("/run/avahi-daemon/pid"); err == nil {
		if name, err := os.Hostname(); err == nil {
			name, _, _ = strings.Cut(name, ".")
			return name + ".local"
		}
	}
	addresses, _ := net.InterfaceAddrs() // then there is none
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok && network.IP.To4() != nil && network.IP.IsPrivate() {
			return network.IP.String()
		}
	}
	return ""
}

// check says what is wrong with a config of these devices, without line numbers, since there is no file yet.
func (g *guide) check(found []discover.Device) error {
	_, err := config.Parse("", []byte(g.configText(found)), config.Options{Simulated: true})
	if problems := (yamlfile.Problems{}); errors.As(err, &problems) {
		return devices.Errorf(devices.ErrInvalid, "%s", problems[0].Message)
	}
	return err
}

// write puts the config in place last, since it needs the rest.
func (g *guide) write() error {
	if err := mustHaveNoConfig(g.path); err != nil {
		return err
	}
	text := g.configText(g.found.Devices)
	if err := g.keepSecrets(text); err != nil {
		return err
	}
	if g.section.TLS.CA != "" {
		if err := g.keepCA(); err != nil {
			return err
		}
	}
	placeholder, err := yamlfile.ReadAll(g.path)
	if err == nil && isPlaceholder(placeholder) {
		return replaceConfig(g.path, placeholder, []byte(text))
	}
	return g.create(g.path, []byte(text))
}

// create makes a file that only its owner, and the service, can read.
func (g *guide) create(path string, data []byte) error {
	err := atomicfile.Create(path, func(to io.Writer) error {
		_, err := to.Write(data)
		return err
	})
	if err != nil {
		return err
	}
	if owner := serviceOwner(g.path); owner != nil {
		return errors.Join(os.Chown(path, 0, owner.GID), os.Chmod(path, 0o640))
	}
	return nil
}

func (g *guide) keepCA() error {
	authority, err := yamlfile.ReadAll(g.section.TLS.CA)
	path := filepath.Join(filepath.Dir(g.path), brokerCA)
	if there, _ := yamlfile.ReadAll(path); err != nil || slices.Equal(there, authority) {
		return err
	}
	return g.create(path, authority)
}

var namedVariable = regexp.MustCompile(`(?m)^ *[^# \n].*?\$\{(\w+)\}`)

// keepSecrets adds the variables that a config names to the env file. It changes no line that is there.
func (g *guide) keepSecrets(configText string) error {
	path := config.EnvPath(g.path)
	before, readErr := yamlfile.ReadAll(path)
	has, added := config.ParseEnv(string(before)), ""
	for _, match := range namedVariable.FindAllStringSubmatch(configText, -1) {
		name, value := match[1], os.Getenv(match[1])
		if name == passwordVariable {
			value = g.section.Password
		}
		if old, isThere := has[name]; isThere && old != value {
			return devices.Errorf(devices.ErrInvalid, "%s has another %s, and is left as it is; remove that line, and try again", path, name)
		} else if !isThere {
			line, err := config.EnvLine(name, value)
			if err != nil {
				return devices.Errorf(devices.ErrInvalid, "%s", err)
			}
			has[name], added = value, added+line
		}
		if err := os.Setenv(name, value); err != nil { // for the gateway that this process may start
			return err
		}
	}
	switch {
	case added == "":
		return nil
	case errors.Is(readErr, fs.ErrNotExist):
		return g.create(path, []byte(added))
	case !utf8.Valid(before):
		return devices.Errorf(devices.ErrInvalid, "nothing can be added to %s, since it is not UTF-8; save it as that", path)
	case readErr != nil:
		return readErr
	case len(before) > 0 && before[len(before)-1] != '\n':
		added = "\n" + added
	}
	return replaceConfig(path, before, slices.Concat(before, []byte(added)))
}
