//go:build slow

// Package esphome has the built gateway drive real ESPHome firmware, compiled for its host platform.
package esphome

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"readback/interop/peer"
)

const (
	release = "2026.10.0"
	key     = "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8="
	// The firmware listens on plainHost, and the front with encryption on sealedHost.
	plainHost, sealedHost = "127.0.0.1:6053", "127.0.0.1:6054"
)

// node is the firmware, which prints what its outputs truly do.
type node struct {
	*peer.Process
	t               *testing.T
	python, program string
}

// install returns a node that is not yet started. Its timer is the one in the guide.
func install(t *testing.T) *node {
	tools := peer.Cached(t, "esphome-"+release, func(dir string) {
		peer.Run(t, dir, "micromamba", "create", "-q", "-y", "-p", filepath.Join(dir, "python"), "--override-channels", "-c", "conda-forge", "python=3.14", "uv")
		peer.Run(t, dir, "python/bin/uv", "pip", "install", "-q", "--python", "python/bin/python", "esphome=="+release)
	})
	firmware, err := os.ReadFile("firmware.yaml")
	peer.Must(t, err)
	guide, err := os.ReadFile("../../docs/esphome.md")
	peer.Must(t, err)
	_, timer, _ := strings.Cut(string(guide), "```yaml\nnumber:")
	timer, _, _ = strings.Cut("number:"+timer, "```")
	built := peer.Cached(t, fmt.Sprintf("esphome-%s-%.4x", release, sha256.Sum256(append(firmware, timer...))), func(dir string) {
		peer.Apt(t, "g++", "g++")
		peer.Apt(t, "ninja", "ninja-build")
		peer.Must(t, os.WriteFile(filepath.Join(dir, "firmware.yaml"), firmware, 0o600))
		peer.Must(t, os.WriteFile(filepath.Join(dir, "timer.yaml"), []byte(timer), 0o600))
		peer.Run(t, dir, filepath.Join(tools, "python/bin/esphome"), "compile", "firmware.yaml")
	})
	return &node{t: t, python: filepath.Join(tools, "python/bin/python"), program: filepath.Join(built, ".esphome/build/garden/.pioenvs/garden/program")}
}

func (n *node) start() {
	cmd := exec.Command(n.program)
	cmd.Env = append(os.Environ(), "ESPHOME_PREFDIR="+n.t.TempDir())
	n.Process = peer.Start(n.t, cmd)
	peer.AwaitPort(n.t, plainHost)
}

func (n *node) startFront() {
	front := peer.Start(n.t, exec.Command(n.python, "noise_front.py", key, "6054", "6053"))
	peer.Eventually(n.t, "the encrypted front", func() bool { return strings.Contains(front.Output(), "ready") })
}

func (n *node) freeze() { peer.Must(n.t, n.Process.Process.Signal(syscall.SIGSTOP)) }

func (n *node) thaw() { peer.Must(n.t, n.Process.Process.Signal(syscall.SIGCONT)) }

// truly checks outputs right now, as in "tap 1.00".
func (n *node) truly(claims ...string) {
	n.t.Helper()
	for _, claim := range claims {
		if what, want, _ := strings.Cut(claim, " "); n.Truth(what) != want {
			n.t.Fatalf("%s is truly %q, want %s", what, n.Truth(what), want)
		}
	}
}

func (n *node) awaitTruth(what, want string) {
	n.t.Helper()
	peer.Eventually(n.t, what+" to be "+want, func() bool { return n.Truth(what) == want })
}
