// Package dashboard serves the page. The page is the same for everyone, and gets all it shows from the public API.
package dashboard

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"sync"
	"time"
)

//go:embed page
var files embed.FS

// policy allows nothing inline and nothing from outside. With Trusted Types, no string can become markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"manifest-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// forReaders matches indentation, and comments that have their lines to themselves. No string of the page spans lines.
var forReaders = regexp.MustCompile(`(?m)^ *(?://.*|/\*(?:[^*]|\*+[^*/])*\*+/)$|^ +`)

// served has the files by name, without what only a reader needs. Each line keeps its number.
var served = sync.OnceValue(func() map[string][]byte {
	byName := map[string][]byte{}
	entries, _ := files.ReadDir("page") // what is embedded can always be read
	for _, entry := range entries {
		data, _ := files.ReadFile("page/" + entry.Name())
		if extension := path.Ext(entry.Name()); extension == ".js" || extension == ".css" {
			data = forReaders.ReplaceAllFunc(data, func(match []byte) []byte {
				return bytes.Repeat([]byte("\n"), bytes.Count(match, []byte("\n")))
			})
		}
		byName[entry.Name()] = data
	}
	return byName
})

// Handler serves the file that its route names as {file}, or else the page itself.
func Handler() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := cmp.Or(r.PathValue("file"), "index.html")
		data, found := served()[name]
		if !found {
			http.NotFound(w, r)
			return
		}
		header := w.Header()
		header.Set("Content-Type", contentType(name))
		header.Set("Content-Security-Policy", policy)
		header.Set("X-Frame-Options", "DENY")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-cache")
		header.Set("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(data)))
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(data))
	})
}

// contentType does not ask the system, whose table may be wrong for scripts.
func contentType(name string) string {
	switch path.Ext(name) {
	case ".js":
		return "text/javascript; charset=utf-8"
	case ".css":
		return "text/css; charset=utf-8"
	case ".json":
		return "application/manifest+json"
	case ".png":
		return "image/png"
	case ".svg":
		return "image/svg+xml"
	}
	return "text/html; charset=utf-8"
}
