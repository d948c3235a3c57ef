package main

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"

	"readback/internal/config"
	"readback/internal/config/yamlfile"
)

// adoptServiceEnv lets a command read a config as the service does, with the secrets in the env file beside it.
func (a *app) adoptServiceEnv() {
	if path := a.findConfig(); isFile(path) && isFile(config.EnvPath(path)) {
		text, _ := yamlfile.ReadAll(config.EnvPath(path)) // without it, the config says which variable is missing
		adoptEnv(string(text))
	}
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// adoptEnv sets the variables of NAME=value lines that are not set yet.
func adoptEnv(text string) {
	for name, value := range config.ParseEnv(text) {
		if _, isSet := os.LookupEnv(name); !isSet {
			_ = os.Setenv(name, value) // a name that is refused stays unset
		}
	}
}

// trustOnly returns a client for the server that has this very certificate. On its own machine the
// gateway is reached by a name that the certificate lacks, and a Pi's clock may call it expired.
func trustOnly(certFile string) (*http.Client, error) {
	rest, err := os.ReadFile(certFile)
	if err != nil {
		return nil, err
	}
	var block *pem.Block
	for block == nil || block.Type != "CERTIFICATE" {
		if block, rest = pem.Decode(rest); block == nil {
			return nil, fmt.Errorf("%s holds no PEM certificate", certFile)
		}
	}
	own, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return nil, err
	}
	return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{
		MinVersion:         tls.VersionTLS12,
		InsecureSkipVerify: true, // VerifyConnection is the stricter check
		VerifyConnection: func(state tls.ConnectionState) error {
			if !own.Equal(state.PeerCertificates[0]) {
				return fmt.Errorf("it does not have the certificate in %s", certFile)
			}
			return nil
		},
	}}}, nil
}
