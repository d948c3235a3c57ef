//go:build slow

package pi

import (
	"os"
	"path/filepath"
	"testing"

	"readback/interop/peer"
)

// released is the commit whose package `make prove-pi` builds to upgrade from.
const released = "783c836"

// No interface has that name, so the bridge announces nothing.
const livedInHouse = house + `homekit: {listen: "127.0.0.1:0", interfaces: [none0]}` + "\n"

// neighbour is a broker with a Shelly on it, for the set-up to find.
const neighbour = `
http: {listen: "127.0.0.1:8471"}
mqtt: {prefix: neighbour}
devices: [{id: relay, kind: switch, driver: {type: shelly, topic: pond_pump}}]
`

// password has all that the env file must quote.
const password = `it's "$5" \n #`

const (
	kept  = "cat /etc/readback/gateway.yaml /etc/readback/env /var/lib/readback/token /var/lib/readback/homekit/bridge.json | sha256sum"
	truth = "READBACK_TOKEN=neighbour gateway sim truth --url 127.0.0.1:8471 --json"
)

// wantHistory checks what only the journal that the release began can know.
func (b *board) wantHistory() {
	b.t.Helper()
	contains(b.t, b.run(asMember+"gateway log"), "freezer")
	contains(b.t, b.run("READBACK_TOKEN=$(cat /tmp/guest) gateway devices"), "freezer")
	contains(b.t, b.run(asMember+"gateway hold"), "new seal")
}

func (b *board) wantDeniedUntilResumed() {
	b.t.Helper()
	contains(b.t, b.expect(3, asMember+"gateway set valve open=true"), "restored from a backup")
	b.want(valve, 1)
	b.run(asMember + "gateway resume")
	b.run(asMember + "gateway hold release $(gateway hold | sed -n '2s/ .*//p')")
	b.water()
}

