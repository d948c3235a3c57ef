//go:build slow

// Package model measures the agent with a real model. See make/model.mk.
package model

import (
	"cmp"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"readback/interop/peer"
)

const (
	llamaBuild   = "9222"
	loadLimit    = 5 * time.Minute
	defaultModel = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
)

// endpoint is the one that the user names, or else llama.cpp's server for the length of the test.
func endpoint(t *testing.T) (url, model string) {
	if url := os.Getenv("LLM_URL"); url != "" {
		return url, os.Getenv("LLM_MODEL")
	}
	address := peer.FreeAddress(t)
	host, port, _ := net.SplitHostPort(address)
	args := []string{"--host", host, "--port", port, "--jinja", "--ctx-size", "4096", "--parallel", "1", "--threads", threads()}
	if file := os.Getenv("LLM_GGUF"); file != "" {
		args, model = append(args, "--model", file), filepath.Base(file)
	} else {
		// This model's own chat template has no place for tools.
		args, model = append(args, "--model", smolLM(t), "--chat-template-file", "testdata/smollm2.jinja"), defaultModel
	}
	peer.Start(t, exec.Command(llama(t, "llama-server"), args...))
	for began := time.Now(); time.Since(began) < loadLimit; time.Sleep(time.Second) {
		if resp, err := http.Get("http://" + address + "/health"); err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK {
			return "http://" + address + "/v1", model
		}
	}
	t.Fatal("the model did not load")
	return "", ""
}

func threads() string { return cmp.Or(os.Getenv("LLM_THREADS"), "1") }

func llama(t *testing.T, program string) string {
	if path, err := exec.LookPath(program); err == nil {
		return path
	}
	dir := peer.Cached(t, "llama.cpp-"+llamaBuild, func(dir string) {
		peer.Run(t, "", "micromamba", "create", "-y", "-p", filepath.Join(dir, "env"), "-c", "conda-forge", "llama.cpp="+llamaBuild+"=cpu*")
	})
	return filepath.Join(dir, "env", "bin", program)
}

func smolLM(t *testing.T) string {
	weights := peer.Cached(t, "smollm2-1.7b-instruct", func(dir string) {
		for _, file := range []string{"config.json", "tokenizer.json", "model.safetensors"} {
			peer.Run(t, dir, "curl", "-sSfL", "-o", file, "https://huggingface.co/"+defaultModel+"/resolve/main/"+file)
		}
	})
	const name = "model.gguf"
	return filepath.Join(peer.Cached(t, "smollm2-1.7b-instruct-q4_0", func(dir string) {
		full := filepath.Join(dir, "bf16.gguf")
		writeGGUF(t, weights, full)
		peer.Run(t, dir, llama(t, "llama-quantize"), full, name, "Q4_0", threads())
		peer.Must(t, os.Remove(full))
	}), name)
}
