package mcpserver

import (
	"context"
	"io/fs"
	"net/url"
	"path"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const scheme = "readback:///"

// addResources offers every file of the house's tree.
func addResources(server *mcp.Server, tree fs.FS) {
	_ = fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error { // what cannot be listed is left out
		if err == nil && !entry.IsDir() {
			addResource(server, tree, (&url.URL{Path: name}).EscapedPath())
		}
		return nil
	})
}

func addResource(server *mcp.Server, tree fs.FS, escaped string) {
	name, err := url.PathUnescape(escaped)
	if _, uriErr := url.Parse(scheme + escaped); err != nil || uriErr != nil || !fs.ValidPath(name) {
		return
	}
	resource := &mcp.Resource{URI: scheme + escaped, Name: name, MIMEType: "text/plain"}
	if path.Ext(name) == ".md" {
		resource.MIMEType = "text/markdown"
	}
	server.AddResource(resource, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		text, err := fs.ReadFile(tree, name)
		if err != nil {
			return nil, mcp.ResourceNotFoundError(resource.URI)
		}
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: resource.URI, MIMEType: resource.MIMEType, Text: string(text)}}}, nil
	})
}
