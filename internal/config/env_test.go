package config

import (
	"strings"
	"testing"
	"time"
)

func TestAnEnvLineReadsBackAsItsValue(t *testing.T) {
	for _, value := range []string{"", " a=b #c ", `"`, `it's "$5" \n` + "`", `\\`, "密码"} {
		line, err := EnvLine("NAME", value)
		if got, set := ParseEnv("NAME=earlier\n" + line)["NAME"]; err != nil || !set || got != value {
			t.Errorf("%q reads back from %q as %q: %v", value, line, got, err)
		}
	}
	if line, err := EnvLine("NAME", "a\nOTHER=b"); err == nil {
		t.Errorf("two lines were taken: %q", line)
	}
}

func TestAnEnvFileAsPeopleSaveIt(t *testing.T) {
	for _, text := range []string{"\ufeffA=b\r\n", "export A='b'", "  A = b \n", "\xff\xfeA\x00=\x00b\x00\n\x00", "\xfe\xff\x00A\x00=\x00b"} {
		if got := ParseEnv(text); len(got) != 1 || got["A"] != "b" {
			t.Errorf("%q gives %q", text, got)
		}
	}
}

func TestTheBackupSection(t *testing.T) {
	cfg, err := Parse("/home/gateway.yaml", []byte("{devices: [], backup: {}}"), Options{})
	if err != nil || cfg.Backup.Every.Std() != 24*time.Hour || cfg.Backup.Keep != 5 || cfg.BackupDir() != "/home/data/backups" {
		t.Fatalf("got %+v, %v", cfg, err)
	}
	_, err = Parse("", []byte("{devices: [], backup: {every: 1m, keep: -1}}"), Options{})
	if err == nil || !strings.Contains(err.Error(), "at least 1h") || !strings.Contains(err.Error(), "keep must") {
		t.Errorf("got %v", err)
	}
}
