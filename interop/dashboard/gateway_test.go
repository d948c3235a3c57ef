//go:build interop

package dashboard

import (
	"encoding/json"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"readback/devices"
	"readback/internal/client"
	"readback/internal/front/api"
	"readback/internal/store/tokens"
	"readback/interop/peer"
	"readback/simulators"
)

const (
	ownerToken = "rb_owner_of_the_simulated_house"
	// publicName is how the browser knows loopback. Under it the page is plain HTTP with no privileges, as on a home network.
	publicName = "house.test"
)

// gateway is the binary with a simulated house. The browser reaches it over a network that can fail.
type gateway struct {
	binary  string
	owner   *client.Client
	network *network
	config  string
	process *exec.Cmd
}

func startGateway(t *testing.T, house string) gateway { return serve(t, house, "--simulate") }

func serve(t *testing.T, house string, flags ...string) gateway {
	address, path := peer.FreeAddress(t), filepath.Join(t.TempDir(), "gateway.yaml")
	g := gateway{binary: peer.Gateway(t), owner: &client.Client{URL: "http://" + address, Token: ownerToken}, network: newNetwork(t, address), config: path}
	peer.Must(t, os.WriteFile(path, []byte("http: {listen: '"+address+"', public_url: '"+g.network.url+"'}\n"+house), 0o600))
	cmd := exec.Command(g.binary, append([]string{"serve", "--config", path}, flags...)...)
	cmd.Env = append(os.Environ(), "READBACK_TOKEN="+ownerToken, "TMPDIR="+t.TempDir())
	peer.Serve(t, cmd, g.owner)
	g.process = cmd
	return g
}

// cli runs a command as the owner.
func (g gateway) cli(t *testing.T, args ...string) string {
	cmd := exec.Command(g.binary, append(args, "--url", g.owner.URL)...)
	cmd.Env = append(os.Environ(), "READBACK_TOKEN="+ownerToken)
	out, err := cmd.Output()
	peer.Must(t, err)
	return string(out)
}

// link is what `gateway open` gives.
func (g gateway) link(t *testing.T) string {
	var link api.Link
	peer.Must(t, json.Unmarshal([]byte(g.cli(t, "open", "--json")), &link))
	return link.URL
}

func post[T, B any](t *testing.T, c *client.Client, path string, body B) T {
	t.Helper()
	answer, err := client.Post[T](t.Context(), c, path, body)
	peer.Must(t, err)
	return answer
}

func (g gateway) token(t *testing.T, name string, holder devices.Role) *client.Client {
	made := post[api.NewToken](t, g.owner, "/v1/tokens", tokens.Token{Name: name, Holder: holder})
	return &client.Client{URL: g.owner.URL, Token: made.Secret}
}

func write(t *testing.T, c *client.Client, id, body string) devices.Receipt {
	t.Helper()
	return post[devices.Receipt](t, c, "/v1/devices/"+id+"/writes", json.RawMessage(body))
}

func (g gateway) fault(t *testing.T, id string, fault simulators.Fault) {
	post[api.Truth](t, g.owner, "/v1/sim/devices/"+id, api.Meddle{Fault: fault})
}

func (g gateway) heal(t *testing.T, id string, fault simulators.Fault) {
	post[api.Truth](t, g.owner, "/v1/sim/devices/"+id, api.Meddle{Fault: fault, On: new(false)})
}

func (g gateway) press(t *testing.T, id, state string) {
	post[api.Truth](t, g.owner, "/v1/sim/devices/"+id, json.RawMessage(`{"press": `+state+`}`))
}

// truly checks the simulator's own state of a device, as in "on=false".
func (g gateway) truly(t *testing.T, id, want string) {
	t.Helper()
	truths, err := client.Get[[]api.Truth](t.Context(), g.owner, "/v1/sim/devices")
	peer.Must(t, err)
	for _, truth := range truths {
		if truth.Device == id && strings.Contains(truth.Truth.String(), want) {
			return
		}
	}
	t.Fatalf("%s is not truly %s: %v", id, want, truths)
}

// network forwards connections. While it is down it swallows everything and closes nothing, like lost Wi-Fi.
type network struct {
	url  string
	down atomic.Bool

	mu    sync.Mutex
	conns []net.Conn
}

func publicURL(address net.Addr) string {
	return "http://" + strings.Replace(address.String(), "127.0.0.1", publicName, 1)
}

func newNetwork(t *testing.T, to string) *network {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	peer.Must(t, err)
	n := &network{url: publicURL(listener.Addr())}
	t.Cleanup(func() {
		_ = listener.Close()
		n.restore()
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", to)
			if err != nil {
				_ = near.Close()
				continue
			}
			n.mu.Lock()
			n.conns = append(n.conns, near, far)
			n.mu.Unlock()
			go n.carry(near, far)
			go n.carry(far, near)
		}
	}()
	return n
}

func (n *network) carry(from io.Reader, to io.WriteCloser) {
	defer func() { _ = to.Close() }()
	for buffer := make([]byte, 32<<10); ; {
		size, err := from.Read(buffer)
		if err == nil && !n.down.Load() {
			_, err = to.Write(buffer[:size])
		}
		if err != nil {
			return
		}
	}
}

// restore ends the old connections, which have lost data, and lets new ones through.
func (n *network) restore() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, conn := range n.conns {
		_ = conn.Close()
	}
	n.conns = nil
	n.down.Store(false)
}
