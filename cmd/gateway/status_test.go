package main

import (
	"fmt"
	"reflect"
	"testing"

	"readback/devices"
	"readback/internal/client"
	"readback/internal/front/api"
	"readback/internal/hub"
	"readback/internal/store/tokens"
	"readback/internal/transport/broker"
)

func TestStatusTellsOfARefusedPassword(t *testing.T) {
	s := newSite(t)
	server, err := broker.Start(broker.Options{Listen: "127.0.0.1:0", Username: "me", Password: "secret", Prefix: "readback"})
	s.must(err)
	defer func() { s.must(server.Close()) }()
	d := s.start(fmt.Sprintf("http: {listen: '127.0.0.1:0'}\nmqtt: {url: %q, username: me, password: wrong}\ndevices: []", server.URL()))
	defer d.Stop()
	s.run(exitOK, "The broker is not connected, so MQTT devices are out of reach: not Authorized", "status", "--url", d.URL)
	s.run(exitOK, `"broker_error"`, "status", "--json", "--url", d.URL)
}

func TestStatusTellsOfARefusedReloadUntilOneSucceeds(t *testing.T) {
	s := newSite(t)
	const yaml = "http: {listen: '127.0.0.1:0'}\nmqtt: {listen: '127.0.0.1:0'}\ndevices: []\n"
	d := s.start(yaml)
	defer d.Stop()
	owner := &client.Client{URL: d.URL, Token: d.Hub.OwnerToken}
	agent, err := client.Post[api.NewToken](t.Context(), owner, "/v1/tokens", tokens.Token{Name: "bot", Holder: devices.Agent})
	s.must(err)
	expect := func(c *client.Client, want hub.Trouble) {
		t.Helper()
		if got, err := client.Get[api.Status](t.Context(), c, "/v1/status"); err != nil || !reflect.DeepEqual(got.Trouble, want) {
			t.Errorf("got %+v, %v; want %+v", got.Trouble, err, want)
		}
	}

	s.write("gateway.yaml", yaml+"oops: 1")
	refusal := d.Reload()
	if refusal == nil {
		t.Fatal("an unknown key was taken")
	}
	s.run(exitOK, "The last reload was refused, and the old config is in force: "+refusal.Error(), "status", "--url", d.URL)
	expect(owner.WithToken(agent.Secret), hub.Trouble{ReloadError: "the owner can see why"})

	s.write("gateway.yaml", yaml)
	s.must(d.Reload())
	expect(owner, hub.Trouble{})
}
