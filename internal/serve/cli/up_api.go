package cli

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/serve/api"
)

// lastAddressFile keeps the port that was picked, so that agents find the API
// again after a restart.
const lastAddressFile = "api.address"

type apiFlags struct {
	address           string
	hosts             []string
	certFile, keyFile string
}

func (f *apiFlags) declare(flags *pflag.FlagSet) {
	flags.StringVar(&f.address, "api", "", "serve the HTTP API at `HOST:PORT` (default: a loopback port, the same as last time if it is free)")
	check(flags.Lookup("api"), isHostPort)
	flags.StringSliceVar(&f.hosts, "api-host", nil, "a DNS `NAME` that clients may call the API by")
	flags.StringVar(&f.certFile, "tls-cert", "", "serve the API over TLS with the PEM certificate at `PATH`, reread when it changes")
	flags.StringVar(&f.keyFile, "tls-key", "", "the `PATH` of that certificate's key")
}

func (f apiFlags) listen(dir home.Dir, log *slog.Logger) (net.Listener, api.Options, error) {
	if (f.certFile == "") != (f.keyFile == "") {
		return nil, api.Options{}, usagef("--tls-cert and --tls-key go together")
	}
	listener, err := f.bind(dir)
	if err != nil {
		return nil, api.Options{}, hint.With(fmt.Errorf("serve the API: %w", err), "name a free address with --api HOST:PORT")
	}
	bound := *listener.Addr().(*net.TCPAddr)
	name, _, _ := net.SplitHostPort(f.address)
	scheme, options := "http", api.Options{Hosts: append(f.hosts, name)}
	if f.certFile != "" {
		config, err := api.TLSConfig(f.certFile, f.keyFile, log)
		if err != nil {
			listener.Close()
			return nil, api.Options{}, err
		}
		scheme, listener = "https", tls.NewListener(listener, config)
		if host := certifiedHost(config, options.Hosts, bound.IP); host != "" {
			options.PublicURL = "https://" + net.JoinHostPort(host, strconv.Itoa(bound.Port))
		}
	} else if !bound.IP.IsLoopback() {
		log.Warn("the API is open to other machines without TLS, so tokens cross the network in the clear; add --tls-cert and --tls-key")
	}
	if bound.IP.IsUnspecified() {
		bound.IP = net.IPv4(127, 0, 0, 1)
	}
	options.URL = scheme + "://" + bound.String()
	return listener, options, nil
}

// certifiedHost returns a host that browsers will accept the certificate for, and that may lead to the bound
// address: one that the owner named, or else one of the certificate's own, for other machines if it has any.
func certifiedHost(config *tls.Config, named []string, bound net.IP) string {
	pair, err := config.GetCertificate(nil)
	if err != nil || pair.Leaf == nil {
		return ""
	}
	hosts := slices.Clone(named)
	if !bound.IsLoopback() {
		hosts = append(hosts, pair.Leaf.DNSNames...)
		for _, ip := range pair.Leaf.IPAddresses {
			if bound.IsUnspecified() {
				hosts = append(hosts, ip.String())
			}
		}
		hosts = slices.DeleteFunc(hosts, home.IsLoopback)
	}
	for _, host := range append(hosts, "127.0.0.1", "localhost") {
		if !strings.Contains(host, "*") && pair.Leaf.VerifyHostname(host) == nil {
			return host
		}
	}
	return ""
}

func (f apiFlags) bind(dir home.Dir) (net.Listener, error) {
	if f.address != "" {
		return net.Listen("tcp", f.address)
	}
	if last, err := os.ReadFile(dir.Path(lastAddressFile)); err == nil && strings.HasPrefix(string(last), "127.0.0.1:") {
		if listener, err := net.Listen("tcp", string(last)); err == nil {
			return listener, nil
		}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	if err := dir.WriteFile(lastAddressFile, []byte(listener.Addr().String())); err != nil {
		listener.Close()
		return nil, err
	}
	return listener, nil
}
