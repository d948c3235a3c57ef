// Package configs holds the files that are built into the gateway.
package configs

import "embed"

// Demo is the house of "gateway demo".
//
//go:embed demo.yaml
var Demo []byte

// Presets has one file per preset, as presets/NAME.yaml.
//
//go:embed presets/*.yaml
var Presets embed.FS
