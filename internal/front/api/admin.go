package api

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"time"

	"readback/devices"
	"readback/internal/hub"
	"readback/internal/store/journal"
	"readback/internal/store/tokens"
	"readback/reconcile"
)

// Status is the house as a whole, and who is asking.
type Status struct {
	reconcile.Health
	hub.Trouble
	Time time.Time `json:"time"`
	// Timezone is home.timezone, if the config has one.
	Timezone  string         `json:"timezone,omitempty"`
	Simulated bool           `json:"simulated"`
	Name      string         `json:"name"`
	Role      devices.Role   `json:"role"`
	Rights    devices.Rights `json:"rights"`
}

// NewToken is a token with its secret, which is shown once.
type NewToken struct {
	tokens.Token
	Secret string `json:"token"`
}

func (s *Server) adminRoutes() {
	Route(s, Spec{Pattern: "GET /v1/status", Summary: "The house as a whole, and who is asking"}, func(call *Call) (Status, error) {
		now, _ := s.hub.Engine.Now()
		return Status{
			Health: s.hub.Engine.Health(), Trouble: s.hub.Trouble(call.Caller), Time: now, Timezone: s.hub.Config().Home.Timezone,
			Simulated: s.hub.Simulated(), Name: call.Caller.Name, Role: call.Caller.Role, Rights: call.Caller.Rights,
		}, nil
	})
	Route(s, Spec{Pattern: "GET /v1/tokens", Access: Owner, Summary: "List the tokens"}, func(call *Call) ([]tokens.Token, error) { return s.hub.Tokens.List(call.Caller) })
	Route(s, Spec{
		Pattern: "POST /v1/tokens", Access: Owner, Summary: "Make a token",
		Body: reflect.TypeFor[tokens.Token](), Needs: []string{"name"},
	}, s.createToken)
	Route(s, Spec{Pattern: "DELETE /v1/tokens/{name}", Access: Owner, Summary: "Revoke a token, and end its sign-ins"}, func(call *Call) (OK, error) {
		return OK{true}, s.hub.Tokens.Revoke(call.Context(), call.Caller, call.PathValue("name"))
	})
	s.Stream(Spec{
		Pattern: "GET /v1/backup", Access: Owner, Summary: "A consistent copy of the journal",
		Sends: []string{"application/vnd.sqlite3"},
	}, s.backup)
}

func (s *Server) createToken(call *Call) (NewToken, error) {
	token, err := Body[tokens.Token](call)
	if err != nil {
		return NewToken{}, err
	}
	for _, id := range append(token.Devices, token.Also...) {
		if _, err := s.hub.Engine.Device(call.Caller, id); err != nil {
			return NewToken{}, err
		}
	}
	token, secret, err := s.hub.Tokens.Create(call.Context(), call.Caller, token)
	return NewToken{token, secret}, err
}

func (s *Server) backup(call *Call) (err error) {
	// Not in data_dir, whose disk may be the reason for the backup.
	dir, err := os.MkdirTemp("", "readback-backup-")
	if err != nil {
		return err
	}
	path := filepath.Join(dir, journal.FileName)
	if err := s.hub.Journal.Backup(call.Context(), path); err != nil {
		return errors.Join(err, os.RemoveAll(dir))
	}
	call.Writer.Header().Set("Content-Type", "application/vnd.sqlite3")
	http.ServeFile(call.Writer, call.Request, path)
	if err := os.RemoveAll(dir); err != nil {
		s.hub.Log.Warn("a backup's temporary copy was left behind", "error", err)
	}
	return nil
}
