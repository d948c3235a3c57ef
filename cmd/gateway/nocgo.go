//go:build !cgo

package main

import _ "embed"

// The journal is SQLite, which is C. No file has the name below, so the build ends with it
// before the compiler can complain of anything less helpful.
//
//go:embed "Readback needs cgo for SQLite. Install gcc and build with CGO_ENABLED=1, or cross-build with make dist"
var needsCgo string
