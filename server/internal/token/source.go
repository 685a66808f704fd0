package token

import (
	"cmp"
	"context"
	"crypto"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/operator-verdict/verdict/internal/reload"
)

const (
	fetchTimeout     = 5 * time.Second
	maxDocumentBytes = 1 << 20
)

// source fetches an issuer's keys. It reads its files each time, as they rotate.
type source struct {
	Config
	// host is the only one that is shown the credentials: the one that the flags name.
	host string
}

func newSource(config Config) (*source, error) {
	first := cmp.Or(config.JWKSURL, config.Issuer)
	parsed, err := url.Parse(first)
	if err != nil || parsed.Scheme != "https" || parsed.Host == "" {
		return nil, fmt.Errorf("%q is not an https URL, so the issuer's keys cannot be fetched from it; "+
			"give one as --token-jwks-url", first)
	}
	s := &source{config, parsed.Host}
	_, _, err = s.client()
	return s, err
}

func (s *source) client() (client *http.Client, bearer string, err error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if s.CA != "" {
		authorities, err := reload.CA(s.CA)
		if err != nil {
			return nil, "", err
		}
		config.RootCAs = authorities.Get().Pool
	}
	if s.Credentials != "" {
		token, err := reload.Token(s.Credentials)
		if err != nil {
			return nil, "", err
		}
		bearer = *token.Get()
	}
	return &http.Client{
		Transport: &http.Transport{
			TLSClientConfig: config, DisableKeepAlives: true, Proxy: http.ProxyFromEnvironment,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, bearer, nil
}

func (s *source) fetch() ([]crypto.PublicKey, error) {
	ctx, cancel := context.WithTimeout(context.Background(), fetchTimeout)
	defer cancel()
	location := s.JWKSURL
	if location == "" {
		discovery, err := get[struct {
			JWKSURI string `json:"jwks_uri"`
		}](ctx, s, strings.TrimSuffix(s.Issuer, "/")+"/.well-known/openid-configuration")
		if err != nil {
			return nil, err
		}
		location = discovery.JWKSURI
	}
	set, err := get[jose.JSONWebKeySet](ctx, s, location)
	if err != nil {
		return nil, err
	}
	var keys []crypto.PublicKey
	for _, key := range set.Keys {
		if key.IsPublic() {
			keys = append(keys, key.Key)
		}
	}
	if len(keys) == 0 {
		return nil, fmt.Errorf("%s has no public keys", location)
	}
	return keys, nil
}

func get[T any](ctx context.Context, s *source, location string) (document T, err error) {
	client, bearer, err := s.client()
	if err != nil {
		return document, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, location, nil)
	if err != nil || request.URL.Scheme != "https" {
		return document, fmt.Errorf("%q is not an https URL", location)
	}
	if bearer != "" && request.URL.Host == s.host {
		request.Header.Set("Authorization", "Bearer "+bearer)
	}
	response, err := client.Do(request)
	if err != nil {
		return document, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return document, fmt.Errorf("%s answered %s", location, response.Status)
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, maxDocumentBytes)).Decode(&document); err != nil {
		return document, fmt.Errorf("%s: %w", location, err)
	}
	return document, nil
}
