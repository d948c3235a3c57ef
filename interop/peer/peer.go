// Package peer installs and starts what the interop tests talk to. Nothing here skips:
// a peer that cannot be had fails the test.
package peer

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"readback/internal/client"
	"readback/internal/front/api"

	"golang.org/x/sys/unix"
)

// Root is the repository's directory.
func Root(t testing.TB) string {
	t.Helper()
	return strings.TrimSpace(Run(t, "", "go", "list", "-m", "-f", "{{.Dir}}"))
}

// Run runs a program to its end in a directory, and returns its output.
func Run(t testing.TB, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, out)
	}
	return string(out)
}

// Cached returns a directory that install has filled, in this run or an earlier one.
// Put the versions in the name. Test processes that want the same one wait for each other.
func Cached(t testing.TB, name string, install func(dir string)) string {
	t.Helper()
	dir := filepath.Join(cacheRoot(t), name)
	defer lock(t, name)()
	installed := filepath.Join(dir, ".installed")
	if _, err := os.Stat(installed); err != nil {
		Must(t, os.RemoveAll(dir))
		Must(t, os.MkdirAll(dir, 0o755))
		install(dir)
		Must(t, os.WriteFile(installed, nil, 0o600))
	}
	return dir
}

func cacheRoot(t testing.TB) string {
	root, err := os.UserCacheDir()
	if err != nil {
		root = os.TempDir()
	}
	root = filepath.Join(root, "readback-interop")
	Must(t, os.MkdirAll(root, 0o755))
	return root
}

func lock(t testing.TB, name string) (unlock func()) {
	file, err := os.Create(filepath.Join(cacheRoot(t), name+".lock"))
	Must(t, err)
	Must(t, unix.Flock(int(file.Fd()), unix.LOCK_EX))
	return func() { _ = file.Close() }
}

// Apt returns a program's path, and first installs the Debian packages if it is missing.
func Apt(t testing.TB, program string, packages ...string) string {
	t.Helper()
	if path := find(program); path != "" {
		return path
	}
	defer lock(t, "apt")()
	// The policy keeps a package from starting its service on a public port.
	script := `if [ ! -e /usr/sbin/policy-rc.d ]; then
		printf '#!/bin/sh\nexit 101\n' > /usr/sbin/policy-rc.d; chmod +x /usr/sbin/policy-rc.d; trap 'rm /usr/sbin/policy-rc.d' EXIT
	fi
	export DEBIAN_FRONTEND=noninteractive
	install() { apt-get -o DPkg::Lock::Timeout=300 install -y -q --no-install-recommends "$@"; }
	install "$@" || { apt-get update -q && install "$@"; }`
	args := append([]string{"sh", "-c", script, "sh"}, packages...)
	if os.Geteuid() != 0 {
		args = append([]string{"sudo", "-n"}, args...)
	}
	Run(t, "", args[0], args[1:]...)
	path := find(program)
	if path == "" {
		t.Fatalf("%v did not bring %s", packages, program)
	}
	return path
}

func find(program string) string {
	for _, candidate := range []string{program, "/usr/sbin/" + program} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	return ""
}

// Node returns a maker of commands that run a script with one npm package.
func Node(t testing.TB, pkg string) func(args ...string) *exec.Cmd {
	t.Helper()
	dir := Cached(t, pkg, func(dir string) {
		Run(t, dir, Apt(t, "npm", "npm"), "install", "--prefix", dir, "--ignore-scripts", "--omit=optional", "--no-audit", "--no-fund", pkg)
	})
	return func(args ...string) *exec.Cmd {
		cmd := exec.Command("node", args...)
		cmd.Env = append(os.Environ(), "NODE_PATH="+filepath.Join(dir, "node_modules"))
		return cmd
	}
}

// Gateway returns the binary under test: $READBACK_BIN, or else one built now.
func Gateway(t testing.TB) string {
	t.Helper()
	if path := os.Getenv("READBACK_BIN"); path != "" {
		return path
	}
	root := Root(t)
	defer lock(t, "build")()
	Run(t, root, "go", "build", "-o", "bin/gateway", "./cmd/gateway")
	return filepath.Join(root, "bin", "gateway")
}

// FreeAddress returns a loopback address that nothing listens on.
func FreeAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	Must(t, listener.Close())
	return listener.Addr().String()
}

// Process is a program that runs until it is stopped, or the test ends.
type Process struct {
	*exec.Cmd
	log  string
	done chan struct{}
}

// Start starts a program. Its output is shown if the test fails.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	log, err := os.CreateTemp(t.TempDir(), "log")
	Must(t, err)
	cmd.Stdout, cmd.Stderr = log, log
	Must(t, cmd.Start())
	Must(t, log.Close())
	p := &Process{cmd, log.Name(), make(chan struct{})}
	go func() {
		_ = cmd.Wait() // ProcessState has it
		close(p.done)
	}()
	t.Cleanup(func() {
		p.Stop(os.Kill)
		if t.Failed() {
			output := p.Output()
			t.Logf("%s said:\n%s", filepath.Base(cmd.Path), output[max(len(output)-6000, 0):])
		}
	})
	return p
}

// Serve starts a gateway, and waits until the client finds it ready.
func Serve(t testing.TB, cmd *exec.Cmd, c *client.Client) *Process {
	t.Helper()
	p := Start(t, cmd)
	Eventually(t, "the gateway", func() bool {
		health, err := client.Get[api.OK](t.Context(), c, "/healthz")
		return err == nil && health.OK
	})
	return p
}

// Stop sends a signal and waits for the end.
func (p *Process) Stop(signal os.Signal) {
	_ = p.Process.Signal(signal) // it may have ended
	<-p.done
}

// Output is what the program has printed so far.
func (p *Process) Output() string {
	data, _ := os.ReadFile(p.log) // an unreadable log reads as empty
	return string(data)
}

// Eventually waits, generously, for something that a real peer does in its own time.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for %s", what)
		}
	}
}

// AwaitPort waits until an address takes connections.
func AwaitPort(t testing.TB, address string) {
	t.Helper()
	Eventually(t, fmt.Sprint("a listener on ", address), func() bool {
		conn, err := net.DialTimeout("tcp", address, time.Second)
		return err == nil && conn.Close() == nil
	})
}

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
