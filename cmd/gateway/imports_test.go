package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

// mayImport says which of our packages each public one may import, besides those beneath it.
var mayImport = map[string][]string{
	"devices":    {},
	"safety":     {"devices"},
	"reconcile":  {"devices", "safety"},
	"agent":      {"devices"},
	"drivers":    {"devices"},
	"simulators": {"devices"},
}

// knowDrivers are the packages that make or check drivers' configs. No front end is among them.
var knowDrivers = []string{"internal/catalog", "internal/config", "internal/setup/discover", "internal/lab/eval", "internal/setup/doctor", "internal/front/panel", "internal/stophook"}

// ownConnections has the connection layers of drivers, which discovery shares.
var ownConnections = map[string][]string{
	"drivers/esphome": {"internal/transport/espconn", "internal/transport/redial"},
	"drivers/matter":  {"internal/transport/matterconn", "internal/transport/redial"},
}

// plumbing are the small packages that any other may use. They import none of ours but devices.
var plumbing = []string{"internal/clock", "internal/colorspace", "internal/logqueue", "internal/meter", "internal/parallel", "internal/share", "internal/strictjson", "internal/plaintext", "internal/words"}

// forbidden says why a package may not import another, if it may not.
func forbidden(pkg, imported string) string {
	top, _, _ := strings.Cut(pkg, "/")
	target, ours := strings.CutPrefix(imported, "readback/")
	targetTop, _, _ := strings.Cut(target, "/")
	allowed, core := mayImport[top]
	isDriver := strings.HasPrefix(target, "drivers/") && target != "drivers/drivertest"
	switch {
	case !ours:
		if first, _, _ := strings.Cut(imported, "/"); strings.Contains(first, ".") && (top == "devices" || top == "safety") {
			return "it uses only the standard library"
		}
	case slices.Contains(plumbing, pkg) && target != "devices":
		return "plumbing stands alone"
	case slices.Contains(plumbing, target) && top != "devices" && top != "safety":
	case pkg == "drivers/drivertest", top == "simulators" && target == "drivers": // the interfaces, and no driver's code
	case pkg == "drivers/homekit" && target == "internal/transport/hapconn": // the connection layer, which the bridge shares
	case slices.Contains(ownConnections[pkg], target):
	case core && targetTop != top && !slices.Contains(allowed, targetTop):
		return "the core's imports point one way"
	case isDriver && !core && !slices.Contains(knowDrivers, pkg):
		return "front ends reach a device only through the write path"
	}
	return ""
}

func TestImportsPointOneWay(t *testing.T) {
	root := os.DirFS("../..")
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../../"+name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			if why := forbidden(path.Dir(name), strings.Trim(spec.Path.Value, `"`)); why != "" {
				t.Errorf("%s imports %s, but %s", name, spec.Path.Value, why)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