// TestGuestOverTheYears upgrades the released package, loses the card, and begins again on a blank one.
func TestGuestOverTheYears(t *testing.T) {
	t.Parallel()
	oldPackage, err := os.ReadFile(filepath.Join(peer.Root(t), "bin/releases", released, "dist/readback_arm64.deb"))
	peer.Must(t, err)
	b := bootVirt(t, map[string]string{
		"proof/released.deb": string(oldPackage), "proof/gateway.yaml": livedInHouse, "proof/neighbour.yaml": neighbour, "proof/password": password,
	})
	var before string

	b.step("the released package runs a house", func(t *testing.T) {
		b.run("dpkg -i /proof/released.deb")
		contains(t, b.run("gateway version"), released)
		b.run(`cat /proof/gateway.yaml >/etc/readback/gateway.yaml; echo "METER='Water meter'" >>/etc/readback/env; systemctl restart readback`)
		b.run("gateway set freezer on=true && gateway hold pump --reason 'new seal' && gateway token create guest --person >/tmp/guest")
		b.run("gateway backup /tmp/released.db && gateway set valve open=true")
		b.want(valve, 0)
		before = b.run(kept)
	})
	b.step("the upgrade keeps everything, and shuts the valve", func(t *testing.T) {
		b.install()
		b.run("! gateway version | grep " + released + " && cmp /usr/bin/gateway /proc/$(systemctl show -P MainPID readback)/exe")
		contains(t, b.run(kept), before)
		b.wantHistory()
		b.want(valve, 1)
		b.wantChanges("GPIO5=1", freezer)
		b.run("! ls /var/lib/readback | grep damaged && " + asMember + "gateway set valve open=true && " + asMember + "gateway set valve open=false")
	})
	b.step("the sandboxed service backs up on a schedule, and says where it may not", func(t *testing.T) {
		b.run("install -d -o readback /srv/stick; echo 'backup: {dir: /srv/stick}' >>/etc/readback/gateway.yaml; systemctl reload readback")
		b.await("journalctl -u readback | grep -q ReadWritePaths")
		b.run("mkdir /etc/systemd/system/readback.service.d; printf '[Service]\\nReadWritePaths=-/srv/stick\\n' >/etc/systemd/system/readback.service.d/stick.conf")
		b.run("systemctl daemon-reload && systemctl restart readback")
		b.await("ls /srv/stick/readback-auto-* >/dev/null 2>&1")
		contains(t, b.run("gateway restore --dry-run /srv/stick/readback-auto-*"), "is sound", "/var/lib/readback/homekit")
		before = b.run(kept)
	})
	b.step("a member backs up a running gateway, and root a stopped one", func(t *testing.T) {
		contains(t, b.run(asMember+"gateway backup --all /tmp/running.tar.gz; stat -c '%u %a' /tmp/running.tar.gz"), "holds secrets", "1000 600")
		b.run("systemctl stop readback")
		contains(t, b.expect(1, asMember+"gateway backup --all /tmp/stopped.tar.gz"), "use sudo")
		b.run("gateway backup --all /tmp/stopped.tar.gz && ! stat -c %U /var/lib/readback/* | grep -v readback")
		places := func(name string) string { return b.run("gateway restore --dry-run /tmp/" + name + " | tail -n +2") }
		contains(t, places("stopped.tar.gz"), places("running.tar.gz"), "/etc/readback/env")
	})
	b.step("on a blank card, setup leads to a verified write", func(t *testing.T) {
		// The new card's service gets another number, as it may in life.
		b.run("dpkg --purge readback && rm -rf /var/lib/readback /etc/readback /run/readback && userdel readback && useradd --system other")
		b.install()
		b.run("READBACK_TOKEN=neighbour gateway serve --simulate /proof/neighbour.yaml >/tmp/neighbour 2>&1 & :")
		b.await("grep -q 'MQTT broker' /tmp/neighbour")
		const setup = "gateway setup $(sed -n 's/.*MQTT broker: //p' /tmp/neighbour) --username home --wait 10s --public-url http://pi.local:8470 --decide pond_pump=pump,10m"
		contains(t, b.expect(2, asMember+setup), "sudo gateway setup")
		said := b.run(`MQTT_PASSWORD="$(cat /proof/password)" ` + setup)
		t.Log(said)
		contains(t, said, "heard from 1 of 1", "http://pi.local:8470/#code=", "█")
		contains(t, b.run("stat -c '%n %U:%G %a' /etc/readback/*"), "env root:readback 640", "gateway.yaml root:readback 640")
		contains(t, b.run(`tr '\0' '\n' </proc/$(systemctl show -P MainPID readback)/environ; echo .`), "MQTT_PASSWORD="+password+"\n")
		contains(t, b.run(truth), `"on": false`)
		contains(t, b.run(asMember+"gateway set pond_pump on=true && "+truth), "verified", `"on": true`)
		contains(t, b.expect(2, setup), "exists")
	})
	b.step("a restore brings the old house back, with starts denied", func(t *testing.T) {
		contains(t, b.expect(1, "gateway restore /tmp/running.tar.gz"), "a gateway is running")
		b.run("systemctl stop readback && kill $! && head -c 2000 /tmp/running.tar.gz >/tmp/cut")
		contains(t, b.expect(2, "gateway restore /tmp/cut"), "cut short")
		t.Log(b.run("gateway restore /tmp/running.tar.gz"))
		contains(t, b.run(kept), before)
		b.run("grep -q pond_pump /etc/readback/before-restore-*/gateway.yaml && test -s /var/lib/readback/before-restore-*/journal.db")
		contains(t, b.run("cd /var/lib/readback; stat -c '%n %U:%G %a' /etc/readback/* * homekit/*; cd /"), "env root:readback 640",
			"journal.db readback:readback 600", "token readback:readback 640", "homekit readback:readback 700", "bridge.json readback:readback 600")
		b.run("systemctl start readback")
		b.wantHistory()
		b.wantDeniedUntilResumed()
	})
	b.step("the release's backup of its journal restores", func(t *testing.T) {
		b.run("systemctl stop readback && gateway restore /tmp/released.db && systemctl start readback")
		b.wantHistory()
		b.wantDeniedUntilResumed()
	})
}
