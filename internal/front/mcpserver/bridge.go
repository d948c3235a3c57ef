package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"readback/internal/client"
)

type bearer struct {
	token string
	next  http.RoundTripper
}

func (b bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+b.token)
	return b.next.RoundTrip(req)
}

// Bridge serves a running gateway's /mcp over a pair of streams, until the input or ctx ends.
// Each request has a connection of its own, so the bridge outlasts a restart of the gateway.
func Bridge(ctx context.Context, gateway *client.Client, version string, in io.Reader, out io.Writer) error {
	transport := bearer{gateway.Token, gateway.Transport()}
	connect := func(ctx context.Context) (*mcp.ClientSession, error) {
		stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		session, err := mcp.NewClient(&mcp.Implementation{Name: "readback-stdio", Version: version}, nil).Connect(ctx, &mcp.StreamableClientTransport{
			Endpoint: strings.TrimRight(gateway.URL, "/") + "/mcp", HTTPClient: &http.Client{Transport: transport, CheckRedirect: stay},
			MaxRetries: -1, DisableStandaloneSSE: true, // a write is never sent twice
		}, nil)
		if err != nil {
			return nil, fmt.Errorf("the gateway at %s does not answer, or refuses the token: %w", gateway.URL, err)
		}
		return session, nil
	}
	first, err := connect(ctx)
	if err != nil {
		return err
	}
	server := newServer(version, first.InitializeResult().Instructions)
	_ = first.Close() // the gateway keeps no session
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			forward := forwarder(req)
			if forward == nil {
				return next(ctx, method, req)
			}
			session, err := connect(ctx)
			if err != nil {
				return nil, err
			}
			defer func() { _ = session.Close() }()
			return forward(ctx, session)
		}
	})
	err = server.Run(ctx, &mcp.IOTransport{Reader: io.NopCloser(in), Writer: keptOpen{out}})
	if errors.Is(err, context.Canceled) || errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// forwarder is nil for a request that the bridge answers itself.
// Parameters are made anew, since their metadata belongs to one hop.
func forwarder(req mcp.Request) func(context.Context, *mcp.ClientSession) (mcp.Result, error) {
	switch req := req.(type) {
	case *mcp.ListToolsRequest:
		return func(ctx context.Context, s *mcp.ClientSession) (mcp.Result, error) { return s.ListTools(ctx, nil) }
	case *mcp.CallToolRequest:
		return func(ctx context.Context, s *mcp.ClientSession) (mcp.Result, error) {
			return s.CallTool(ctx, &mcp.CallToolParams{Name: req.Params.Name, Arguments: req.Params.Arguments})
		}
	case *mcp.ListResourcesRequest:
		return func(ctx context.Context, s *mcp.ClientSession) (mcp.Result, error) {
			params := &mcp.ListResourcesParams{}
			if req.Params != nil {
				params.Cursor = req.Params.Cursor
			}
			return s.ListResources(ctx, params)
		}
	case *mcp.ReadResourceRequest:
		return func(ctx context.Context, s *mcp.ClientSession) (mcp.Result, error) {
			return s.ReadResource(ctx, &mcp.ReadResourceParams{URI: req.Params.URI})
		}
	}
	return nil
}

type keptOpen struct{ io.Writer }

func (keptOpen) Close() error { return nil }
