package embedtest

import (
	"bufio"
	"cmp"
	_ "embed" // the server
	"os"
	"os/exec"
	"strings"
	"testing"
)

// Model is the real model that [Serve] serves, unless WITAN_TEST_EMBED_MODEL names another.
var Model = cmp.Or(os.Getenv("WITAN_TEST_EMBED_MODEL"), "Xenova/all-MiniLM-L6-v2")

//go:embed testdata/serve.py
var server string

// Serve runs [Model] on loopback until tb ends, and returns its URL. It skips
// tb without the packages of testdata/requirements.txt, except in CI.
func Serve(tb testing.TB) (url string) {
	tb.Helper()
	if exec.Command("python3", "-c", "import huggingface_hub, onnxruntime, tokenizers").Run() != nil {
		const lack = "this needs Python, with: pip install -r internal/extern/embed/embedtest/testdata/requirements.txt"
		if os.Getenv("CI") == "true" {
			tb.Fatal(lack)
		}
		tb.Skip(lack)
	}
	var log strings.Builder
	python := exec.Command("python3", "-c", server, Model)
	python.Stderr = &log
	stdin, _ := python.StdinPipe() // Start fails too if these do
	stdout, _ := python.StdoutPipe()
	if err := python.Start(); err != nil {
		tb.Fatal(err)
	}
	stop := func() {
		stdin.Close()
		_ = python.Wait()
	}
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		stop()
		if os.Getenv("CI") == "true" {
			tb.Fatalf("%s did not start:\n%s", Model, &log)
		}
		tb.Skipf("%s did not start:\n%s", Model, &log)
	}
	tb.Cleanup(stop)
	return strings.TrimSpace(line)
}
