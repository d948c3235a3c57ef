package mcpserver

import (
	"context"
	"net/url"
	"path"

	"readback/internal/automation/tree"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const scheme = "readback:///"

// addResources offers every file of the house's tree.
func addResources(server *mcp.Server, files tree.Tree) {
	for name := range files {
		addResource(server, files, (&url.URL{Path: name}).EscapedPath())
	}
}

func addResource(server *mcp.Server, files tree.Tree, escaped string) {
	name, err := url.PathUnescape(escaped)
	text, exists := files[name]
	if _, uriErr := url.Parse(scheme + escaped); err != nil || uriErr != nil || !exists {
		return
	}
	resource := &mcp.Resource{URI: scheme + escaped, Name: name, MIMEType: "text/plain"}
	if path.Ext(name) == ".md" {
		resource.MIMEType = "text/markdown"
	}
	server.AddResource(resource, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: resource.URI, MIMEType: resource.MIMEType, Text: text}}}, nil
	})
}
