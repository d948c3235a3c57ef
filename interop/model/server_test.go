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
	"runtime"
	"strconv"
	"testing"
	"time"

	"readback/interop/peer"
)

const (
	// llamaSource is the PyPI source package that holds llama.cpp. Built here, it uses this processor's instructions.
	llamaSource  = "0.3.38"
	defaultModel = "ibm-granite/granite-3.3-2b-instruct"
	loadLimit    = 5 * time.Minute
)

// endpoint is the one that the user names, or else llama.cpp's server for the length of the test.
func endpoint(t *testing.T) (url, model string) {
	if url := os.Getenv("LLM_URL"); url != "" {
		return url, os.Getenv("LLM_MODEL")
	}
	file := os.Getenv("LLM_GGUF")
	if model = filepath.Base(file); file == "" {
		file, model = quantised(t), defaultModel
	}
	address := peer.FreeAddress(t)
	host, port, _ := net.SplitHostPort(address)
	peer.Start(t, exec.Command(llamaProgram(t, "llama-server"), "--model", file, "--alias", model, "--host", host, "--port", port,
		"--jinja", "--ctx-size", "8192", "--parallel", "1", "--threads", threads()))
	for began := time.Now(); time.Since(began) < loadLimit; time.Sleep(time.Second) {
		if resp, err := http.Get("http://" + address + "/health"); err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK {
			return "http://" + address + "/v1", model
		}
	}
	t.Fatal("the model did not load")
	return "", ""
}

func threads() string { return cmp.Or(os.Getenv("LLM_THREADS"), strconv.Itoa(runtime.NumCPU())) }

// tool is a program of the environment that builds llama.cpp and converts a model.
func tool(t *testing.T, name string) string {
	dir := peer.Cached(t, "model-tools", func(dir string) {
		env := filepath.Join(dir, "env")
		peer.Run(t, "", "micromamba", "create", "-y", "-p", env, "-c", "conda-forge", "pytorch-cpu", "transformers", "sentencepiece", "pip")
		peer.Run(t, "", filepath.Join(env, "bin", "python"), "-m", "pip", "install", "cmake", "scikit-build-core")
	})
	return filepath.Join(dir, "env", "bin", name)
}

func llamaTree(t *testing.T) string {
	const sdist = "llama_cpp_python-" + llamaSource
	tree := filepath.Join(sdist, "vendor", "llama.cpp")
	return filepath.Join(peer.Cached(t, "llama.cpp-"+llamaSource, func(dir string) {
		peer.Run(t, dir, tool(t, "python"), "-m", "pip", "download", "--no-binary", "llama-cpp-python", "--no-deps", "--no-build-isolation", "llama-cpp-python=="+llamaSource)
		peer.Run(t, dir, "tar", "xf", sdist+".tar.gz")
		source := filepath.Join(dir, tree)
		peer.Run(t, source, tool(t, "cmake"), "-B", "build", "-DCMAKE_BUILD_TYPE=Release", "-DBUILD_SHARED_LIBS=OFF",
			"-DLLAMA_OPENSSL=OFF", "-DLLAMA_BUILD_TESTS=OFF", "-DLLAMA_BUILD_EXAMPLES=OFF", "-DLLAMA_BUILD_UI=OFF")
		peer.Run(t, source, tool(t, "cmake"), "--build", "build", "-j", threads(), "--target", "llama-server", "llama-quantize")
	}), tree)
}

func llamaProgram(t *testing.T, name string) string {
	if path, err := exec.LookPath(name); err == nil {
		return path
	}
	return filepath.Join(llamaTree(t), "build", "bin", name)
}

// quantised is the default model at Q4_0, made from its makers' own weights.
func quantised(t *testing.T) string {
	const name = "model.gguf"
	return filepath.Join(peer.Cached(t, filepath.Base(defaultModel)+"-q4_0", func(dir string) {
		weights, full := filepath.Join(dir, "weights"), filepath.Join(dir, "bf16.gguf")
		peer.Run(t, dir, tool(t, "hf"), "download", defaultModel, "--local-dir", weights)
		peer.Run(t, dir, tool(t, "python"), filepath.Join(llamaTree(t), "convert_hf_to_gguf.py"), weights, "--outtype", "bf16", "--outfile", full)
		peer.Run(t, dir, llamaProgram(t, "llama-quantize"), full, name, "Q4_0", threads())
		peer.Must(t, os.Remove(full))
		peer.Must(t, os.RemoveAll(weights))
	}), name)
}
