// Package testpki makes certificates for tests.
package testpki

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// CA signs certificates.
type CA struct {
	// PEM is its certificate.
	PEM []byte

	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
}

// Pair is a certificate and its key, in PEM.
type Pair struct{ Cert, Key []byte }

// NewCA returns a CA that is valid for a day.
func NewCA(name string) *CA {
	template := newTemplate(name)
	template.IsCA = true
	template.BasicConstraintsValid = true
	template.KeyUsage = x509.KeyUsageCertSign
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	der := must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
	return &CA{encode("CERTIFICATE", der), must(x509.ParseCertificate(der)), key}
}

// Issue returns a pair for a client or a server, valid for a day. Hosts are DNS names or IP addresses.
func (ca *CA) Issue(commonName string, hosts ...string) Pair {
	return ca.IssueWith(commonName, func(template *x509.Certificate) {
		for _, host := range hosts {
			if ip := net.ParseIP(host); ip != nil {
				template.IPAddresses = append(template.IPAddresses, ip)
			} else {
				template.DNSNames = append(template.DNSNames, host)
			}
		}
	})
}

// IssueWith is Issue with any change to the certificate.
func (ca *CA) IssueWith(commonName string, change func(*x509.Certificate)) Pair {
	template := newTemplate(commonName)
	template.KeyUsage = x509.KeyUsageDigitalSignature
	template.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}
	change(template)
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	der := must(x509.CreateCertificate(rand.Reader, template, ca.certificate, key.Public(), ca.key))
	return Pair{encode("CERTIFICATE", der), encode("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(key)))}
}

// Write puts the pair into NAME.crt and NAME.key in a folder, and returns their paths.
func (p Pair) Write(folder, name string) (certFile, keyFile string) {
	return Write(filepath.Join(folder, name+".crt"), p.Cert), Write(filepath.Join(folder, name+".key"), p.Key)
}

// Write replaces a file atomically with the parts, and returns its path.
func Write(path string, parts ...[]byte) string {
	must(0, os.WriteFile(path+".new", slices.Concat(parts...), 0o600))
	return must(path, os.Rename(path+".new", path))
}

func newTemplate(commonName string) *x509.Certificate {
	return &x509.Certificate{
		Subject:   pkix.Name{CommonName: commonName},
		NotBefore: time.Now().Add(-time.Hour),
		NotAfter:  time.Now().Add(24 * time.Hour),
	}
}

func encode(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
