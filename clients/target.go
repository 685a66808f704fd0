package clients

import (
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"
)

// target is where the service is, and whom to ask for its addresses.
type target struct {
	host      string
	port      uint16
	dnsServer string // empty for the system's
}

func parseTarget(text string) (target, error) {
	var t target
	address := text
	if rest, ok := strings.CutPrefix(text, "dns://"); ok {
		t.dnsServer, address, _ = strings.Cut(rest, "/")
	}
	host, port, splitErr := net.SplitHostPort(address)
	number, portErr := strconv.ParseUint(port, 10, 16)
	if splitErr != nil || portErr != nil || host == "" || strings.ContainsAny(host, "/ %?#") {
		return t, fmt.Errorf(
			"%q is not an address; write it like 127.0.0.1:8980 or dns:///verdict.verdict-system.svc:8980", text)
	}
	t.host = host
	t.port = uint16(number)
	if _, _, err := net.SplitHostPort(t.dnsServer); err != nil && t.dnsServer != "" {
		t.dnsServer = net.JoinHostPort(strings.Trim(t.dnsServer, "[]"), "53")
	}
	return t, nil
}

func (t target) address() string { return net.JoinHostPort(t.host, strconv.Itoa(int(t.port))) }

func (t target) resolver() *net.Resolver {
	if t.dnsServer == "" {
		return net.DefaultResolver
	}
	return &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, t.dnsServer)
	}}
}
