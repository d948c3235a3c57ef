//go:build slow

// Package matter has the built gateway drive a matter.js device through python-matter-server.
package matter

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"readback/interop/peer"
)

const (
	serverRelease, deviceRelease = "8.1.2", "0.18.2"
	serverAddress                = "127.0.0.1:5580"
	serverURL                    = "ws://" + serverAddress + "/ws"
)

// fabric is the server and its one node.
type fabric struct {
	server, device *peer.Process

	t           *testing.T
	tools, work string
	input       io.WriteCloser
}

func install(t *testing.T) *fabric {
	peer.Apt(t, "ip", "iproute2")
	tools := peer.Cached(t, "python-matter-server-"+serverRelease, func(dir string) {
		peer.Run(t, dir, "micromamba", "create", "-q", "-y", "-p", filepath.Join(dir, "python"), "--override-channels", "-c", "conda-forge",
			"python=3.14", "uv", "libnl", "nodejs=22")
		peer.Run(t, dir, "python/bin/uv", "pip", "install", "-q", "--python", "python/bin/python", "python-matter-server[server]=="+serverRelease)
		peer.Run(t, dir, "python/bin/node", "python/bin/npm", "install", "--prefix", dir, "--ignore-scripts", "--no-audit", "--no-fund",
			"@matter/main@"+deviceRelease)
	})
	return &fabric{t: t, tools: tools}
}

// commission starts both in the test's namespace, on a link whose two ends stay inside it.
func (f *fabric) commission() {
	t := f.t
	f.work = t.TempDir()
	peer.Run(t, "", "sh", "-ec", `echo 0 > /proc/sys/net/ipv6/conf/default/accept_dad
		ip link add name m0 type veth peer name m1; ip link set m0 up; ip link set m1 up`)
	peer.Run(t, "", "cp", "device.mjs", "server.py", f.work)
	peer.Run(t, f.work, "mkdir", "roots", "server", "root")
	peer.Must(t, os.Symlink(filepath.Join(f.tools, "node_modules"), filepath.Join(f.work, "node_modules")))
	f.startDevice()
	f.startServer()
	f.dial().call("commission_on_network", `{"setup_pin_code": 20202021, "ip_addr": "::1"}`)
}

func (f *fabric) startDevice() {
	cmd := exec.Command(filepath.Join(f.tools, "python/bin/node"), "device.mjs", "roots")
	cmd.Dir, cmd.Env = f.work, append(os.Environ(), "MATTER_STORAGE_PATH="+filepath.Join(f.work, "device"), "NO_COLOR=1")
	input, err := cmd.StdinPipe()
	peer.Must(f.t, err)
	f.input, f.device = input, peer.Start(f.t, cmd)
	peer.Eventually(f.t, "the device", func() bool { return strings.Contains(f.device.Output(), "ready\n") })
}

// stopDevice also ends its input, which would keep it running.
func (f *fabric) stopDevice() {
	peer.Must(f.t, f.input.Close())
	f.device.Stop(syscall.SIGTERM)
}

// ownRoot runs a command under a root of its own, since the Matter SDK writes to /data and /tmp whatever it is told.
const ownRoot = `mount -t tmpfs none root; mkdir root/data root/tmp
for dir in /usr /bin /lib /lib64 /etc /dev /proc /sys "$TOOLS"; do
	if [ -e "$dir" ]; then mkdir -p "root$dir"; mount --rbind "$dir" "root$dir"; fi
done
mkdir root/work; mount --bind . root/work
exec chroot root "$@"`

func (f *fabric) startServer() {
	cmd := exec.Command("unshare", "--mount", "--map-root-user", "sh", "-ec", ownRoot, "sh", filepath.Join(f.tools, "python/bin/python"), "/work/server.py",
		"--listen-address", "127.0.0.1", "--primary-interface", "m0",
		"--storage-path", "/work/server", "--paa-root-cert-dir", "/work/roots", "--ota-provider-dir", "/work/ota")
	cmd.Dir, cmd.Env = f.work, append(os.Environ(), "TOOLS="+f.tools, "LD_LIBRARY_PATH="+filepath.Join(f.tools, "python/lib"), "PATH=/usr/sbin:/usr/bin:/bin")
	f.server = peer.Start(f.t, cmd)
	peer.AwaitPort(f.t, serverAddress)
}

// bare is a client of the server that shares nothing with the gateway.
type bare struct {
	t      *testing.T
	socket *websocket.Conn
}

func (f *fabric) dial() bare {
	socket, _, err := websocket.DefaultDialer.Dial(serverURL, nil)
	peer.Must(f.t, err)
	f.t.Cleanup(func() { _ = socket.Close() })
	_, _, err = socket.ReadMessage() // its greeting
	peer.Must(f.t, err)
	return bare{f.t, socket}
}

func (b bare) call(command, args string) string {
	b.t.Helper()
	peer.Must(b.t, b.socket.SetReadDeadline(time.Now().Add(time.Minute)))
	peer.Must(b.t, b.socket.WriteMessage(websocket.TextMessage, fmt.Appendf(nil, `{"message_id": "1", "command": %q, "args": %s}`, command, args)))
	_, answer, err := b.socket.ReadMessage()
	if err != nil || strings.Contains(string(answer), `"error_code"`) {
		b.t.Fatalf("%s: %v %s", command, err, answer)
	}
	return string(answer)
}

// tell gives the device a word, and waits until it has acted on it.
func (f *fabric) tell(word string) {
	_, err := fmt.Fprintln(f.input, word)
	peer.Must(f.t, err)
	f.awaitTruth("told", word)
}

func (f *fabric) signal(p *peer.Process, signal syscall.Signal) {
	peer.Must(f.t, p.Process.Signal(signal))
}

// truly checks the device right now, as in "tap 1".
func (f *fabric) truly(claims ...string) {
	f.t.Helper()
	for _, claim := range claims {
		if what, want, _ := strings.Cut(claim, " "); f.device.Truth(what) != want {
			f.t.Fatalf("%s is truly %q, want %s", what, f.device.Truth(what), want)
		}
	}
}

func (f *fabric) awaitTruth(what, want string) {
	f.t.Helper()
	peer.Eventually(f.t, what+" to be "+want, func() bool { return f.device.Truth(what) == want })
}
