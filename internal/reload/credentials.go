package reload

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"strings"
	"time"

	"github.com/operator-verdict/verdict/internal/textfile"
)

// KeyPair follows a certificate and its key. While only one of the two has been
// replaced they do not match, and the last good pair stays.
func KeyPair(certFile, keyFile string) (*Value[tls.Certificate], error) {
	return New(func(contents [][]byte) (*tls.Certificate, error) {
		// X509KeyPair alone would accept a chain that is cut off after its leaf.
		if _, err := certificates(certFile, contents[0]); err != nil {
			return nil, err
		}
		pair, err := tls.X509KeyPair(asText(contents[0]), asText(contents[1]))
		if err != nil {
			return nil, fmt.Errorf("%s and %s: %w", certFile, keyFile, err)
		}
		return &pair, nil
	}, certFile, keyFile)
}

// Authorities is a bundle of CA certificates.
type Authorities struct {
	Pool *x509.CertPool
	// NotAfter is when the last of them expires.
	NotAfter time.Time
	raw      map[string]bool
}

// Has says whether a certificate is one of the bundle's.
func (a *Authorities) Has(certificate *x509.Certificate) bool { return a.raw[string(certificate.Raw)] }

// CA follows a bundle of CA certificates.
func CA(file string) (*Value[Authorities], error) {
	return New(func(contents [][]byte) (*Authorities, error) {
		all, err := certificates(file, contents[0])
		if err != nil {
			return nil, err
		}
		a := &Authorities{Pool: x509.NewCertPool(), raw: map[string]bool{}}
		for _, certificate := range all {
			a.Pool.AddCert(certificate)
			a.raw[string(certificate.Raw)] = true
			if certificate.NotAfter.After(a.NotAfter) {
				a.NotAfter = certificate.NotAfter
			}
		}
		return a, nil
	}, file)
}

// Token follows a bearer token.
func Token(file string) (*Value[string], error) {
	return New(func(contents [][]byte) (*string, error) {
		token := strings.TrimSpace(string(asText(contents[0])))
		if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
			return nil, fmt.Errorf("%s: does not hold one token", file)
		}
		if strings.HasPrefix(token, "eyJ") && !wholeJWT(token) {
			return nil, fmt.Errorf("%s: the token is cut short", file)
		}
		return &token, nil
	}, file)
}

func wholeJWT(token string) bool {
	return strings.Count(token, ".") >= 2 && !strings.HasSuffix(token, ".")
}

func certificates(file string, content []byte) ([]*x509.Certificate, error) {
	content = asText(content)
	var all []*x509.Certificate
	blocks := 0
	for block, rest := pem.Decode(content); block != nil; block, rest = pem.Decode(rest) {
		blocks++
		if block.Type != "CERTIFICATE" {
			continue
		}
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		all = append(all, certificate)
	}
	switch {
	case blocks != bytes.Count(content, []byte("-----BEGIN")):
		return nil, fmt.Errorf("%s: a PEM block is cut short or damaged", file)
	case len(all) == 0:
		return nil, fmt.Errorf("%s: has no PEM certificate", file)
	}
	return all, nil
}

// asText undoes a byte order mark or UTF-16. What is not text is left for the parser to refuse.
func asText(content []byte) []byte {
	if text, err := textfile.Text(content); err == nil {
		return text
	}
	return content
}
