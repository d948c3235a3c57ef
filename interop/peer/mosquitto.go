package peer

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// The one account of a secure Mosquitto.
const MosquittoUser, MosquittoPassword = "readback", "correct horse"

// Mosquitto is Debian's broker on loopback.
type Mosquitto struct {
	Address, URL string
	// CA is the certificate's file, if it is secure.
	CA string

	t       testing.TB
	config  string
	process *Process
}

// NewMosquitto prepares a broker, which Start runs. A secure one needs TLS and a password.
// It keeps sessions across a restart.
func NewMosquitto(t testing.TB, secure bool) *Mosquitto {
	t.Helper()
	Apt(t, "mosquitto_sub", "mosquitto", "mosquitto-clients")
	dir := t.TempDir()
	m := &Mosquitto{Address: FreeAddress(t), t: t, config: filepath.Join(dir, "mosquitto.conf")}
	host, port, _ := net.SplitHostPort(m.Address)
	me, err := user.Current()
	Must(t, err)
	config := fmt.Sprintf("user %s\npersistence true\npersistence_location %s/\nset_tcp_nodelay true\nlistener %s %s\n", me.Username, dir, port, host)
	if m.URL = "tcp://" + m.Address; secure {
		m.URL, m.CA = "mqtts://"+m.Address, filepath.Join(dir, "cert.pem")
		writeCertificate(t, m.CA, filepath.Join(dir, "key.pem"))
		Run(t, dir, "mosquitto_passwd", "-c", "-b", "passwords", MosquittoUser, MosquittoPassword)
		config += fmt.Sprintf("certfile %[1]s/cert.pem\nkeyfile %[1]s/key.pem\npassword_file %[1]s/passwords\n", dir)
	} else {
		config += "allow_anonymous true\n"
	}
	Must(t, os.WriteFile(m.config, []byte(config), 0o600))
	return m
}

// Start runs the broker.
func (m *Mosquitto) Start() {
	m.t.Helper()
	m.process = Start(m.t, exec.Command(Apt(m.t, "mosquitto", "mosquitto"), "-c", m.config))
	AwaitPort(m.t, m.Address)
}

// Stop ends the broker as a service manager would.
func (m *Mosquitto) Stop() { m.process.Stop(syscall.SIGTERM) }

func writeCertificate(t testing.TB, certPath, keyPath string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	Must(t, err)
	template := &x509.Certificate{
		NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}
	template.Subject.CommonName = "127.0.0.1"
	cert, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	Must(t, err)
	secret, err := x509.MarshalPKCS8PrivateKey(key)
	Must(t, err)
	Must(t, os.WriteFile(certPath, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), 0o600))
	Must(t, os.WriteFile(keyPath, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret}), 0o600))
}
