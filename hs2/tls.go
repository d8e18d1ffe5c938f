package hs2

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"software.sslmate.com/src/go-pkcs12"

	"skep/conf"
)

// certificateLifetime is how soon a renewed certificate is served.
const certificateLifetime = time.Minute

// LoadTLS returns the TLS that the settings ask for, or nil.
func LoadTLS(settings conf.Settings, log *slog.Logger) (*tls.Config, error) {
	if !settings.Bool(conf.UseTLS) {
		if settings.Get(conf.TLSCertificate) != "" {
			return nil, fmt.Errorf("%s is set, and %s is not true", conf.TLSCertificate, conf.UseTLS)
		}
		return nil, nil
	}
	current, err := loadCertificate(settings)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", conf.UseTLS, err)
	}
	var mu sync.Mutex
	loaded := time.Now()
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		mu.Lock()
		defer mu.Unlock()
		if time.Since(loaded) > certificateLifetime {
			loaded = time.Now()
			if next, err := loadCertificate(settings); err != nil {
				log.Warn("cannot read the TLS certificate again, so the old one stays", "error", err)
			} else {
				current = next
			}
		}
		return current, nil
	}}, nil
}

func loadCertificate(settings conf.Settings) (*tls.Certificate, error) {
	if path := settings.Get(conf.TLSCertificate); path != "" {
		certificate, err := tls.LoadX509KeyPair(path, cmp.Or(settings.Get(conf.TLSKey), path))
		return &certificate, err
	}
	path := settings.Get(conf.Keystore)
	if path == "" {
		return nil, fmt.Errorf("give %s or %s", conf.TLSCertificate, conf.Keystore)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	key, leaf, chain, err := pkcs12.DecodeChain(data, settings.Get(conf.KeystorePassword))
	if errors.Is(err, pkcs12.ErrIncorrectPassword) {
		return nil, fmt.Errorf("%s does not open %s", conf.KeystorePassword, path)
	} else if err != nil {
		return nil, fmt.Errorf("%s is no PKCS#12 file with one key (%w); convert a JKS file with keytool -importkeystore -deststoretype pkcs12", path, err)
	}
	certificate := &tls.Certificate{PrivateKey: key, Certificate: [][]byte{leaf.Raw}}
	for _, issuer := range chain {
		certificate.Certificate = append(certificate.Certificate, issuer.Raw)
	}
	return certificate, nil
}
