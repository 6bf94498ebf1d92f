package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"
)

const (
	pythonGets = `import http.client, socket, ssl, sys
host, port, trusted = sys.argv[1:]
connection = http.client.HTTPConnection(host, int(port))
connection.sock = ssl.create_default_context(cafile=trusted).wrap_socket(socket.create_connection(("127.0.0.1", port)), server_hostname=host)
connection.request("GET", "/readyz")
print(connection.getresponse().status)`
	nodeGets = `const [host, port, trusted] = process.argv.slice(1)
require("https").get({host: "127.0.0.1", port, path: "/readyz", servername: host, headers: {host}, ca: require("fs").readFileSync(trusted)},
  reply => console.log(String(reply.resume().statusCode)))`
)

// Go's client takes wildcards that others refuse, so it would prove nothing. No name is looked up.
func TestRealClientsTakeTheCertificateThatTheKubernetesGuideAsksFor(t *testing.T) {
	t.Parallel()
	find := func(path, pattern string) string {
		text, err := os.ReadFile(path)
		noError(t, err)
		match := regexp.MustCompile(pattern).FindStringSubmatch(string(text))
		if match == nil {
			t.Fatalf("%s has no %s", path, pattern)
		}
		return strings.NewReplacer("$(POD)", "witan-peer-0", "$(NAMESPACE)", "default", "NAMESPACE", "default").Replace(match[1])
	}
	const guide, manifest = "../docs/operating.md", "../deploy/kubernetes/peers.yaml"
	pair := scratchFile(t, "tls.pem", selfSigned(t, find(guide, "certificate must cover\\s`(.*?)`")))
	p := newPeer(t)
	p.env = []string{"WITAN_TLS_CERT=" + pair, "WITAN_TLS_KEY=" + pair, "WITAN_API_HOST=" + find(manifest, `WITAN_API_HOST, value: "(.*)"`)}
	api, err := url.Parse(p.up().status().API)
	noError(t, err)
	host, port := find(manifest, `https://(.*):7421`), api.Port()
	for client, args := range map[string][]string{
		"curl": {"-q", "-sS", "--noproxy", "*", "--cacert", pair, "--connect-to", "::127.0.0.1:" + port, "-o", os.DevNull, "-w", "%{http_code}",
			"https://" + host + ":" + port + "/readyz"},
		"python3": {"-c", pythonGets, host, port, pair},
		"node":    {"-e", nodeGets, host, port, pair},
	} {
		t.Run(client, func(t *testing.T) {
			if _, err := exec.LookPath(client); err != nil {
				lacks(t, client)
			}
			if out, err := exec.Command(client, args...).CombinedOutput(); err != nil || strings.TrimSpace(string(out)) != "200" {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
}

// selfSigned returns a certificate for a name and its key, as PEM.
func selfSigned(t *testing.T, name string) string {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	noError(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{Organization: []string{"test"}}, DNSNames: []string{name}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	noError(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	noError(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})) + string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}))
}
