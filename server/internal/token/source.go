package token

import (
	"cmp"
	"context"
	"crypto"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/operator-verdict/verdict/internal/reload"
	"github.com/operator-verdict/verdict/internal/textfile"
)

const (
	fetchTimeout     = 5 * time.Second
	maxDocumentBytes = 1 << 20
)

// source fetches an issuer's keys. It reads its files each time, as they rotate.
//
// The credentials are the pod's token, which its API server accepts. They go only to the host that
// the flags name, and only after it has refused a request without them. That host must also
// have a certificate from the configured CA, so that a public issuer never gets them.
type source struct {
	Config
	host string
}

func newSource(config Config) (*source, error) {
	first := cmp.Or(config.JWKSURL, config.Issuer)
	parsed, err := url.Parse(first)
	if err != nil || parsed.Scheme != "https" || parsed.Host == "" {
		return nil, fmt.Errorf("%q is not an https URL, so the issuer's keys cannot be fetched from it; "+
			"give one as --token-jwks-url", first)
	}
	s := &source{Config: config, host: parsed.Host}
	_, err = s.open()
	return s, err
}

// session is one attempt to get the keys.
type session struct {
	client *http.Client
	host   string
	// bearer is empty if the credentials may not be sent.
	bearer string
	// private says that the host has asked for credentials, as an API server does.
	private bool
}

func (s *source) open() (*session, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if s.CA != "" {
		authorities, err := reload.CA(s.CA)
		if err != nil {
			return nil, err
		}
		config.RootCAs = authorities.Get().Pool
	}
	opened := &session{host: s.host, client: &http.Client{
		Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true, Proxy: http.ProxyFromEnvironment},

		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	if s.Credentials == "" {
		return opened, nil
	}
	token, err := reload.Token(s.Credentials)
	if err == nil && s.CA != "" {
		opened.bearer = *token.Get()
	}
	return opened, err
}

func (s *source) fetch() ([]crypto.PublicKey, error) {
	ctx, cancel := context.WithTimeout(context.Background(), fetchTimeout)
	defer cancel()
	session, err := s.open()
	if err != nil {
		return nil, err
	}
	if s.JWKSURL != "" {
		return session.keys(ctx, s.JWKSURL)
	}
	type discovery struct {
		JWKSURI string `json:"jwks_uri"`
	}
	found, err := get[discovery](ctx, session, strings.TrimSuffix(s.Issuer, "/")+"/.well-known/openid-configuration")
	if err != nil {
		return nil, err
	}
	location, err := url.Parse(found.JWKSURI)
	if err == nil && session.private && location.Host != s.host {
		// An API server names its advertised address, and serves the same keys under the issuer's name.
		location.Host = s.host
		if keys, err := session.keys(ctx, location.String()); err == nil {
			return keys, nil
		}
	}
	return session.keys(ctx, found.JWKSURI)
}

// keys passes over those of a type that it does not know, so that the others still work.
func (s *session) keys(ctx context.Context, location string) ([]crypto.PublicKey, error) {
	set, err := get[struct{ Keys []json.RawMessage }](ctx, s, location)
	if err != nil {
		return nil, err
	}
	var keys []crypto.PublicKey
	for _, encoded := range set.Keys {
		var key jose.JSONWebKey
		if key.UnmarshalJSON(encoded) == nil && key.IsPublic() {
			keys = append(keys, key.Key)
		}
	}
	if len(keys) == 0 {
		return nil, fmt.Errorf("%s has no public key of a known type", location)
	}
	return keys, nil
}

func get[T any](ctx context.Context, s *session, location string) (document T, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, location, nil)
	if err != nil || request.URL.Scheme != "https" {
		return document, fmt.Errorf("%q is not an https URL", location)
	}
	mayAuthorize := s.bearer != "" && request.URL.Host == s.host
	if mayAuthorize && s.private {
		request.Header.Set("Authorization", "Bearer "+s.bearer)
	}
	response, err := s.client.Do(request)
	if err != nil {
		return document, err
	}
	defer func() { _ = response.Body.Close() }()

	refused := response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden
	switch {
	case refused && mayAuthorize && !s.private:
		s.private = true
		return get[T](ctx, s, location)
	case refused && s.bearer == "":
		return document, fmt.Errorf("%s answered %s; an API server needs --token-issuer-credentials "+
			"and --token-issuer-ca", location, response.Status)
	case response.StatusCode != http.StatusOK:
		return document, fmt.Errorf("%s answered %s", location, response.Status)
	}
	body, err := textfile.Read(response.Body, maxDocumentBytes)
	if err == nil {
		err = json.Unmarshal(body, &document)
	}
	if err != nil {
		return document, fmt.Errorf("%s: %w", location, err)
	}
	return document, nil
}
